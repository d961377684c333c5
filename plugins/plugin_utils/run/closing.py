"""The last step of a run."""

from __future__ import annotations

import re
from typing import Any

from ..results.result import failed
from ..results.store import write_result
from .selftest import conclude_selftest
from .state import CaseState
from .step import Step


def close(step: Step) -> dict[str, Any]:
    """Give every planned test that never ran a failed result, so that the report shows it."""
    for name in step.run.testbeds:
        plan = step.work.load("plan", name)
        problems = [problem for node in plan.testbed.nodes if (problem := step.work.load("problem", node.name))]
        lost = [node.name for node in plan.testbed.nodes if not step.work.load("ready", node.name)]
        cause = (
            ". ".join(problems[: 1 if plan.testbed.embedded else None])
            or f"{(lost or [plan.testbed.tg.name])[0]} was lost before this test"
        )
        for index in range(len(plan.cases)):
            if not step.work.load("recorded", name, index):
                write_result(step.run.folder, failed(CaseState.of(plan, index).bare_result(), cause))
    conclude_selftest(step)
    # AWX merges the statistics of a workflow's jobs by their names.
    return {"folder": str(step.run.folder), "stats_name": "dataplane_run_" + re.sub(r"\W", "_", step.run.folder.name)}
