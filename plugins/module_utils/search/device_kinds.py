"""The kinds of device that a search expects, and how often a trial fails on each."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Softness is the threshold's width, relative to the load. Where loss comes at random moments, a longer
# trial fails more often. A buffer carries a short trial through an overload. Stalls fail some full
# trials at any load.
SOFTNESS, RANDOM_IN_TIME, BUFFER_S, STALLS, PRIOR = np.array(
    [
        (1e-4, 0, 0.0, 0.0, 3.0),
        *((1e-4, 0, buffer_s, 0.0, 1.0) for buffer_s in (0.0005, 0.002, 0.007, 0.025)),
        *((1e-4, 0, 0.0003, stalls, 0.5) for stalls in (0.15, 0.45)),
        *((softness, 0, 0.0, 0.0, 0.7) for softness in (0.001, 0.003, 0.008, 0.025)),
        *((softness, 1, 0.0, 0.0, 0.7) for softness in (0.001, 0.003, 0.009)),
        *((softness, 1, 0.0, 0.0, 0.5) for softness in (0.04, 0.2, 0.45, 1.0)),
        (1e-4, 1, 0.0, 0.0, 0.1),
    ]
).T
KINDS = np.arange(len(PRIOR))
PERIODIC = KINDS[-1] == KINDS
"""Regular stalls lose frames above a sharp threshold, but only a trial that lasts some seconds is sure to meet one."""
MOST_FAILURES_A_SECOND = np.where(PERIODIC, 0.7, np.inf)
FLAT = (SOFTNESS > 0.03) | PERIODIC
"""These lose a little over a wide range of loads, and still have a capacity above which every trial fails."""
REACH = np.where(PERIODIC, 0.4, SOFTNESS)
"""How far, relative to the load, a threshold may lie from the capacity."""
SURPRISE = 0.004  # Any trial may come out either way.


def cushion(kind: Integers, seconds: float, full_s: float) -> Floats:
    """Return how much more load a buffer lets this trial pass than a full one."""
    return BUFFER_S[kind] * max(0.0, 1 / seconds - 1 / full_s)


def hazard(distance: Floats, kind: Integers, seconds: float, full_s: float) -> Floats:
    """Return the failures to expect in a trial at this log distance above the threshold."""
    spare, length = cushion(kind, seconds, full_s), seconds / full_s
    exponent = np.clip((distance - spare) / (SOFTNESS[kind] + 0.4 * spare), -30, 30)
    expected = math.log(2) * length ** RANDOM_IN_TIME[kind] * np.exp(exponent) + STALLS[kind] * length
    return np.minimum(expected, MOST_FAILURES_A_SECOND[kind] * seconds)


def failure_chance(expected_failures: Floats) -> Floats:
    return np.clip(-np.expm1(-expected_failures), SURPRISE, 1 - SURPRISE)


@dataclass(frozen=True)
class Devices:
    """Equally likely devices. A threshold is the position on the ladder at which half of all full trials fail."""

    threshold: Floats
    kind: Integers
    capacity: float
    step: float
    full_s: float

    def hazard(self, rungs: Integers, seconds: float) -> Floats:
        own = hazard((rungs[:, None] - self.threshold) * self.step, self.kind, seconds, self.full_s)
        return np.where(FLAT[self.kind] & (rungs[:, None] > self.capacity), 1e3, own)

    def failure_chance(self, rung: int, seconds: float) -> Floats:
        return failure_chance(self.hazard(np.array([rung]), seconds))[0]

    def information(self, rung: int, seconds: float) -> float:
        """Return the bits that one trial would tell about which device it is."""
        fails = self.failure_chance(rung, seconds)
        return float(_entropy(fails.mean(keepdims=True))[0] - _entropy(fails).mean())


def _entropy(chance: Floats) -> Floats:
    return -chance * np.log2(chance) - (1 - chance) * np.log2(1 - chance)
