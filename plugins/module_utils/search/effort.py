"""What it would take to make a load a bound."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .bounds import Tally
from .device_kinds import RANDOM_IN_TIME, Devices, Floats, Integers, failure_chance

PROBE_S = 0.1


@dataclass(frozen=True)
class Effort:
    """A row for each load, and a column for each device."""

    seconds: Floats
    success: Floats

    def risk(self, row: int) -> float:
        """Return the chance of finding out that it fails, for each second spent."""
        return float((1 - self.success[row].mean()) / self.seconds[row].mean()) if self.seconds[row].any() else -1.0


def missing_s(tally: Tally) -> tuple[float, float]:
    """Return the seconds of passes that would make this load a lower bound, and of failures an upper one."""
    exceed, total = tally.goal.exceed_ratio, tally.goal.duration_sum
    to_lower = max((1 - exceed) * total, tally.excess_s * (1 - exceed) / max(exceed, 1e-9)) - tally.good_s
    to_upper = max(exceed * total, tally.good_s * exceed / (1 - exceed)) - tally.excess_s
    return max(to_lower, 1e-6), max(to_upper, 0.0) + 1e-6


def effort(
    devices: Devices, rungs: Integers, tallies: Sequence[Tally], free: NDArray[np.bool_], lower: bool, stops: bool
) -> Effort:
    """Treat classification as a race between the passes and the failures that are still needed."""
    full_s = devices.full_s
    passes, failures = np.ceil(np.array([missing_s(tally) for tally in tallies]).T[:, :, None] / full_s)
    expected = devices.hazard(rungs, full_s)
    fails, most = failure_chance(expected), passes + failures - 1
    margin = (most * fails - failures + 0.5) / np.sqrt(most * fails * (1 - fails))
    becomes_upper = np.where(most == 1, fails, 0.5 + 0.5 * np.tanh(0.85 * margin))
    seconds = np.minimum(passes / (1 - fails), failures / fails) * full_s
    if not tallies[0].goal.exceed_ratio and (stops or not lower):  # The first loss settles it.
        steady = 1 - fails * (1 - min(1, PROBE_S / full_s))
        seconds *= np.where(RANDOM_IN_TIME[devices.kind], np.minimum(1, fails / expected), steady)
    done = (free | np.array([tally.is_lower if lower else tally.is_upper for tally in tallies]))[:, None]
    return Effort(np.where(done, 0.0, seconds), np.where(done, 1.0, 1 - becomes_upper if lower else becomes_upper))
