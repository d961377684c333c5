"""The action behind `mrr_burst`, `mlrsearch` and `plrsearch` when they are used alone."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any, ClassVar

from ...module_utils.generators.traffic import frame_sizes
from ...module_utils.host.leases import LEASE_VARIABLE
from ...module_utils.measure.options import MODULES
from ...module_utils.values import frame_size, mapping
from ..results.result import Identity, new_result, now, with_measurement
from .action import BenchAction
from .reserving import Reservations

FACT = "dataplane_results"
_LABELS = [field.name for field in fields(Identity) if field.name not in ("method", "parameters", "repeat")]


class MeasuringAction(BenchAction):
    method: ClassVar[str]

    def perform(self, args: dict[str, Any]) -> dict[str, Any]:
        labels: dict[str, Any] = {
            key: str(value) for key, value in mapping(args.get("labels"), "labels", _LABELS).items()
        }
        self.environment = {LEASE_VARIABLE: Reservations().taken(self.target)}
        started, launched = now(), self.start_measuring(MODULES[self.method][0], args)
        if self.check_mode:
            return {
                "skipped": True,
                "msg": f"the options are valid; measuring would take about {launched['estimate_s']:.0f} s",
            }
        try:
            measured = self.follow(launched["worker"], f"{self.host}: ")
        finally:
            if not args.get("hold_s"):
                self.dismiss(launched["worker"])
        traffic = mapping(args.get("traffic"), "traffic")
        frame = frame_size(traffic.get("frame", 64), "frame") if traffic and self.method != "http" else ""
        identity = replace(
            Identity(self.host, test=self._task.name or self.method, frame=frame, method=self.method), **labels
        )
        sizes = frame_sizes(frame) if frame else ()
        frame_bytes = (
            sum(sizes) / len(sizes)
            if sizes and "directions" in traffic and "vlans" not in str(traffic) and "transactions" not in traffic
            else None
        )
        result = with_measurement(new_result(identity, started), measured, traffic, frame_bytes)
        return {**measured, "ansible_facts": {FACT: [*self.fact(FACT, []), result]}}
