"""The baseline `previous`: the last run of the same tests that is fit to be one."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..results.figures import Measured, gather
from ..results.identity import differences, goal_of, key_of, settings_of
from ..results.result import Result
from ..results.selection import Selection, earlier_runs
from ..results.status import LEFT_OUT, NOT_RUN, has_figures
from .destination import runs_set_aside
from .runs import failed_its_gate, is_unfinished, read_whole_run, same_job, sample_of

RUNS_TO_SEARCH = 30  # Of the same job, and as many of other jobs.
_BUT_FOR_THE_PORTS = ("dut", "test", "frame", "cores", "method")
_Names = tuple[str, ...]


class _Likeness(NamedTuple):
    """How many of the reported tests an earlier run has. The greater of two is the better match."""

    with_same_settings: int = 0
    with_same_goal: int = 0
    with_same_names: int = 0
    on_any_nic_or_driver: int = 0
    left_out_now: int = 0


def previous_results(baseline: Selection, asked: Sequence[Result], run: Path) -> tuple[list[Result], list[str]]:
    """Return the baseline for the tests of one testbed, and any damaged files that may have held more of it.

    It is the whole of the matching run, so that a test that has gone since is noticed. A test that the matching run
    did not measure is taken from the last run that did.
    """
    results = [result for result in asked if result["status"] != LEFT_OUT]
    left_out = {result["identity"]["test"] for result in asked if result["status"] == LEFT_OUT}
    tests, testbed = gather(results), asked[0]["identity"]["testbed"]
    wanted = {_quantity(test.results[0]) for test in tests if any(map(has_figures, test.results))}
    matching: list[Result] = []
    best = _Likeness()
    latest: dict[tuple[_Names, str], list[Result]] = {}
    damaged: dict[str, set[_Names]] = {}  # With the tests of the file's run, if its plan shows what it lacks.
    for folder, of_same_job in _candidates(run, (results or asked)[0]):
        found, unread = read_whole_run(folder)
        found = [result for result in found if result["identity"]["testbed"] == testbed]
        cut_short = any(result["status"] == NOT_RUN for result in found)
        damaged |= dict.fromkeys(unread, {key_of(result["identity"]) for result in found} if cut_short else set())
        if unread or cut_short or is_unfinished(folder):  # It may never have reached its gate.
            continue
        found = [r for r in found if r["status"] != LEFT_OUT and "builds" not in r and baseline.admits(r)]
        earlier = gather(found)
        for test in earlier:
            if has_figures(test.results[0]) and _quantity(test.results[0]) in wanted:
                latest.setdefault(_quantity(test.results[0]), test.results)
        if of_same_job and (likeness := _likeness(tests, left_out, earlier)) > best:
            matching, best = found, likeness
        if latest.keys() == wanted and (best.with_same_settings == len(tests) or not of_same_job):
            break

    covered = {_quantity(result) for result in matching if has_figures(result)}
    rest = [result for quantity, members in latest.items() if quantity not in covered for result in members]
    replaced = {key_of(result["identity"]) for result in rest}
    matching = [result for result in matching if has_figures(result) or key_of(result["identity"]) not in replaced]
    without_baseline = {names for names, _ in wanted - latest.keys()}
    lost = [file for file, held in damaged.items() if without_baseline and (not held or held & without_baseline)]
    return matching + rest, lost


def _candidates(run: Path, like: Result) -> Iterator[tuple[Path, bool]]:
    """Yield the testbed's earlier runs that did not fail the gate, newest first, and those of the same job first."""
    own, others = 0, []
    for folder in [*runs_set_aside(run), *earlier_runs(run)]:
        if failed_its_gate(folder) or not (sample := sample_of(folder, like)):
            continue
        if not same_job(sample, like):
            others.append(folder)
            continue
        yield folder, True
        own += 1
        if own == RUNS_TO_SEARCH:
            break
    for folder in others[:RUNS_TO_SEARCH]:
        yield folder, False


def _quantity(result: Result) -> tuple[_Names, str]:
    return key_of(result["identity"]), json.dumps(goal_of(result), sort_keys=True)


def _likeness(tests: Sequence[Measured], left_out: set[str], earlier: Sequence[Measured]) -> _Likeness:
    by_names: dict[_Names, list[Result]] = {}
    for test in earlier:
        by_names.setdefault(key_of(test.identity), []).append(test.results[0])
    same_settings = same_goal = same_names = 0
    for result in (test.results[0] for test in tests):
        if not (namesakes := by_names.get(key_of(result["identity"]))):
            continue
        same_names += 1
        # A test that failed may not have got far enough to know its goal.
        alike = [
            other
            for other in namesakes
            if not has_figures(result) or not has_figures(other) or goal_of(other) == goal_of(result)
        ]
        if alike:
            same_goal += 1
        if any(not differences(settings_of(other), settings_of(result)) for other in alike):
            same_settings += 1
    on_any_port = {key_of(test.identity, _BUT_FOR_THE_PORTS) for test in earlier}
    moved = [test for test in tests if key_of(test.identity, _BUT_FOR_THE_PORTS) in on_any_port]
    left_out_now = left_out.intersection(test.identity["test"] for test in earlier)
    return _Likeness(same_settings, same_goal, same_names, len(moved), len(left_out_now))
