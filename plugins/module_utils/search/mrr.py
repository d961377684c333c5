"""Maximum receive rate: a burst of trials at maximum load."""

from __future__ import annotations

import statistics
from dataclasses import dataclass

from .trial import RunTrial, Trial

# A DUT that loses less than this of what a struggling generator sent has not shown its own limit.
CLEAR_OVERLOAD = 0.05
# A generator that falls short in a few trials may lower the mean by so much before it is named as the limit.
MAX_GENERATOR_SHARE = 0.02


@dataclass(frozen=True)
class MrrResult:
    mean_pps: float
    stdev_pps: float
    limit: str | None  # generator or max_load, if the rate is not the DUT's own.


def mrr_burst(trial: RunTrial, max_load: float, count: int, duration_s: float) -> MrrResult:
    trials = [trial(max_load, duration_s) for _ in range(count)]
    rates = [each.forwarded / each.actual_s for each in trials]
    limits = [_limit(each) for each in trials]
    limit = next((name for name in ("generator", "max_load") if 2 * limits.count(name) >= count), None)
    own_rates = [rate for rate, each in zip(rates, limits) if each != "generator"]
    if own_rates and statistics.fmean(rates) < (1 - MAX_GENERATOR_SHARE) * statistics.fmean(own_rates):
        limit = "generator"
    return MrrResult(statistics.fmean(rates), statistics.stdev(rates) if count > 1 else 0.0, limit)


def _limit(trial: Trial) -> str | None:
    if trial.tg_dropped > 0.001 * trial.forwarded or (trial.unsent and trial.dut_loss_ratio < CLEAR_OVERLOAD):
        return "generator"
    return None if trial.lost else "max_load"
