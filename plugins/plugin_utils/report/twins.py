"""Tests that have the same names and build, but other goals or settings. Wherever they are shown, they must say so."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ..results.figures import Measured
from ..results.identity import TEST_KEYS, identity_of, key_of


def twin_groups(tests: Sequence[Measured]) -> list[list[Measured]]:
    groups = defaultdict(list)
    for test in tests:
        groups[key_of(test.identity, (*TEST_KEYS, "variant", "build"))].append(test)
    return [group for group in groups.values() if len(group) > 1]


def own_settings(tests: Sequence[Measured]) -> dict[Measured, str]:
    """Return, for each test that has a twin with the same goal, the settings that tell it from that twin."""
    found = {}
    for group in twin_groups(tests):
        identities = {test: identity_of(test.results[0]) for test in group}
        for test, own in identities.items():
            others = [other for twin, other in identities.items() if twin is not test]
            others = [other for other in others if other.get("goal") == own.get("goal")]
            names = [name for name in own if any(other.get(name, own[name]) != own[name] for other in others)]
            if len(names) > 1 and "tag" in names:  # The others say more.
                names.remove("tag")
            if names:
                found[test] = ", ".join(f"{name} {own[name]}" for name in names)
    return found
