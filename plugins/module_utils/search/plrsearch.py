"""The soak search: the load at which the long-run loss ratio meets a target, with its uncertainty."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .loss_curve import Bin, LossCurve, burst_s
from .trial import RunTrial

MAX_BINS = 48
FINEST = 3e-5  # No Ethernet clock is more exact.
CLIFF_SLOPE = 3000.0
FIT_RANGE = math.exp(6.5)  # Loss this far above the least that is sought says little about the target.
# Trials take turns at these multiples of that least loss, since one load alone gives no slope.
# Rare stalls would hide just below a cliff, so at a cliff each 0 is a trial well below it.
LEVELS = (1.0, 25.0, 0.0, 1.0, 5.0, 0.0)
FEWEST_BURSTS = 0.12  # In a trial, for its load to be worth the time.


@dataclass(frozen=True)
class Estimate:
    elapsed_s: float
    critical_load_pps: float
    stdev_pps: float
    limit: str | None = None  # generator, max_load or min_load, if the load is not the DUT's own.


def plrsearch(
    trial: RunTrial, target: float, min_load: float, max_load: float, duration_s: float
) -> Iterator[Estimate]:
    """Yield the estimate after each trial, until `duration_s` of trials have run or the caller has seen enough."""
    capacity, buffer_s, elapsed_s = _capacity(trial, min_load, max_load)
    trial_s = min(60.0, max(0.25, duration_s / 360))
    bins: list[Bin] = []
    load = min(max_load, max(min_load, capacity * 1.002))
    for level in itertools.cycle(LEVELS):
        result = trial(load, trial_s)
        elapsed_s += result.actual_s
        _bin_at(bins, load).add(result.offered + result.unsent, result.lost, result.unsent + result.tg_dropped)
        if not any(each.lost for each in bins):
            estimate = Estimate(elapsed_s, load, max_load - load, "max_load" if load == max_load else None)
            load = min(max_load, load * (1 + 0.004 * 2 ** len(bins)))
        else:
            fitted, least = _near_target(_one_cause(bins, capacity), target, trial_s)
            curve = LossCurve(fitted, target)
            ceiling = next((each.load for each in bins if each.load > fitted[-1].load and each.lost), max_load)
            nodes, weights = curve.log_loads(target, min_load, ceiling)
            mean = float(np.average(nodes, weights=weights))
            # A buffer hides this much overload in any trial, and no fit can see that.
            hidden, one_frame = buffer_s / trial_s, 1 / (load * trial_s)
            spread = math.hypot(math.sqrt(np.average((nodes - mean) ** 2, weights=weights)), hidden, one_frame, FINEST)
            critical = math.exp(mean)
            limit = _limit(fitted, critical, min_load, max_load)
            estimate = Estimate(elapsed_s, critical * (1 if limit else 1 - hidden * 0.75), critical * spread, limit)
            load = _next_load(bins, curve, max(target, least * (level or 0.25)), min_load, ceiling)
            if curve.slope > CLIFF_SLOPE and not level:
                load = max(min_load, float(f"{0.98 * min(critical, capacity):.2g}") * 0.95)
        yield estimate
        if elapsed_s + trial_s > duration_s:
            return


def _capacity(trial: RunTrial, min_load: float, max_load: float) -> tuple[float, float, float]:
    """Return the rate forwarded under a slight overload, the seconds that the DUT buffers, and the time taken."""
    trials = [trial(max_load, 0.2)]
    load = min(max_load, max(min_load, 1.2 * trials[0].forwarding_pps))
    trials += [trial(load, 0.1), trial(load, 1.0)]
    short, long = (max(1.0, each.forwarding_pps) for each in trials[1:])
    return long, max(0.0, short / long - 1) / (1 / 0.1 - 1), sum(each.actual_s for each in trials)


def _bin_at(bins: list[Bin], load: float) -> Bin:
    """Find or add a load's bin. The least used one makes way, so that a long search takes no more memory."""
    if all(each.load != load for each in bins):
        if len(bins) == MAX_BINS:
            bins.remove(min(bins, key=lambda each: each.trials))
        bins.append(Bin(load))
        bins.sort(key=lambda each: each.load)
    return next(each for each in bins if each.load == load)


def _one_cause(bins: list[Bin], capacity: float) -> list[Bin]:
    """Where frames are lost well below capacity, loss from plain overload is beside the point."""
    edge = 0.997 * capacity
    if not any(each.lost for each in bins if each.load < edge):
        return bins
    return [each for each in bins if each.load < edge or each.lossy < 0.8 * each.trials]


def _near_target(bins: list[Bin], target: float, trial_s: float) -> tuple[list[Bin], float]:
    """Return the bins to fit, and the least loss ratio at which trials still see enough bursts."""
    first = next(index for index, each in enumerate(bins) if each.lost)
    fitted = bins[: first + 1]
    for each in bins[first + 1 :]:
        least = max(target, FEWEST_BURSTS * burst_s(fitted) / trial_s)
        if each.ratio > least * FIT_RANGE:
            break
        fitted.append(each)
    return fitted, max(target, FEWEST_BURSTS * burst_s(fitted) / trial_s)


def _next_load(bins: list[Bin], curve: LossCurve, ratio: float, low: float, high: float) -> float:
    """Aim for a loss ratio, at a load that has been tried if one is near, since repeats show how bursty loss is."""
    nodes, weights = curve.log_loads(ratio, low, high)
    wanted = min(high, max(low, math.exp(np.average(nodes, weights=weights))))
    nearest = min(bins, key=lambda each: abs(math.log(each.load / wanted)))
    return nearest.load if abs(math.log(nearest.load / wanted)) < 0.3 / curve.slope else wanted


def _limit(fitted: list[Bin], critical: float, min_load: float, max_load: float) -> str | None:
    if 2 * sum(each.generator_lost for each in fitted) > sum(each.lost for each in fitted):
        return "generator"
    return "min_load" if critical < min_load * 1.001 else "max_load" if critical > max_load * (1 - FINEST) else None
