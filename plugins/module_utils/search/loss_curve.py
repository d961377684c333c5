"""A Bayesian fit of loss ratio against load, for losses that may come in bursts.

The log of the loss ratio is `level + slope * (1 - exp(-bend * u)) / bend`, where u is the log of the load
over a reference. With no bend beyond 1 that is a queue overflowing during stalls, and when steep it is
PLRsearch's stretch function; more bend gives its erf function. Slope and bend lie on a grid. Given them,
the level's posterior is a gamma distribution, so no sampling is needed.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

CURVATURES = np.array([0.0, 0.02, 0.045, 0.07, 0.1, 0.14, 0.2, 0.3])
# A gentle slope comes from stalls, which need no more bend. A steep one may have any.
GENTLE_SLOPE, GENTLE_PRIOR = 20.0, np.array([1.0, 0.2, 0.1, 0.1, 0.05, 0.05, 0.02, 0.02])
LOG_SLOPES = math.log(0.3), math.log(3e7)
GRID = 80
NODES = np.array([-1.6449, -1.0364, -0.6745, -0.3853, -0.1257, 0.1257, 0.3853, 0.6745, 1.0364, 1.6449]) / 0.938
MISFIT = 0.02  # How wrong the curve may be in log loss, for each unit of log loss away from the target.


@dataclass
class Bin:
    """The trials at one load, which all lasted equally long."""

    load: float
    trials: int = 0
    lossy: int = 0
    frames: int = 0
    lost: int = 0
    squares: float = 0.0
    generator_lost: int = 0

    @property
    def ratio(self) -> float:
        return self.lost / self.frames

    def add(self, frames: int, lost: int, generator_lost: int) -> None:
        self.trials, self.lossy = self.trials + 1, self.lossy + (lost > 0)
        self.frames, self.lost, self.squares = self.frames + frames, self.lost + lost, self.squares + float(lost) ** 2
        self.generator_lost += generator_lost


def burst_s(bins: list[Bin]) -> float:
    """Return the seconds of traffic that are lost together: the variance of loss over its mean, over the load."""
    lossy = [each for each in bins if each.lost]
    repeated = [each for each in lossy if each.trials > 1]
    dispersions = [(b.squares * b.trials / b.lost - b.lost) / (b.trials - 1) / b.load for b in repeated]
    smallest = min(each.lost / each.lossy / each.load for each in lossy)
    weights = [min(each.lossy, each.trials - 1) for each in repeated]
    return float(np.average([smallest, *dispersions], weights=[0.5 / (1 + sum(weights)), *weights]))


class LossCurve:
    def __init__(self, bins: list[Bin], target: float) -> None:
        load, frames, lost = np.array([(each.load, each.frames, each.lost) for each in bins]).T
        # Each burst is one piece of evidence, and a bin far from the target is worth only so much.
        distance = np.log(np.maximum(lost / frames / target, 1))
        scale = 1 / (np.maximum(1, burst_s(bins) * load) + lost * (MISFIT * distance) ** 2)
        self._events, self._exposure = lost * scale, frames * scale
        self._reference = float(np.average(np.log(load), weights=self._events))
        self._u = np.log(load) - self._reference
        low, high = LOG_SLOPES
        for _ in range(2):  # The second pass covers only where the first found any weight.
            log_slopes = np.linspace(low, high, GRID)
            self._fit(log_slopes)
            likely = np.flatnonzero(self._weight.max(axis=1) > 1e-5)
            low, high = log_slopes[max(0, likely[0] - 1)], log_slopes[min(GRID - 1, likely[-1] + 1)]

    def _fit(self, log_slopes: Floats) -> None:
        self._slope = np.exp(log_slopes)[:, None]
        self._bend = 1 + CURVATURES * self._slope
        bend = self._bend[:, :, None]
        shape = np.maximum(-self._slope[:, :, None] * np.expm1(np.minimum(-bend * self._u, 30)) / bend, -1e4)
        peak = shape.max(axis=2)
        self._log_exposure = peak + np.log(np.exp(shape - peak[:, :, None]) @ self._exposure)
        log_weight = (
            shape @ self._events
            - self._events.sum() * self._log_exposure
            + np.log(GENTLE_PRIOR) * (self._slope < GENTLE_SLOPE)
        )
        self._weight = np.exp(log_weight - log_weight.max())

    @property
    def slope(self) -> float:
        return float(np.exp(np.average(np.log(self._slope[:, 0]), weights=self._weight.sum(axis=1))))

    def log_loads(self, ratio: float, low: float, high: float) -> tuple[Floats, Floats]:
        """Return quadrature nodes for the log of the load that has this loss ratio, and their weights."""
        events = max(self._events.sum(), 0.5)
        level = (
            math.log(events)
            - 0.5 / events
            + NODES * math.sqrt(1 / events + 0.5 / events**2)
            - self._log_exposure[:, :, None]
        )
        bend = self._bend[:, :, None]
        rest = np.maximum(1 - (math.log(ratio) - level) * bend / self._slope[:, :, None], 1e-3)
        nodes = np.clip(self._reference - np.log(rest) / bend, math.log(low), math.log(high))
        return nodes.ravel(), np.repeat(self._weight.ravel(), len(NODES))
