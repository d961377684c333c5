"""What a report knows of a run's folder: every test that was asked for, its job, and whether it failed the gate."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path

from ...module_utils.errors import BenchError
from ..results.asked import unmeasured
from ..results.result import Result
from ..results.store import read_json, read_result, read_run, result_path

GATE_FILE = "gate.json"
UNFINISHED = "not finished"  # The end of a report's title, until its run has been judged.
_FIRST_RELEASES_VERDICT = re.compile(r"^\*\*The gate fails at \S+ for \d+ of ", re.MULTILINE)


def read_whole_run(folder: Path) -> tuple[list[Result], list[str]]:
    """Return a result for every test that was asked for, and a message for each file that cannot be read."""
    results, damaged = read_run(folder)
    absent, damaged_plans = unmeasured(folder, results)
    return results + absent, damaged + damaged_plans


def same_job(one: Result, other: Result) -> bool:
    """A result of format 1 does not name its job, and may be of any."""
    return "job" not in one or "job" not in other or one["job"] == other["job"]


def sample_of(run: Path, like: Result, same_dut: bool = False) -> Result | None:
    """Return one of a run's results from the same testbed, if it has any. That shows its job at little cost."""
    of_dut = result_path(run, like["identity"]).parent
    of_testbed = result_path(run, {**like["identity"], "dut": ""}).parent
    for path in of_dut.glob("*.json") if same_dut else of_testbed.rglob("*.json"):
        with suppress(BenchError):
            return read_result(path)
    return None


def gate_record(text: str, may_be_baseline: bool) -> str:
    return json.dumps({"verdict": text, "may_be_baseline": may_be_baseline}, indent=1) + "\n"


def failed_its_gate(run: Path) -> bool:
    """A record that cannot be read may have been of a failure."""
    if not (run / GATE_FILE).exists():
        # The first release kept its verdict only in the report.
        return bool(_FIRST_RELEASES_VERDICT.search(_head_of_report(run)))
    try:
        return read_json(run / GATE_FILE)["may_be_baseline"] is not True
    except (BenchError, KeyError, TypeError):
        return True


def is_unfinished(run: Path) -> bool:
    """Say whether a run is under way, or ended before its report and its gate. It may have all its results."""
    return _head_of_report(run).partition("\n")[0].endswith(UNFINISHED)


def _head_of_report(run: Path) -> str:
    try:
        with (run / "report.md").open(encoding="utf-8", errors="replace") as report:
            return report.read(4096)
    except OSError:
        return ""
