"""Why a measurement failed, as fields beside the sentence."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Any

from ..errors import BenchError


class Kind(str, Enum):
    DEAD_PATH = "dead_path"
    FRAME_SIZE = "frame_size"
    WRONG_PORT = "wrong_port"
    WRONG_ADDRESS = "wrong_address"
    DUPLICATES = "duplicates"
    STEADY_LOSS = "steady_loss"
    INVALID_TRIALS = "invalid_trials"
    BROKE = "broke"
    NO_THROUGHPUT = "no_throughput"
    UNEXPLAINED_SOAK = "unexplained_soak"
    ERROR = "error"


@dataclass(frozen=True)
class Moment:
    """The start of one of the trials that count toward a result."""

    trial: int  # From 1.
    at_s: float  # The seconds of such trials before it.

    def __str__(self) -> str:
        return f"trial {self.trial}, {self.at_s:,.0f} s into the measurement"


@dataclass(frozen=True)
class Fault:
    kind: Kind
    text: str
    direction: int | None = None
    flow: str | None = None
    moment: Moment | None = None

    def fields(self, phase: str) -> dict[str, Any]:
        return {
            "kind": self.kind.value,
            "phase": phase,
            "direction": self.direction,
            "flow": self.flow,
            "trial": self.moment.trial if self.moment else None,
            "at_s": self.moment.at_s if self.moment else None,
        }


class MeasurementError(BenchError):
    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.text)
        self.fault = fault


def fault_of(error: BenchError) -> Fault:
    return error.fault if isinstance(error, MeasurementError) else Fault(Kind.ERROR, str(error))
