"""What the measuring modules share: their options, and everything around a method's own trials."""

from __future__ import annotations

import resource
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, ClassVar

from ..errors import BenchError
from ..generators.base import Request
from ..generators.registry import make_generator
from ..search.trial import load_range
from ..values import number
from .arrival import parse_arrival
from .errands import Errands
from .failure import Fault, Kind, fault_of
from .health import Health
from .meter import Meter, Pacing, trial_record
from .proof import FrameProof
from .worker import Journal

LATE_WAIT_S = 0.01
WIRE_OVERHEAD_BYTES = 20  # The preamble and the gap.
DEFAULT_MIN_LOAD_PPS = 18002.0


class Session(ABC):
    """The constructor checks every option and sends nothing.

    A run proves the frames, warms the DUT up, measures, proves the frames again, and adds what is optional.
    """

    method: ClassVar[str]
    sends_load: ClassVar[bool] = True
    averages_trials: ClassVar[bool] = False  # So that one stalled trial lowers its figure.

    def __init__(self, params: dict[str, Any], waits: dict[str, float] | None = None) -> None:
        self.generator = make_generator(params["generator"], params.get("traffic"))
        if names := params.get("port_names"):
            if len(names) != 2:
                raise BenchError(f"port_names takes a name for each of the two ports, not {len(names)}")
            self.generator.port_names = [str(name) for name in names]
        self.errands = Errands(params)
        self._transactions = self.generator.traffic.transactions if self.generator.traffic else None
        if self._transactions and self._transactions.needs_reset:
            self.errands.require("reset", "each trial of new sessions must find the DUT's table empty")
        max_load = number(params["max_load_pps"], "max_load_pps", "pps", low=1)
        min_load = params.get("min_load_pps")
        self.min_load, self.max_load = load_range(
            min(DEFAULT_MIN_LOAD_PPS, max_load) if min_load is None else min_load, max_load
        )
        self._asked_max_load = self.max_load
        self._arrivals = parse_arrival(params.get("arrival"), self.generator.traffic)
        self._line_rate_gbps = number(params.get("line_rate_gbps") or 0, "line_rate_gbps", "gbps")
        self.result: dict[str, Any] = {"notes": []}
        """What is known so far. A method puts here what a failure should not lose."""
        seconds = {"late_wait_s": LATE_WAIT_S, "rest_s": 0.0, "warmup_s": 1.0, "hold_s": 0.0, **(waits or {})}
        seconds |= {key: number(params[key], key, "s", high=600) for key in seconds if params.get(key) is not None}
        self._hold_s = seconds.pop("hold_s")
        self._pacing = Pacing(self.min_load, seconds["late_wait_s"], seconds["rest_s"], params.get("turn_lock"))
        self.parameters: dict[str, Any] = seconds
        """All that must be equal for two results to be comparable."""

    @abstractmethod
    def measure(self, meter: Meter) -> tuple[dict[str, Any], float]:
        """Run the method. Return its results, and a load that suits watching the DUT afterwards."""

    @property
    @abstractmethod
    def estimate_s(self) -> float: ...

    def afterwards(self, meter: Meter) -> None:  # noqa: B027
        """Add to a result that has been proved. Nothing here may fail it."""

    def run(self, journal: Journal) -> None:
        started, result = time.monotonic(), self.result
        meter = Meter(self.generator, self._pacing, journal)
        result |= {"method": self.method, "parameters": self.parameters}
        if self._transactions and self._transactions.needs_reset:
            meter.before_sending = lambda: self.errands.do("reset", journal)
        if self._transactions:
            meter.unit, result["frames_a_transaction"] = "cps", sum(self._transactions.frames)
        with ExitStack() as cleanup:
            hold_pps = self._proved_measurement(meter, cleanup)
            result |= {
                "min_load_pps": self.min_load,
                "max_load_pps": self.max_load,
                "trials": [trial_record(trial) for trial in meter.trials],
                "other_trials": meter.other_trials,
                "forwarded": sum(meter.forwarded.values()),
                "each_way": min(meter.forwarded.values(), default=0),
                "elapsed_s": time.monotonic() - started,
                "peak_memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
            }
            if self._hold_s and hold_pps:
                journal.finish({**result, "held_load_pps": hold_pps})
                meter.send(Request(hold_pps, self._hold_s, self._pacing.late_wait_s))
        journal.finish(result)

    def _proved_measurement(self, meter: Meter, cleanup: ExitStack) -> float | None:
        """Fill in the result, and return a load that suits watching the DUT, unless it failed."""
        result, phase, hold_pps = self.result, "before", None
        proof, health = FrameProof(meter, self._arrivals, self.min_load, self.max_load), Health(meter)
        try:
            result["generator"] = {"type": self.generator.spec["type"], **self.generator.open(cleanup)}
            if self.sends_load:
                proof.before()
                self._warm_up(meter, proof, health)
            phase = "measuring"
            figures, load = self.measure(meter)
            health.conclude()
            phase = "after"
            if self.sends_load:
                proof.after()
            result |= figures
            result["notes"] += proof.notes
            if self.averages_trials:
                result["notes"] += health.notes
            self.afterwards(meter)
            hold_pps = load
        except BenchError as error:
            fault = _with_moment(fault_of(error), phase, meter, health)
            dead_path = fault.kind is Kind.DEAD_PATH and phase == "before"
            result |= {"failed": True, "msg": fault.text, "failure": fault.fields(phase), "dead_path": dead_path}
        if self.sends_load:
            result["frame_proof"] = proof.record(failed=bool(result.get("failed")))
            result["frame_bytes"] = result["frame_proof"]["frame_bytes"]
        return hold_pps

    def _warm_up(self, meter: Meter, proof: FrameProof, health: Health) -> None:
        self._fit_loads(meter, proof)
        if self.parameters["warmup_s"]:
            health.remember(meter.other("warm-up", self.max_load, self.parameters["warmup_s"]))
            self._fit_loads(meter, proof)  # Many more frames have shown a profile's mix more exactly.

    def _fit_loads(self, meter: Meter, proof: FrameProof) -> None:
        """Lower the maximum load until a profile's frames, as they were seen to leave, fit on the path."""
        if not (self.generator.traffic and self.generator.traffic.profile):
            return
        loads = [self._asked_max_load, self.generator.ceiling_pps]
        for direction in proof.record()["directions"] if self._line_rate_gbps else ():
            if direction["sent_bytes"] and direction["share"]:
                bits = 8 * (direction["sent_bytes"] + WIRE_OVERHEAD_BYTES) * direction["share"]
                loads.append(self._line_rate_gbps * 1e9 / bits)
        self.max_load = min(filter(None, loads))
        self.min_load = min(self.min_load, self.max_load)
        meter.pacing = replace(meter.pacing, min_load_pps=self.min_load)


def _with_moment(fault: Fault, phase: str, meter: Meter, health: Health) -> Fault:
    """Say when it happened, if the fault does not."""
    if phase == "before" or fault.moment or not meter.trials:
        return replace(fault, text=f"after measuring, {fault.text}") if phase == "after" else fault
    since = health.suspected_since
    if since:
        return replace(fault, text=f"{fault.text}; the DUT broke in {since}", moment=since)
    if phase == "after":
        text = f"after {meter.next_moment.at_s:,.0f} s of measuring, {fault.text}"
    else:
        text = f"{fault.text} ({meter.next_moment.at_s:,.0f} s into the measurement)"
    since = health.lossy_since
    if since:
        text += f"; every trial has lost frames since {since}"
    return replace(fault, text=text, moment=since or meter.next_moment)
