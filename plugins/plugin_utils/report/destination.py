"""A `report_dest` that is used again must not lose or mix in the run that it holds."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...module_utils.errors import BenchError
from ..results.result import Result
from ..results.store import new_run_folder, read_run, run_folder_of
from .runs import GATE_FILE

_SET_ASIDE = "earlier"
_OF_A_RUN = ("report.html", "report.md", "report.pdf", "results.csv", "junit.xml", "tables", GATE_FILE, "tests")


def set_aside_other_run(dest: Path, results: Sequence[Result]) -> None:
    """Move the run that `dest` holds to a folder of its own, unless it is an earlier part of these results."""
    if not (dest / "tests").is_dir():
        return
    if (dest / "requests").exists():
        raise BenchError(f"report_dest is {dest}, the folder of a benchmark run; choose another")
    held, damaged = read_run(dest)
    if not damaged and {result["started"] for result in held} <= {result["started"] for result in results}:
        return
    aside = run_folder_of(dest / _SET_ASIDE, held) if held else new_run_folder(dest / _SET_ASIDE)
    if (aside / "tests").exists():
        aside = new_run_folder(dest / _SET_ASIDE)
    aside.mkdir(parents=True, exist_ok=True)
    for name in _OF_A_RUN:
        if (dest / name).exists():
            (dest / name).rename(aside / name)


def runs_set_aside(dest: Path) -> list[Path]:
    """Return them newest first."""
    return sorted((tests.parent for tests in dest.glob(f"{_SET_ASIDE}/*/tests")), reverse=True)


def refuse_other_runs_folder(dest: Path, runs: Sequence[Path]) -> None:
    if (dest / "tests").is_dir() and dest.resolve() not in runs and read_run(dest)[0]:
        raise BenchError(f"report_dest is {dest}, which holds another run and its report; choose another folder")
