"""One test's progress through apply, measure, inspect and record."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from ..plan.fit import Fitted
from ..plan.plan import Case, Plan
from ..plan.turns import Turns
from ..results.result import Identity, new_result, now


@dataclass
class CaseState:
    case: Case
    testbed: str
    tg: str
    identity: Identity
    title: str
    rehearsal: bool
    hints: bool
    turns: Turns
    job: str
    skipped: bool = False  # A step that a bisection did not need.
    second_rss_key: bool = False  # Its first measurement left a worker idle, and was dropped.
    fitted: Fitted | None = None
    problem: str | None = None
    started: str | None = None
    measured: dict[str, Any] | None = None
    worker: str | None = None
    duts: dict[str, dict[str, Any]] = field(default_factory=dict)  # What apply and inspect returned, by host.

    @classmethod
    def of(cls, plan: Plan, index: int, limit_pps: int | None = None) -> CaseState:
        case, testbed = plan.cases[index], plan.testbed
        identity = Identity(
            testbed=testbed.name,
            dut=case.dut,
            build=case.path.hops[0].node.build if case.dut == "external" else "",
            nic="veth" if testbed.embedded else case.path.nic,
            driver=case.driver,
            test=case.test.name,
            frame=case.frame,
            cores=f"{case.cores}c" if case.cores else "",
            method=case.method,
            parameters={"generator": plan.generator_of(case), **({"limit_pps": limit_pps} if limit_pps else {})},
            repeat=case.turn.repeat,
            variant=case.turn.build or (f"step {case.turn.step}" if case.turn.step else ""),
            tag=plan.tag_of(case),
        )
        title = f"{testbed.name} [{index + 1}/{len(plan.cases)}] {case.name} on {case.dut}{case.turn}"
        return cls(
            case=case,
            testbed=testbed.name,
            tg=testbed.tg.name,
            identity=identity,
            title=title,
            rehearsal=testbed.rehearsal,
            hints=plan.hints,
            turns=plan.turns,
            job=plan.job,
        )

    @property
    def fitted_identity(self) -> Identity:
        builds = dict.fromkeys(dut["build"] for dut in self.duts.values() if "build" in dut)
        return replace(
            self.identity,
            cores=self.fitted.cores if self.fitted else self.identity.cores,
            parameters={**self.identity.parameters, **(self.fitted.circumstances if self.fitted else {})},
            build="+".join(builds) or self.identity.build,
        )

    def bare_result(self) -> dict[str, Any]:
        result = new_result(self.fitted_identity, self.started or now(), self.rehearsal)
        if self.turns.builds:
            result["builds"] = {"names": list(self.turns.builds), "bisect": self.turns.bisect}
        result["job"] = self.job
        return result
