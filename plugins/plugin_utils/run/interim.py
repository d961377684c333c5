"""The report of a run that is under way, which is also what a killed run leaves."""

from __future__ import annotations

import time
from pathlib import Path

from ..report.render import render
from ..report.runs import UNFINISHED
from ..results.asked import unmeasured
from ..results.store import read_run, write_atomically
from .action import cause_of
from .step import Step

REFRESH_S = 30
RUN_TIME_TO_RENDERING_TIME = 100  # A long run's report takes long, and is renewed less often.


def refresh_report(step: Step) -> None:
    """Render what the run has so far, unless that was done lately. It judges nothing, and sends nothing anywhere."""
    started = time.monotonic()
    if started < (step.work.load("next report") or 0):
        return
    try:
        _write_report(step.run.folder)
    except Exception as error:  # The tests matter more, and the run's last step tries again.
        step.action.say(f"The report so far could not be written: {cause_of(error)}")
    spent_s = time.monotonic() - started
    step.work.save(time.monotonic() + max(REFRESH_S, RUN_TIME_TO_RENDERING_TIME * spent_s), "next report")


def _write_report(folder: Path) -> None:
    results, skipped = read_run(folder)
    missing, damaged = unmeasured(folder, results)
    for name, text in render([*results, *missing], [*skipped, *damaged], f"Run {folder.name}, {UNFINISHED}").items():
        write_atomically(folder / name, text)
