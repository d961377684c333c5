"""Methods that run a program flat out for a few trials, and search for nothing."""

from __future__ import annotations

import statistics
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, ClassVar

from ..errors import BenchError
from ..values import integer
from .worker import Journal


class ProgramSession(ABC):
    """The constructor checks every option and sends nothing."""

    method: ClassVar[str]

    def __init__(self, params: dict[str, Any]) -> None:
        self.count = integer(params["trial_count"], "trial_count", low=1, high=1000)
        self.duration_s = integer(params["trial_duration"], "trial_duration", "s", low=1, high=3600)
        self.parameters: dict[str, Any] = {"trial_count": self.count, "trial_duration": self.duration_s}
        self.result: dict[str, Any] = {"trials": [], "other_trials": [], "forwarded": 0}

    @abstractmethod
    def measure(self, journal: Journal, cleanup: ExitStack) -> list[dict[str, Any]]:
        """Run the trials, note them in `result`, and return the figures."""

    @property
    @abstractmethod
    def estimate_s(self) -> float: ...

    def note(self, purpose: str | None, actual_s: float, offered: int, forwarded: int, **more: Any) -> None:
        trial = {"load_pps": offered / actual_s, "duration_s": self.duration_s, "actual_s": actual_s}
        trial |= {"offered": offered, "forwarded": forwarded, "unsent": 0, **more}
        self.result["other_trials" if purpose else "trials"].append({**trial, "purpose": purpose} if purpose else trial)

    def run(self, journal: Journal) -> None:
        started = time.monotonic()
        with ExitStack() as cleanup:
            try:
                self.result["figures"] = self.measure(journal, cleanup)
            except BenchError as error:
                self.result |= {"failed": True, "msg": str(error)}
        self.result["each_way"] = self.result["forwarded"]
        elapsed_s = time.monotonic() - started
        journal.finish({**self.result, "method": self.method, "parameters": self.parameters, "elapsed_s": elapsed_s})


def figure(name: str, values: Sequence[float], unit: str, limit: str | None = None, **labels: str) -> dict[str, Any]:
    """Sum up one figure of several trials, as a result's metric."""
    stdev = statistics.stdev(values) if len(values) > 1 else None
    mean = statistics.fmean(values)
    return {"name": name, "value": mean, "stdev": stdev, "unit": unit, "labels": labels, "limit": limit}
