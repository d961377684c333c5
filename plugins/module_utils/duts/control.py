"""Applying, inspecting and removing a DUT of any kind, with as few restarts as is sound."""

from __future__ import annotations

import json
import re
import time
from pathlib import Path
from typing import Any

from ..errors import BenchError
from ..host.daemon import run_folder
from ..host.shell import read, wait_until
from .base import Dut
from .layout import Layout
from .registry import KINDS

SETTLE_S = 90
COUNTED = ("forwarded", "each_way")
"""Thresholds that a count must grow by: the frames that came back in all, and in the direction with fewer."""


class Control:
    """Keeps what is running in a file, which is written before the DUT is touched."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._file = folder, folder / "dut.json"
        self._state: dict[str, Any] = json.loads(read(self._file, "{}"))

    def apply(self, spec: dict[str, Any], restart: bool) -> dict[str, Any]:
        dut, old = self._dut(spec), self._state.get("spec", {})
        build, configure_s, start_s = map(self._state.get, ("build", "configure_s", "functions_start_s"))
        same_start = (
            not restart
            and build
            and not self._state.get("altered")
            and (old["kind"], old["startup"]) == (spec["kind"], spec["startup"])
            and dut.is_alive()
        )
        same_config = same_start and old["config"] == spec["config"]
        if not same_config:
            restart = not (same_start and dut.reset())
            if restart:
                self.remove()
            self._save(spec=spec)
            try:
                if restart and spec["startup"].get("hugepages"):
                    dut.undo.keep_hugepage_pools()
                if dut.functions:
                    dut.functions.prepare()
                if restart:
                    dut.start()
                started = time.monotonic()
                dut.configure()
                configure_s = round(time.monotonic() - started, 2)
                if dut.functions:
                    start_s = dut.functions.start(dut.daemon.pid, spec["startup"]["workers"])
                _await_proofs(dut)
                build = dut.version()
            except BenchError as error:
                explained = self._explained(dut, error)
                if dut.functions:  # They hold cores and memory, and their logs are in the message.
                    self.remove()
                raise explained from None
        try:
            layout = _checked_layout(dut)
        except BenchError as error:
            raise self._explained(dut, error) from None
        counted = [proof for proof in spec["proofs"] if proof["at_least"] in COUNTED]
        self._save(
            spec=spec,
            build=build,
            process=layout.process if layout else None,
            configure_s=configure_s,
            functions_start_s=start_s,
            ports=dut.port_counters(),
            counted=dut.proof_values(counted),
        )
        return {"changed": not same_config, "build": build, "layout": layout.record() if layout else None}

    def inspect(self, under_load: bool) -> dict[str, Any]:
        """Return counters since `apply`, and each proof's value."""
        if "build" not in self._state:
            raise BenchError("the DUT is not configured; if it was, its host has restarted since")
        dut = self._dut(self._state["spec"])
        if dut.functions:  # First, since DPDK's memif may take the vswitch down with a function.
            dut.functions.check()
        try:
            if not dut.is_alive():
                raise BenchError(f"the DUT {dut.kind} has ended or lost a link during the test")
            layout = _checked_layout(dut)
            if layout and layout.process != self._state["process"]:
                raise BenchError(f"{dut.kind} restarted during the test. Its log ends:\n{dut.daemon.tail(40)}")
            ports = [
                {way: now[way] - then[way] for way in now}
                for now, then in zip(dut.port_counters(), self._state["ports"])
            ]
            if any(count < 0 for side in ports for count in side.values()):
                raise BenchError(f"the port counters of {dut.kind} went back, so it was reset during the test")
            proofs, before = dut.spec["proofs"], iter(self._state["counted"])
            values = [
                v - next(before) if p["at_least"] in COUNTED else v for p, v in zip(proofs, dut.proof_values(proofs))
            ]
            return {
                "ports": ports,
                "layout": layout.record() if layout else None,
                "proof_values": values,
                **{
                    key: self._state[key]
                    for key in ("configure_s", "functions_start_s")
                    if self._state[key] is not None
                },
                **(dut.runtime() if under_load else {}),
            }
        except BenchError as error:
            raise self._explained(dut, error) from None

    def act(self, errand: str, values: dict[str, Any]) -> str:
        """Run the sections that are named `ERRAND.SECTION`, while a measurement goes on."""
        spec, prefix = self._state["spec"], f"{errand}."
        config = {name.removeprefix(prefix): text for name, text in spec["config"].items() if name.startswith(prefix)}
        dut = self._dut({**spec, "config": config})
        if errand == "change":  # What runs is no longer what was applied.
            self._save(**{**self._state, "altered": True})
        try:
            output = dut.act(values)
            command, _, pattern = config.get("until", "").strip().partition(" ~ ")
            if command and not wait_until(lambda: re.search(pattern, dut.show(command), re.MULTILINE), SETTLE_S):
                raise BenchError(
                    f"{SETTLE_S} s after the {errand}, '{command}' still shows:\n{dut.show(command)[:500]}"
                )
        except BenchError as error:
            raise self._explained(dut, error) from None
        return output

    def remove(self) -> bool:
        if not self._state:
            return False
        dut = self._dut(self._state["spec"])
        dut.stop()
        if dut.functions:
            dut.functions.stop()
        dut.undo.replay()
        self._file.unlink()
        self._state = {}
        return True

    def _dut(self, spec: dict[str, Any]) -> Dut:
        if not (runs := KINDS[spec["kind"]].runs):
            raise BenchError(f"a DUT of the kind {spec['kind']} is not ours to configure")
        return runs(self._folder, spec)

    def _save(self, **state: Any) -> None:
        self._state = state
        self._file.with_suffix(".new").write_text(json.dumps(state))
        self._file.with_suffix(".new").replace(self._file)

    @staticmethod
    def _explained(dut: Dut, error: BenchError) -> BenchError:
        if dut.daemon.crashed:
            return BenchError(f"{dut.kind} died during the test. Its log ends:\n{dut.daemon.tail(40)}")
        return error


def _checked_layout(dut: Dut) -> Layout | None:
    """A figure is labelled with the planned workers and queues, so the DUT must have just those."""
    layout = dut.layout()
    if layout and (differences := layout.differences(dut.planned_layout())):
        raise BenchError(f"{dut.kind} does not run as planned: {'; '.join(differences)}")
    return layout


def _await_proofs(dut: Dut) -> None:
    """Give a protocol between two DUTs, such as LACP or a handshake, the time to settle."""
    for proof in (proof for proof in dut.spec["proofs"] if proof.get("wait")):
        if not wait_until(lambda: dut.proof_values([proof])[0] >= proof["at_least"], SETTLE_S, 0.3):  # noqa: B023
            found = dut.proof_values([proof])[0]
            raise BenchError(f"{proof['what']}: {found:,} after {SETTLE_S} s, and {proof['at_least']:,} were expected")


def control_dut(params: dict[str, Any], _check_mode: bool) -> dict[str, Any]:
    control = Control(run_folder(params["run_dir"]))
    if params["state"] == "inspected":
        return {"inspected": control.inspect(params["runtime"])}
    if params["state"] == "acted":
        return {"changed": True, "output": control.act(params["errand"], params["values"])}
    return control.apply(params["spec"], params["restart"])
