"""Two sets of results side by side: which test is compared with which, and which have no partner."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..results.figures import Figure, Measured, gather
from ..results.identity import LAB_KEYS, TEST_KEYS, differences, identity_of, key_of
from ..results.result import Result
from ..results.status import NOT_RUN, has_figures, is_failure
from .verdicts import (
    BROKEN,
    CANNOT_TELL,
    MISSING,
    NO_BASELINE,
    SAME,
    STILL_FAILING,
    USUAL_THRESHOLD_PERCENT,
    VERDICTS,
    Change,
    judge,
)


def compare(
    baseline: Sequence[Result],
    current: Sequence[Result],
    across_goals: bool = False,
    threshold_percent: float = USUAL_THRESHOLD_PERCENT,
) -> list[Change]:
    """Return the changes, worst first. Every test of either set is in at least one."""
    old_tests, new_tests = gather(baseline, pool_builds=True), gather(current)
    keys = _keys_to_match(old_tests, new_tests)
    earlier = defaultdict(list)
    for test in old_tests:
        earlier[key_of(test.identity, keys)].append(test)

    changes: list[Change] = []
    for test in new_tests:
        partners = _most_alike(earlier[key_of(test.identity, keys)], test)
        for partner in partners:
            changes += _changes(partner, test)
        if not partners:
            changes.append(Change(test, verdict=BROKEN if test.failures else NO_BASELINE))
    changes += _missing(old_tests, changes, keys)
    judge(changes, threshold_percent, across_goals)
    return sorted(changes, key=lambda change: (not change.headline, VERDICTS.index(change.verdict), change.gain))


def _keys_to_match(old: Sequence[Measured], new: Sequence[Measured]) -> list[str]:
    """Match tests on their names, less the parts of the lab in which the two sets have nothing in common."""
    keys = list(TEST_KEYS)
    for key in LAB_KEYS:
        if {test.identity[key] for test in old}.isdisjoint(test.identity[key] for test in new):
            keys.remove(key)
    if any(not any(test.identity["cores"] for test in side) for side in (old, new)):  # An external DUT's are unknown.
        keys.remove("cores")
    return keys


def _most_alike(candidates: list[Measured], test: Measured) -> list[Measured]:
    """A baseline may hold a test under several goals or settings. Choose the nearest."""
    if len(candidates) < 2:
        return candidates
    own = identity_of(test.results[0], without=("build", "variant", *LAB_KEYS))

    def distance(candidate: Measured) -> tuple[bool, bool, int]:
        differing = [name for name, _, _ in differences(own, identity_of(candidate.results[0]))]
        return not candidate.figures, "goal" in differing, len(differing)

    least = min(map(distance, candidates))
    return [candidate for candidate in candidates if distance(candidate) == least]


def _changes(baseline: Measured, test: Measured) -> Iterator[Change]:
    if _fails_more_often(baseline, test):
        yield Change(test, baseline, verdict=BROKEN)
    elif test.failures:
        yield Change(test, baseline, verdict=STILL_FAILING)
    if all(result["status"] == NOT_RUN for result in baseline.results):
        yield Change(test, baseline, verdict=CANNOT_TELL, doubt="the baseline's run did not finish this test")
        return

    for name, new in test.figures.items():
        old = baseline.figures.get(name)
        if old and (new.headline or new.load):
            yield Change(test, baseline, old, new, goals_differ=_goals_text(old, new))
        elif new.headline:
            yield Change(test, baseline, new=new)
    if any(map(has_figures, test.results)):
        for name, old in baseline.figures.items():
            if old.headline and name not in test.figures:
                yield Change(test, baseline, old=old, verdict=MISSING)
    if not test.figures and not test.failures and not baseline.figures:
        yield Change(test, baseline, verdict=NO_BASELINE if baseline.failures else SAME)


def _fails_more_often(baseline: Measured, test: Measured) -> bool:
    """Count failures of any part, and of the whole test. A repeat that never ran excuses none, and has no excuse."""
    before = [result for result in baseline.results if result["status"] != NOT_RUN]
    if not before or any(result["status"] == NOT_RUN for result in test.results):
        return bool(test.failures)
    for went_wrong in (is_failure, lambda result: not has_figures(result)):
        share_before = len(list(filter(went_wrong, before))) / len(before)
        share_now = len(list(filter(went_wrong, test.results))) / len(test.results)
        if share_now > share_before:
            return True
    return False


def _goals_text(old: Figure, new: Figure) -> str:
    before, now = ({**figure.goal, "unit": figure.unit} for figure in (old, new))
    differing = [key for key in {**before, **now} if before.get(key) != now.get(key)]
    return "; ".join(key if key == "goals" else f"{key} {before.get(key)} and {now.get(key)}" for key in differing)


def _missing(old_tests: Sequence[Measured], changes: Sequence[Change], keys: Sequence[str]) -> list[Change]:
    """Each build that is compared must have every test of the baseline."""
    paired: dict[str, set[Measured]] = defaultdict(set)
    for change in changes:
        paired[change.test.identity["variant"]].update([change.baseline] if change.baseline else [])
    missing: dict[Measured, None] = {}
    for partners in paired.values() or [set()]:
        names = {key_of(partner.identity, keys) for partner in partners}
        for test in old_tests:
            # Tests with a tag were asked for side by side. Others with the same names are earlier forms of one test.
            found = test in partners if test.identity.get("tag") else key_of(test.identity, keys) in names
            if not found:
                missing[test] = None
    return [Change(test, test, verdict=MISSING) for test in missing]
