"""Whether a soak's estimate explains its trials. The fit takes the DUT to be the same from the first to the last."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from ..search.plrsearch import Estimate
from ..search.trial import Trial
from ..values import rate_text
from .failure import Fault, Kind, MeasurementError, Moment
from .meter import Meter

Timed = tuple[Moment, Trial]

DEVIATIONS = 3
HEAVY_LOSS, HEAVY_OVER_TARGET = 1e-3, 100  # A trial that loses more than both is no part of a curve's tail.
UNEXPLAINED_S = 2.0  # Of traffic lost. A host's stalls are shorter, and the fit allows for them.
CLEAN_TRIALS = 10
FALL = 0.97
REPLAYS = 6
MOST_RECOVERIES = 2  # With more, the DUT has varied all along, and the estimate allows for that.
SETTLED, UNSETTLED = 0.02, 0.1  # Deviations, as shares of the estimate.
SETTLED_TRIALS, SETTLED_AFTER_S = 60, 600.0


def check_fit(meter: Meter, estimates: Sequence[Estimate], target: float) -> None:
    starts = itertools.accumulate((trial.actual_s for trial in meter.trials), initial=0.0)
    timed = [(Moment(number, at_s), trial) for number, (at_s, trial) in enumerate(zip(starts, meter.trials), 1)]
    heavy_ratio = max(HEAVY_LOSS, HEAVY_OVER_TARGET * target)
    fault = (
        _unexplained_loss(meter, timed, estimates[-1], heavy_ratio)
        or _fall(meter, timed, heavy_ratio)
        or _divergence(timed, estimates)
    )
    if fault:
        raise MeasurementError(fault)


def _is_clean(trial: Trial, heavy_ratio: float) -> bool:
    return trial.loss_ratio <= heavy_ratio / 10


def _divergence(timed: Sequence[Timed], estimates: Sequence[Estimate]) -> Fault | None:
    """Find an estimate that had long been settled, and that later trials threw far off."""
    final = estimates[-1]
    settled = [each for each in estimates if each.stdev_pps < SETTLED * each.critical_load_pps and not each.limit]
    if len(settled) < SETTLED_TRIALS or final.stdev_pps < UNSETTLED * final.critical_load_pps:
        return None
    last = settled[-1]
    if last.elapsed_s < SETTLED_AFTER_S or final.critical_load_pps > (1 - UNSETTLED) * last.critical_load_pps:
        return None
    since = timed[len(timed) - len(estimates) + estimates.index(last) + 1][0]
    text = (
        f"the soak's fit does not explain its trials: it had settled on {rate_text(last.critical_load_pps)} until"
        f" {since}, and ends at {rate_text(final.critical_load_pps)} ± {rate_text(final.stdev_pps)}"
    )
    return Fault(Kind.UNEXPLAINED_SOAK, text, moment=since)


def _fall(meter: Meter, timed: Sequence[Timed], heavy_ratio: float) -> Fault | None:
    """Find a load that the DUT carried time and again, and now cannot carry."""
    clean = sorted((pair for pair in timed if _is_clean(pair[1], heavy_ratio)), key=lambda pair: -pair[1].load_pps)
    if len(clean) < CLEAN_TRIALS:
        return None
    carried = clean[CLEAN_TRIALS - 1][1]
    numbers = [moment.trial for moment, trial in clean if trial.load_pps >= carried.load_pps]
    fallen = [
        moment
        for moment, trial in timed[min(numbers) :]
        if trial.load_pps <= carried.load_pps / FALL and trial.dut_loss_ratio > max(heavy_ratio, 1 - FALL)
    ]
    since = next((moment for moment in fallen if moment.trial > max(numbers)), None)
    if not since or _recoveries(timed, heavy_ratio) > MOST_RECOVERIES:
        return None
    for _ in range(REPLAYS):
        replay = meter.other("replay", carried.load_pps, carried.duration_s)
        if replay.dut_loss_ratio <= max(heavy_ratio, 1 - FALL):
            return None
    text = (
        f"the soak's fit does not explain its trials: the DUT carried {rate_text(carried.load_pps)}"
        f" until {since}, and now loses {replay.dut_loss_ratio:.1%} of it"
    )
    return Fault(Kind.UNEXPLAINED_SOAK, text, moment=since)


def _unexplained_loss(meter: Meter, timed: Sequence[Timed], estimate: Estimate, heavy_ratio: float) -> Fault | None:
    """Find heavy loss at loads where the estimate, or the DUT's own earlier trials, say that there is next to none."""
    safe_pps = estimate.critical_load_pps - DEVIATIONS * estimate.stdev_pps
    clean_loads: list[float] = []  # The highest so far, in descending order.
    unexplained = []
    for moment, trial in timed:
        was_clean = len(clean_loads) == CLEAN_TRIALS and trial.load_pps <= clean_loads[-1]
        if trial.dut_loss_ratio > heavy_ratio and (was_clean or trial.load_pps < safe_pps):
            unexplained.append((moment, trial))
        elif _is_clean(trial, heavy_ratio):
            clean_loads = sorted([*clean_loads, trial.load_pps], reverse=True)[:CLEAN_TRIALS]
    if _recoveries(timed, heavy_ratio) > MOST_RECOVERIES:
        unexplained = [pair for pair in unexplained if pair[1].load_pps < safe_pps]
    episodes = _episodes(unexplained)
    worst = max(episodes, key=_lost_s, default=[])
    if _lost_s(worst) < max(UNEXPLAINED_S, 2 * meter.pacing.late_wait_s):
        return None
    most = max(trial.dut_loss_ratio for _, trial in worst)
    since, first = next(pair for pair in worst if pair[1].dut_loss_ratio > most / 4)
    text = (
        f"the soak's fit does not explain its trials: in {since}, the DUT lost {first.dut_loss_ratio:.1%}"
        f" of {rate_text(first.load_pps)}, a load that it carries at other times"
    )
    return Fault(Kind.UNEXPLAINED_SOAK, text, moment=since)


def _recoveries(timed: Sequence[Timed], heavy_ratio: float) -> int:
    """Count how often the DUT fell well short of a load, and later carried one as high."""
    count, fallen_pps = 0, None
    for _, trial in timed:
        if trial.dut_loss_ratio > max(heavy_ratio, 1 - FALL):
            fallen_pps = min(trial.load_pps, fallen_pps or trial.load_pps)
        elif fallen_pps and trial.load_pps >= FALL * fallen_pps and _is_clean(trial, heavy_ratio):
            count, fallen_pps = count + 1, None
    return count


def _episodes(timed: Sequence[Timed]) -> list[list[Timed]]:
    """Group trials that are near one another. Those between them tried other loads."""
    episodes: list[list[Timed]] = []
    for moment, trial in timed:
        if not episodes or moment.trial - episodes[-1][-1][0].trial > CLEAN_TRIALS:
            episodes.append([])
        episodes[-1].append((moment, trial))
    return episodes


def _lost_s(timed: Sequence[Timed]) -> float:
    return sum(trial.dut_loss_ratio * trial.actual_s for _, trial in timed)
