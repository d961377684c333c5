"""What a search knows of a trial."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from ..errors import BenchError
from ..values import number
from .histogram import Histogram


@dataclass(frozen=True)
class Trial:
    load_pps: float
    duration_s: float  # As asked for. A trial that stopped early keeps it, since its outcome was certain.
    actual_s: float
    offered: int
    forwarded: int
    unsent: int = 0  # Asked for and not sent in time, beyond the generator's tolerance.
    tg_dropped: int = 0  # Came back, and was dropped by the generator's own port.
    stopped_early: bool = False
    latency: tuple[Histogram, ...] = ()  # One for each direction.

    @property
    def lost(self) -> int:
        return self.offered + self.unsent - self.forwarded

    @property
    def loss_ratio(self) -> float:
        return self.lost / max(1, self.offered + self.unsent)

    @property
    def dut_loss_ratio(self) -> float:
        """The loss that the generator did not cause."""
        return max(0, self.offered - self.forwarded - self.tg_dropped) / max(1, self.offered)

    @property
    def forwarding_pps(self) -> float:
        """Frames forwarded a second. The load is its clock, which is finer than any timer."""
        return self.load_pps * (1 - self.loss_ratio)


class RunTrial(Protocol):
    def __call__(self, load: float, duration_s: float, max_lost: int | None = None) -> Trial:
        """Run one valid trial, which may stop once more than `max_lost` frames are lost."""


def load_range(min_load: object, max_load: object) -> tuple[float, float]:
    low = number(min_load, "min_load_pps", "pps", low=1, high=1e11)
    high = number(max_load, "max_load_pps", "pps", low=1, high=1e11)
    if low > high:
        raise BenchError(f"min_load_pps ({low:g}) is over max_load_pps ({high:g})")
    return low, high
