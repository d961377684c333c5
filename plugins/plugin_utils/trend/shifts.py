"""Lasting changes of level, as alerts need them. A lab's runs dip now and then, and a dip is not a regression."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .groups import UNITS, Series, group_starts

LASTING_RUNS = 3
# In deviations of the series' own noise.
SUSPECT, SPIKE, REPEATED, CERTAIN = 3.0, 3.5, 4.0, 4.5


@dataclass(frozen=True)
class Shift:
    start: int
    before: float
    after: float
    confirmed: bool = True


def find_shifts(series: Sequence[Series], resolutions: Sequence[float]) -> list[list[Shift]]:
    """A resolution is the share of its level by which a series can move without meaning anything."""
    noises = [_noise(values) for values in series]
    calm = [_without_spikes(values, noise) for values, noise in zip(series, noises, strict=True)]
    return [_shifts(*each) for each in zip(series, calm, group_starts(calm), noises, resolutions, strict=True)]


def _noise(values: Series) -> float:
    """Estimate the deviation from steps between neighbours, which a change of level hardly touches."""
    if len(values) <= LASTING_RUNS:
        return math.inf
    steps = np.sort(np.abs(np.diff(values)))
    usual = steps[steps <= max(4.5 * steps[(len(steps) - 1) // 2], steps[int(0.8 * len(steps)) - 1])]
    doubt = 1 + 20 / len(values) ** 1.5  # A short series may be quiet by chance.
    return max(math.sqrt(usual @ usual / len(usual) / 2) * doubt, np.abs(values).max() / UNITS)


def _without_spikes(values: Series, noise: float) -> Series:
    if len(values) <= LASTING_RUNS:
        return values
    width = min(len(values), 2 * LASTING_RUNS - 1)
    first = np.clip(np.arange(len(values)) - width // 2, 0, len(values) - width)
    median = np.sort(values[first[:, None] + np.arange(width)])[:, width // 2]
    return np.where(np.abs(values - median) > SPIKE * noise, median, values)


def _shifts(values: Series, calm: Series, starts: list[int], noise: float, resolution: float) -> list[Shift]:
    shifts: list[Shift] = []
    level, runs = 0.0, 0
    for start, end in pairwise([*starts, len(calm)]):
        if (size := end - start) < LASTING_RUNS:
            continue
        mean = float(calm[start:end].mean())
        if runs:
            least = max(CERTAIN * noise * math.sqrt(1 / runs + 1 / size), noise, resolution * abs(level))
            if min(abs(mean - level), abs(np.median(calm[start:end]) - level)) > least:
                shifts.append(Shift(start, level, mean))
                runs = 0
        level, runs = (level * runs + mean * size) / (runs + size), runs + size
    return shifts + (_newest(values, calm, level, noise, resolution) if runs else [])


def _newest(values: Series, calm: Series, level: float, noise: float, resolution: float) -> list[Shift]:
    """Judge the last two runs, which are too few for a group. Two confirm a change unless the test has dipped so."""
    sign = math.copysign(1, values[-1] - level)
    previous, last = sign * (values[-2:] - level)
    if last <= (least := max(SUSPECT * noise, resolution * abs(level))):
        return []
    if previous <= least:
        return [Shift(len(values) - 1, level, float(values[-1]), False)]
    lesser, worst_spike = min(previous, last), (sign * (values - calm)[:-2]).max()
    confirmed = lesser > max(REPEATED * noise, 2 * worst_spike)
    return [Shift(len(values) - 2, level, float(values[-2:].mean()), bool(confirmed))]
