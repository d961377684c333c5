"""The results of the measuring modules that a user's own playbook has run so far.

Facts cannot hold them: a loop keeps those of its last item, a failed task keeps none, and a cache keeps yesterday's.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ..results.identity import Result, key_of
from .workspace import Workspace

_WORKSPACE = "dataplane-bench-measured"


@dataclass(frozen=True)
class _Kept:
    result: Result
    arguments: str  # A digest. Calls with the same one are repeats.


def keep_result(host: str, result: Result, arguments_digest: str) -> None:
    work = Workspace(_WORKSPACE)
    work.save([*(work.load(host) or []), _Kept(result, arguments_digest)], host)


def measured_results(hosts: Iterable[str]) -> list[Result]:
    """Return these hosts' results. Calls with the same names are repeats if alike, and are tagged 1, 2... if not."""
    work = Workspace(_WORKSPACE)
    kept: list[_Kept] = [each for host in hosts for each in work.load(host) or []]
    kinds: dict[tuple[str, ...], list[tuple[str, str]]] = defaultdict(list)
    for each in kept:
        if _kind(each) not in kinds[_names(each)]:
            kinds[_names(each)].append(_kind(each))

    repeats: Counter[tuple[object, ...]] = Counter()
    results = []
    for each in kept:
        namesakes = kinds[_names(each)]
        tag = str(namesakes.index(_kind(each)) + 1) if len(namesakes) > 1 else ""
        repeats[_names(each), tag] += 1
        identity = {**each.result["identity"], "tag": tag, "repeat": repeats[_names(each), tag]}
        results.append({**each.result, "identity": identity})
    return results


def _names(kept: _Kept) -> tuple[str, ...]:
    return (*key_of(kept.result["identity"]), kept.result["identity"]["variant"])


def _kind(kept: _Kept) -> tuple[str, str]:
    return (kept.arguments, kept.result["identity"]["cores"])
