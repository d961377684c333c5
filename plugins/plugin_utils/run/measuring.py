"""The action behind each measuring module, such as `mlrsearch`, when it is used alone."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

from ...module_utils.errors import BenchError
from ...module_utils.host.leases import LEASE_VARIABLE
from ...module_utils.measure.options import MODULES
from ...module_utils.values import frame_size, mapping
from ..results.identity import Identity, Result, digest
from ..results.result import failed, new_result, now, with_measurement
from .action import BenchAction, cause_of
from .command_digest import with_command_digest
from .measured import keep_result, measured_results
from .reserving import Reservations

FACT = "dataplane_results"
_LABELS = ("testbed", "dut", "build", "nic", "driver", "test", "frame", "cores", "variant")
# Calls that differ only in these measure the same thing.
_NO_PART_OF_A_TEST = ("labels", "expected_pps", "hold_s", "turn_lock")


class MeasuringAction(BenchAction):
    method: ClassVar[str]

    def perform(self, args: dict[str, Any]) -> dict[str, Any]:
        self.environment = {LEASE_VARIABLE: Reservations().taken(self.target)}
        if self.check_mode:
            _labels(args)
            estimate_s = self.start_measuring(MODULES[self.method][0], args)["estimate_s"]
            return {"skipped": True, "msg": f"the options are valid; measuring would take about {estimate_s:.0f} s"}

        identity, started = self._identity(args), now()
        try:
            identity = replace(identity, **_labels(args))
            measured = self._measure(args)
            result = self._result(identity, started, measured, args)
        except Exception as error:  # The playbook may go on, and its report must show this test.
            measured = {"failed": True, "msg": cause_of(error)}
            result = failed(new_result(identity, started), measured["msg"])
        arguments = {name: value for name, value in args.items() if name not in _NO_PART_OF_A_TEST}
        keep_result(self.host, result, digest(arguments))
        if measured.get("failed"):  # Ansible would only print a failed task's facts.
            return measured
        return {**measured, "ansible_facts": {FACT: measured_results([self.host])}}

    def _identity(self, args: dict[str, Any]) -> Identity:
        frame = ""
        if args.get("traffic") and self.method != "http":
            with suppress(BenchError):  # The module says what is wrong with it.
                frame = frame_size(mapping(args["traffic"], "traffic").get("frame", 64), "frame")
        return Identity(self.host, test=str(self._task.name or self.method), frame=frame, method=self.method)

    def _measure(self, args: dict[str, Any]) -> dict[str, Any]:
        worker = self.start_measuring(MODULES[self.method][0], args)["worker"]
        try:
            return self.follow(worker, f"{self.host}: ")
        finally:
            if not args.get("hold_s"):
                self.dismiss(worker)

    def _result(self, identity: Identity, started: str, measured: dict[str, Any], args: dict[str, Any]) -> Result:
        traffic = mapping(args.get("traffic"), "traffic")
        result = with_measurement(new_result(identity, started), measured, traffic, frame_bytes=None)
        return with_command_digest(result, args.get("generator"))


def _labels(args: dict[str, Any]) -> dict[str, Any]:
    return {key: str(value) for key, value in mapping(args.get("labels"), "labels", _LABELS).items()}
