"""Choosing the two sides of a comparison, and saying what the gate and any bisection found."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...module_utils.errors import BenchError
from ..results.figures import key_of
from ..results.result import Result
from ..results.selection import Selection, earlier_runs
from ..results.store import read_run
from .bisection import bisect
from .cells import Cell
from .changes import bisection_text, change_text
from .comparison import NO_BASELINE, UNKNOWN, Change, gate_faults

_RUNS_TO_SEARCH = 30


def sides(
    baseline: Selection, results: list[Result], runs: Sequence[Path], skipped: list[str]
) -> tuple[list[Result], list[Result]]:
    """Return the baseline's results, and those to compare with them."""
    if not baseline:  # Builds in alternation are compared with the first.
        first = [
            bool(names := r.get("builds", {}).get("names")) and r["identity"].get("variant") == names[0]
            for r in results
        ]
        old = [result for result, is_first in zip(results, first, strict=True) if is_first]
        return old, [r for r, is_first in zip(results, first, strict=True) if old and "builds" in r and not is_first]
    if not baseline.folders and not baseline.previous:
        if not (rest := [result for result in results if not baseline.admits(result)]):
            raise BenchError("every result matches report_baseline, so none is left to compare with it")
        return baseline.among(results), rest
    old = []
    for folder in baseline.folders:
        found, unread = read_run(folder)
        old += found
        skipped += [message for message in unread if message not in skipped]
    old = baseline.among(old) if baseline.folders else []
    # A glob may take in the run itself, which would water down any change.
    own = {(key_of(result["identity"]), result["started"]) for result in results}
    old = [result for result in old if (key_of(result["identity"]), result["started"]) not in own] or old
    return old + (_previous(baseline, results, min(runs)) if baseline.previous else []), results


def _previous(baseline: Selection, results: Sequence[Result], run: Path) -> list[Result]:
    """Take each test from the last run that measured it, since other jobs and testbeds share the folder."""
    wanted, old = {key_of(result["identity"]) for result in results}, []
    for folder in earlier_runs(run)[:_RUNS_TO_SEARCH]:
        found = [r for r in read_run(folder)[0] if r["status"] != "failed" and "builds" not in r and baseline.admits(r)]
        old += [result for result in found if key_of(result["identity"]) in wanted]
        if not (wanted := wanted - {key_of(result["identity"]) for result in found}):
            break
    return old


def gate_verdict(changes: Sequence[Change], threshold_percent: float) -> Cell:
    if not (judged := sum(change.headline and change.verdict != NO_BASELINE for change in changes)):
        return Cell("The gate fails: no test has a baseline; see report_baseline.", style="failed")
    if not (faults := gate_faults(changes, threshold_percent)):
        figures = f"{judged} figure{'s' * (judged > 1)}"
        return Cell(f"The gate passes: no regression past {threshold_percent:g}% in {figures}.", style="passed")
    advice = (
        " Set benchmark_repeat to 5 to tell a drop from noise." if any(f.verdict == UNKNOWN for f in faults) else ""
    )
    worst = change_text(faults[0])[:400].rstrip(".")
    text = f"The gate fails at {threshold_percent:g}% for {len(faults)} of {judged}. The worst is {worst}.{advice}"
    return Cell(text, style="failed")


def bisections(results: Sequence[Result]) -> dict[str, tuple[list[str], Cell]]:
    """Return each bisected testbed's suspects, and the finding in words."""
    found = {}
    builds = {r["identity"]["testbed"]: r["builds"]["names"] for r in results if r.get("builds", {}).get("bisect")}
    for testbed, names in builds.items():
        state = bisect([result for result in results if result["identity"]["testbed"] == testbed], names)
        found[testbed] = state.suspects, Cell(bisection_text(state), style="failed" if state.suspects else "passed")
    return found
