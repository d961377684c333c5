"""The change between two figures, and the chance that noise alone would give one as large."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..results.figures import Figure

FALSE_ALARMS = 0.01
ENOUGH_REPEATS = 10  # Of both sides together.
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(64)


def change_percent(old: float, old_stdev: float, new: float, new_stdev: float) -> tuple[float, float]:
    """Return the change and its deviation, with both deviations propagated."""
    return 100 * (new / old - 1), 100 * math.hypot(new_stdev, old_stdev * new / old) / abs(old)


def t_tail(t: float, freedom: float) -> float:
    """Return the two-sided tail of Student's t. With t = sqrt(freedom) / tan(x), its density is a power of sin(x)."""
    end = math.atan2(math.sqrt(freedom), abs(t))
    area = end / 2 * float(_WEIGHTS @ np.sin(end / 2 * (_NODES + 1)) ** (freedom - 1))
    return min(1.0, 2 * area * math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)) / math.sqrt(math.pi))


def chance(old: Figure, new: Figure) -> float | None:
    """Student's test on the repeats. With no repeat on either side, return None unless there is plainly no change."""
    difference, counts = abs((new.mean or 0) - (old.mean or 0)), (len(old.values), len(new.values))
    # A search cannot tell apart loads within its width, however well its repeats agree.
    if difference <= old.goal.get("relative_width", 0) * abs(old.mean or 0):
        return 1.0
    if not (freedom := sum(counts) - 2):
        return 1.0 if difference <= 2 * math.hypot(old.trial_stdev or 0, new.trial_stdev or 0) else None
    variances = [(figure.stdev or 0) ** 2 for figure in (old, new)]
    pooled = sum((count - 1) * variance for count, variance in zip(counts, variances, strict=True)) / freedom
    # Pooling alone would let a long, quiet baseline vouch for a few noisy repeats.
    error = math.sqrt(max(pooled / counts[0] + pooled / counts[1], variances[0] / counts[0] + variances[1] / counts[1]))
    return t_tail(difference / error, freedom) if error else 0.0


def too_few_repeats(old: Figure, new: Figure) -> bool:
    """Say whether a change dwarfs the spread seen, with so few repeats that Student's test can miss even that."""
    spread = math.hypot(old.stdev or 0, new.stdev or 0)
    return len(old.values) + len(new.values) < ENOUGH_REPEATS and abs((new.mean or 0) - (old.mean or 0)) > 3 * spread


def significance(chances: Sequence[float]) -> float:
    """Return the largest chance that counts as a change among so many tests (Benjamini and Hochberg)."""
    ranked = enumerate(sorted(chances), 1)
    return max((each for rank, each in ranked if each <= FALSE_ALARMS * rank / len(chances)), default=-1.0)
