"""What a run was asked for, so that a report can account for the tests that have no result.

A run has a file in `plans/` for each testbed, written before its first test.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from ...module_utils.errors import BenchError
from .identity import Result, key_in_run
from .status import LEFT_OUT, NOT_RUN
from .store import checked_result, read_json, write_atomically

NOT_REACHED = "the run has no result of this test: it was cut short or is still under way, or the file is lost"


def as_not_run(bare: Result) -> Result:
    return {**bare, "status": NOT_RUN, "message": NOT_REACHED}


def as_left_out(bare: Result, reason: str) -> Result:
    return {**bare, "status": LEFT_OUT, "message": reason}


def write_asked(folder: Path, testbed: str, tests: Sequence[Result]) -> None:
    """Keep, for each test that was asked for, the result that stands for it until it has a real one."""
    lines = ",\n".join(json.dumps(test) for test in tests)
    write_atomically(folder / "plans" / f"{quote(testbed, safe='')}.json", f"[\n{lines}\n]\n")


def unmeasured(folder: Path, results: Sequence[Result]) -> tuple[list[Result], list[str]]:
    """Return a `left_out` or `not_run` result for each test of a run that is not among all its `results`.

    Also return a message for each plan that cannot be read. A run of format 1 has no plans.
    """
    present = {key_in_run(result["identity"]) for result in results}
    missing, damaged = [], []
    for path in sorted(folder.glob("plans/*.json")):
        try:
            asked = _read_asked(path)
        except BenchError as error:
            damaged.append(f"{error}; so tests may be missing from this run")
            continue
        missing += [test for test in asked if key_in_run(test["identity"]) not in present]
    return missing, damaged


def _read_asked(path: Path) -> list[Result]:
    tests = read_json(path)
    if not isinstance(tests, list) or not tests:
        raise BenchError(f"{path} is not a list of tests")
    asked = [checked_result(test, path) for test in tests]
    if any(test["status"] not in (NOT_RUN, LEFT_OUT) for test in asked):
        raise BenchError(f"{path} is not a list of planned tests")
    return asked
