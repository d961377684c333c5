"""What the measuring modules share: their options, and everything around a method's own trials."""

from __future__ import annotations

import resource
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack
from typing import Any, ClassVar

from ..errors import BenchError
from ..generators.base import Request
from ..generators.registry import make_generator
from ..search.trial import load_range
from ..values import number
from .errands import Errands
from .meter import Meter, Pacing, trial_record
from .prepare import DeadPathError, prepare
from .worker import Journal

LATE_WAIT_S = 0.01
DEFAULT_MIN_LOAD_PPS = 18002.0


class Session(ABC):
    """The constructor checks every option and sends nothing."""

    method: ClassVar[str]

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

    def prepare(self, meter: Meter) -> None:
        prepare(meter, self.min_load, self.max_load, self.parameters["warmup_s"])

    def run(self, journal: Journal) -> None:
        started = time.monotonic()
        meter = Meter(self.generator, self._pacing, journal)
        result: dict[str, Any] = {"method": self.method, "parameters": self.parameters}
        result |= {"min_load_pps": self.min_load, "max_load_pps": self.max_load}
        if self._transactions and self._transactions.needs_reset:
            meter.before_sending = lambda: self.errands.do("reset", journal)
        if self._transactions:
            meter.unit, result["frames_a_transaction"] = "cps", sum(self._transactions.frames)
        with ExitStack() as cleanup:
            try:
                result["generator"] = {"type": self.generator.spec["type"], **self.generator.open(cleanup)}
                self.prepare(meter)
                figures, hold_pps = self.measure(meter)
                result |= figures
            except BenchError as error:
                result |= {"failed": True, "msg": str(error), "dead_path": isinstance(error, DeadPathError)}
            result |= {
                "trials": [trial_record(trial) for trial in meter.trials],
                "other_trials": meter.other_trials,
                "forwarded": sum(meter.forwarded.values()),
                "each_way": min(meter.forwarded.values(), default=0),
                "elapsed_s": time.monotonic() - started,
                "peak_memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
            }
            if self._hold_s and not result.get("failed"):
                journal.finish({**result, "held_load_pps": hold_pps})
                meter.send(Request(hold_pps, self._hold_s, self._pacing.late_wait_s))
        journal.finish(result)
