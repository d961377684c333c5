"""A test that drops again and again. Each dip alone is no news, and together they would pass for its noise."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .groups import Series

WINDOW_RUNS = 20
_LEAST_DIPS = 3
_LEAST_DEPTH = 0.05  # As a share of the usual level.
_DEVIATIONS = 10


@dataclass(frozen=True)
class Dips:
    runs: list[int]  # Their places in the series.
    usual: float
    dipped: float


def find_dips(values: Series, better: int) -> Dips | None:
    """Split the recent runs at the widest gap between their figures, and see whether the worse ones keep coming."""
    first = max(0, len(values) - WINDOW_RUNS)
    recent = better * values[first:]
    if len(recent) < 2 * _LEAST_DIPS:
        return None
    ordered = np.sort(recent)
    # Neither side of the split may be a stray run or two.
    gaps = np.diff(ordered)[_LEAST_DIPS - 1 : len(ordered) - _LEAST_DIPS]
    usual = ordered[_LEAST_DIPS + gaps.argmax() :]
    if gaps.max() <= max(_LEAST_DEPTH * abs(usual.mean()), _DEVIATIONS * usual.std(ddof=1)):
        return None
    dipped = recent < usual[0]
    separate_dips = np.count_nonzero(dipped & ~np.append(False, dipped[:-1]))
    if separate_dips < _LEAST_DIPS:
        return None
    runs = first + np.flatnonzero(dipped)
    return Dips(runs.tolist(), float(better * usual.mean()), float(values[runs].mean()))
