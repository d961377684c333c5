"""The loads that a search may use."""

from __future__ import annotations

import math

RUNGS_IN_A_WIDTH = 4
MAX_WIDTHS = 4000  # Over a longer range, one rung to a width keeps choosing quick.


class Ladder:
    """Loads in equal ratios, from rung 0 at the minimum to `top` at the maximum."""

    def __init__(self, min_load: float, max_load: float, width: float) -> None:
        span = math.log(max_load / min_load)
        self.step = -math.log1p(-width) * (1 - 1e-9) / (RUNGS_IN_A_WIDTH if span < MAX_WIDTHS * width else 1)
        self.top = math.ceil(span / self.step)
        self._min_load, self._max_load = min_load, max_load

    def load(self, rung: int) -> float:
        return max(self._min_load, self._max_load * math.exp((rung - self.top) * self.step))

    def position(self, load: float) -> float:
        return self.top + math.log(load / self._max_load) / self.step

    def rung(self, load: float) -> int:
        return 0 if load <= self._min_load else round(self.position(load))
