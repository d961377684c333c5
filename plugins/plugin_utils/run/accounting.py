"""Putting a plan on record in its run's folder."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ..plan.plan import Plan
from ..results.asked import as_left_out, as_not_run, write_asked
from ..results.result import Identity, new_result, now
from .state import CaseState


def record_plan(folder: Path, plan: Plan, unfit: Mapping[int, str] | None = None) -> None:
    """`unfit` has the reason for each case that does not fit the hosts, by its place in the plan."""
    tests = []
    for index, case in enumerate(plan.cases):
        if case.turn.step:  # A bisection decides as it goes whether it needs a step.
            continue
        bare = CaseState.of(plan, index).bare_result()
        tests.append(as_left_out(bare, unfit[index]) if unfit and index in unfit else as_not_run(bare))
    for reason, names in plan.left_out.items():
        for name in names:
            bare = new_result(Identity(plan.testbed.name, test=name), now(), plan.testbed.rehearsal)
            tests.append(as_left_out(bare, reason))
    write_asked(folder, plan.testbed.name, tests)
