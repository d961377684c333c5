"""Choosing the build for a step of a bisection, from what the run has measured so far."""

from __future__ import annotations

from dataclasses import replace

from ..report.bisection import bisect
from ..results.store import read_run
from .state import CaseState
from .step import Step


def choose_build(step: Step, state: CaseState) -> bool:
    """Give this test its build. Return false if the bisection is over."""
    turn, key = state.case.turn, ("bisected", step.testbed, state.case.turn.step)
    if (name := step.work.load(*key)) is None:
        results = [result for result in read_run(step.run.folder)[0] if result["identity"]["testbed"] == state.testbed]
        name = bisect(results, list(state.turns.builds)).next_build
        step.work.save(name, *key)
    if not name:
        return False
    chosen = replace(turn, build=name, path=state.turns.builds[name])
    state.case, state.identity = replace(state.case, turn=chosen), replace(state.identity, variant=name)
    state.title = state.title.removesuffix(str(turn)) + str(chosen)
    for spec in state.fitted.duts.values() if state.fitted else ():
        spec["startup"] |= chosen.startup(state.case.dut)
    return True
