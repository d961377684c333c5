"""Latency samples of one direction."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import accumulate


@dataclass(frozen=True)
class Histogram:
    buckets: tuple[tuple[float, int], ...]  # (microseconds, frames), ascending; empty if none came back.
    sent: int
    range_us: float = float("inf")  # A value above it is only an upper bound on its frames, of which one reached it.

    @property
    def received(self) -> int:
        return sum(count for _, count in self.buckets)

    @property
    def mean_us(self) -> float:
        return sum(value * count for value, count in self.buckets) / self.received

    def percentile_us(self, percent: float) -> float:
        """Return infinity if no frame came back, so that missing latency meets no limit."""
        rank = self.received * percent / 100
        running = accumulate(count for _, count in self.buckets)
        return next((value for (value, _), total in zip(self.buckets, running) if total >= rank), float("inf"))
