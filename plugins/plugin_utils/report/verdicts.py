"""One figure beside its baseline, and what the data allow to be said of the change."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..results.figures import Figure, Measured, better_sign
from ..results.status import has_figures
from .noise import Uncertainty, chance, change_percent, shown_positive, significance, uncertainty

BROKEN = "newly failing"
MISSING = "missing"
REGRESSION = "regression"
OTHER_GOALS = "not compared: goals differ"
CANNOT_TELL = "cannot tell"
STILL_FAILING = "still failing"
UNKNOWN = "noise unknown"
PROGRESSION = "progression"
SAME = "within noise"
AT_MAX_LOAD = "both at the maximum load"
NO_BASELINE = "no baseline"
# Worst first.
VERDICTS = (
    *(BROKEN, MISSING, REGRESSION, OTHER_GOALS, CANNOT_TELL, STILL_FAILING),
    *(UNKNOWN, PROGRESSION, SAME, AT_MAX_LOAD, NO_BASELINE),
)
USUAL_THRESHOLD_PERCENT = 5.0  # Without a gate, "within noise" means that a drop past this is ruled out.


@dataclass
class Change:
    test: Measured  # If the test is missing, the baseline's.
    baseline: Measured | None = None
    old: Figure | None = None
    new: Figure | None = None
    verdict: str = ""
    percent: float | None = None
    percent_stdev: float | None = None
    goals_differ: str = ""
    doubt: str = ""  # Why a drop past the threshold is not ruled out. Empty if it is.

    @property
    def figure(self) -> Figure | None:
        return self.new or self.old

    @property
    def headline(self) -> bool:
        return not self.figure or self.figure.headline

    @property
    def gain(self) -> float:
        """Return the change in percent, positive if it is for the better."""
        return (self.percent or 0) * (better_sign(self.figure.unit) if self.figure else 1)


def judge(changes: Sequence[Change], threshold_percent: float, across_goals: bool) -> None:
    """Give a verdict to each change that has none yet."""
    chances: dict[bool, list[tuple[Change, float]]] = {True: [], False: []}
    for change in changes:
        if not change.verdict:
            by_chance = _judge_alone(change, threshold_percent, across_goals)
            if by_chance is not None:
                chances[change.headline].append((change, by_chance))
    for family in chances.values():  # Latency is noisy, and must not make throughput harder to judge.
        limit = significance([by_chance for _, by_chance in family])
        for change, by_chance in family:
            if by_chance > limit:
                change.verdict = CANNOT_TELL if change.doubt else SAME


def _judge_alone(change: Change, threshold_percent: float, across_goals: bool) -> float | None:
    """Set the verdict. Return the chance that noise alone made the change, if the verdict rests on it."""
    old, new, baseline = change.old, change.new, change.baseline
    if not baseline or not old or not new or not old.values:
        change.verdict = NO_BASELINE
        return None
    if change.goals_differ and not (across_goals and old.unit == new.unit):
        change.verdict = OTHER_GOALS
        return None
    if not new.values or (new.mean is None and old.mean is not None):
        change.verdict = BROKEN
        return None
    if lacking := change.test.repeats_lacking(new):
        change.verdict, change.doubt = CANNOT_TELL, f"it has no value in {lacking} of the repeats"
        return None
    if old.mean is None or new.mean is None:
        # Some repeats had no throughput. They are judged as failures, and must not excuse a drop in the others.
        old, new = (replace(side, limits=side.limits - {"min_load"}) for side in (old, new))
        change.doubt = _doubt(baseline, old, change.test, new, threshold_percent)
        change.verdict = CANNOT_TELL if change.doubt else NO_BASELINE
        return None

    old_load, new_load = _max_load(baseline, old), _max_load(change.test, new)
    if _always_at_max_load(baseline, old) and _always_at_max_load(change.test, new) and new_load >= old_load:
        change.verdict = AT_MAX_LOAD
        return None
    # The maximum load is all that was asked of the DUT. It hides a change only if the other side was asked for more.
    old_is_a_bound = old.at_least and (old.limits != {"max_load"} or old_load < new_load)
    new_is_a_bound = new.at_least and (new.limits != {"max_load"} or new_load < old_load)
    if old.mean and not (old_is_a_bound and new_is_a_bound):  # Two lower bounds say nothing of the change.
        change.percent, spread = change_percent(old.mean, old.stdev or 0, new.mean, new.stdev or 0)
        change.percent_stdev = None if old.stdev is None and new.stdev is None else spread
    if old_is_a_bound:
        change.doubt = "the baseline is only a lower bound"
    elif doubt := _doubt(baseline, old, change.test, new, threshold_percent):
        change.doubt = "the new figure is only a lower bound" if new_is_a_bound else doubt

    worse = (new.mean - old.mean) * better_sign(new.unit) < 0
    lower_is_a_bound = new_is_a_bound if worse else old_is_a_bound  # It may then in truth be the higher.
    by_chance = chance(old, new)
    if by_chance is None or lower_is_a_bound:
        if change.doubt:
            change.verdict = CANNOT_TELL
        else:
            change.verdict = UNKNOWN if by_chance is None else SAME
        return None
    change.verdict = REGRESSION if worse else PROGRESSION
    return by_chance


def _max_load(test: Measured, figure: Figure) -> float:
    """A result that was imported does not hold it."""
    return min(result.get("max_load_pps", figure.mean or 0) for result in test.results if has_figures(result))


def _always_at_max_load(test: Measured, figure: Figure) -> bool:
    metrics = [metric for result in test.results for metric in result["metrics"] if metric["name"] == figure.name]
    return {metric["limit"] for metric in metrics} == {"max_load"}


def _doubt(baseline: Measured, old: Figure, test: Measured, new: Figure, threshold_percent: float) -> str:
    """Say why the data do not rule out a drop past the threshold. Return nothing if they do."""
    old_noise, new_noise = uncertainty(baseline, old, like=new), uncertainty(test, new, like=old)
    if not old_noise or not new_noise:
        return "one trial does not show the noise; set benchmark_repeat to 5"

    better = better_sign(new.unit)
    worst_ratio = 1 - better * threshold_percent / 100
    margin = better * ((new.mean or 0) - worst_ratio * (old.mean or 0))
    if shown_positive(margin, [Uncertainty(worst_ratio * old_noise.error, old_noise.freedom), new_noise]):
        return ""
    return f"a drop past {threshold_percent:g}% is not ruled out; raise benchmark_repeat"
