"""The statistics of a comparison: whether a change is more than noise, and how bad it could be."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..results.figures import Figure, Measured

FALSE_ALARMS = 0.01
DOUBT = 0.05  # A figure is shown to be past a limit if noise alone would put it so far past less often than this.
_FREEDOM_OF_ONE_RUN = 9  # As for the usual ten trials.
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(64)


@dataclass(frozen=True)
class Uncertainty:
    """The standard error of a mean, and the degrees of freedom that it was estimated with."""

    error: float
    freedom: float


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


def significance(chances: Sequence[float]) -> float:
    """Return the largest chance that counts as a change among so many tests (Benjamini and Hochberg)."""
    ranked = enumerate(sorted(chances), 1)
    return max((each for rank, each in ranked if each <= FALSE_ALARMS * rank / len(chances)), default=-1.0)


def uncertainty(test: Measured, figure: Figure, like: Figure | None = None) -> Uncertainty | None:
    """Estimate how far a figure's mean may be off. Return None if nothing shows its noise.

    Repeats show it best. A test that ran once is taken to vary as much as one of its trials, as half of its search's
    width, or as the repeats of the figure that it is `like`, whichever is most.
    """
    width = figure.goal.get("relative_width", 0) * abs(figure.mean or 0)
    if figure.stdev is not None:
        of_repeats = Uncertainty(figure.stdev / math.sqrt(len(figure.values)), len(figure.values) - 1)
        # Searches try the same loads each time, so repeats may agree while the truth is anywhere within their width.
        of_width = Uncertainty(width / math.sqrt(12), _FREEDOM_OF_ONE_RUN)
        return of_width if of_width.error > of_repeats.error else of_repeats
    estimates = []
    trials = test.identity["parameters"].get("trial_count")
    if figure.trial_stdev is not None and trials != 1:
        estimates.append(Uncertainty(figure.trial_stdev, trials - 1 if trials else _FREEDOM_OF_ONE_RUN))
    if figure.goal.get("relative_width"):
        estimates.append(Uncertainty(width / 2, _FREEDOM_OF_ONE_RUN))
    if like and like.stdev is not None:
        estimates.append(Uncertainty(like.stdev, len(like.values) - 1))
    return max(estimates, key=lambda estimate: estimate.error, default=None)


def shown_positive(margin: float, parts: Sequence[Uncertainty]) -> bool:
    """Welch's one-sided test: say whether a margin is above zero by more than the errors of its parts explain."""
    variance = sum(part.error**2 for part in parts)
    if margin < 0 or not variance:
        return margin >= 0
    freedom = 1 / sum((part.error**2 / variance) ** 2 / part.freedom for part in parts)
    return t_tail(margin / math.sqrt(variance), freedom) / 2 <= DOUBT
