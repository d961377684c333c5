"""Choosing the two sides of a comparison."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...module_utils.errors import BenchError
from ..results.figures import fingerprint, without_copies
from ..results.identity import TEST_KEYS
from ..results.result import Result
from ..results.selection import Selection
from ..results.status import LEFT_OUT
from .previous import previous_results
from .runs import read_whole_run


@dataclass(frozen=True)
class Sides:
    old: list[Result]
    new: list[Result]
    damaged: list[str] = field(default_factory=list)  # Files that may have been part of the baseline.


def choose_sides(baseline: Selection, reported: Selection, asked: list[Result], runs: Sequence[Path]) -> Sides:
    results = [result for result in asked if result["status"] != LEFT_OUT]
    if not baseline:
        return _builds_in_alternation(results)
    if not baseline.folders and not baseline.previous:
        if not (rest := [result for result in results if not baseline.admits(result)]):
            raise BenchError("every result matches report_baseline, so none is left to compare with it")
        return Sides(baseline.among(results), rest)

    old: list[Result] = []
    damaged: list[str] = []
    for folder in baseline.folders:
        found, unread = read_whole_run(folder)
        old += [result for result in found if result["status"] != LEFT_OUT]
        damaged += unread
    if baseline.folders:
        old = baseline.among(old)
    if baseline.previous:
        by_testbed = defaultdict(list)
        for result in asked:
            by_testbed[result["identity"]["testbed"]].append(result)
        for members in by_testbed.values():
            found, unread = previous_results(baseline, members, min(runs))
            old += found
            damaged += unread

    # A glob may take in the run itself, or a copy of it, and a run shows nothing by matching itself.
    own = set(map(fingerprint, results))
    old = [result for result in without_copies(old) if fingerprint(result) not in own]
    return Sides(_of_reported_tests(old, reported, baseline), results, list(dict.fromkeys(damaged)))


def _builds_in_alternation(results: Sequence[Result]) -> Sides:
    """Each build is compared with the first."""
    first = {result["identity"]["testbed"]: result["builds"]["names"][0] for result in results if "builds" in result}
    sides = Sides([], [])
    for result in results:
        identity = result["identity"]
        if identity["testbed"] in first and identity.get("variant"):
            side = sides.old if identity["variant"] == first[identity["testbed"]] else sides.new
            side.append(result)
    return sides


def _of_reported_tests(old: list[Result], reported: Selection, baseline: Selection) -> list[Result]:
    """A test that `report_run` leaves out of the report is not missing from the run."""
    for key, patterns in reported.conditions.items():
        if key in TEST_KEYS and key not in baseline.conditions:
            condition = Selection(reported.variable, [], {key: patterns}, False)
            old = list(filter(condition.admits, old)) or old  # With none, this is what the two sides differ in.
    return old
