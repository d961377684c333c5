"""One step of a benchmark run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..plugin_utils.run import closing, interim, planning, preparing, testing
from ..plugin_utils.run.action import BenchAction
from ..plugin_utils.run.step import Step
from ..plugin_utils.run.workspace import Workspace

STEPS: dict[str, Callable[[Step], dict[str, Any] | None]] = {
    "choose": planning.choose,
    "plan": planning.plan,
    "assign": planning.assign,
    "open": preparing.open_testbed,
    "report": interim.refresh_report,
    "discover": preparing.discover,
    "claim": preparing.claim,
    "ready": preparing.ready,
    "blame": preparing.blame,
    "fit": preparing.fit_all,
    "apply": testing.apply,
    "measure": testing.measure,
    "inspect": testing.inspect,
    "record": testing.record,
    "release": preparing.release,
    "close": closing.close,
}


class ActionModule(BenchAction):
    def perform(self, args: dict[str, Any]) -> dict[str, Any] | None:
        step = Step(self, Workspace(), args)
        with step.fenced():
            return STEPS[args["step"]](step)
