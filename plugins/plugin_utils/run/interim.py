"""The report of a run that is under way, which is also what a killed run leaves."""

from __future__ import annotations

import time

from ..report.render import render
from ..results.asked import unmeasured
from ..results.store import read_run, write_atomically
from .step import Step

REFRESH_S = 300
RUN_TIME_TO_RENDERING_TIME = 100  # A long run's report takes long, and is renewed less often.


def refresh_report(step: Step) -> None:
    """Render what the run has so far, unless that was done lately. It judges nothing, and sends nothing anywhere."""
    started = time.monotonic()
    if started < (step.work.load("next report") or 0):
        return
    results, skipped = read_run(step.run.folder)
    missing, damaged = unmeasured(step.run.folder, results)
    heading = f"Run {step.run.folder.name}, not finished"
    for name, text in render([*results, *missing], [*skipped, *damaged], heading).items():
        write_atomically(step.run.folder / name, text)
    spent_s = time.monotonic() - started
    step.work.save(time.monotonic() + max(REFRESH_S, RUN_TIME_TO_RENDERING_TIME * spent_s), "next report")
