"""Multiple loss ratio search, as draft-ietf-bmwg-mlrsearch specifies it."""

from __future__ import annotations

from collections.abc import Sequence

from .bounds import GoalResult
from .chooser import Chooser
from .goal import Goal
from .ladder import Ladder
from .trial import RunTrial

SETTLING_S = 0.5


def mlrsearch(
    trial: RunTrial, goals: Sequence[Goal], min_load: float, max_load: float, timeout_s: float, stops_early: bool
) -> dict[str, GoalResult]:
    """Search for every goal. Each trial counts for all of them; the timeout is in seconds of trials."""
    ladder = Ladder(min_load, max_load, min(goal.relative_width for goal in goals))
    tolerance = max(goal.loss_ratio for goal in goals)
    ordered = sorted(goals, key=_strictness)
    choosers = [Chooser(goal, ladder, stops_early and not tolerance, goal is ordered[-1]) for goal in ordered]
    warming_up = not all(goal.exceed_ratio for goal in goals)
    best_pps = 0.0
    while active := next((chooser for chooser in choosers if not chooser.bounds.is_done), None):
        load, duration_s = (max_load, SETTLING_S) if warming_up else active.choose()
        if duration_s > timeout_s:
            break
        # Past this many, the whole trial would have failed every goal.
        max_lost = int(tolerance * (load * duration_s + 1)) if stops_early and not warming_up else None
        result = trial(load, duration_s, max_lost)
        timeout_s -= result.actual_s
        # Where one failure is final, stay at the maximum load for as long as the DUT is getting faster.
        warming_up = warming_up and result.lost > 0 and result.forwarding_pps > best_pps * (1 + ladder.step)
        best_pps = result.forwarding_pps
        for chooser in choosers:
            chooser.add(result)
    results = {chooser.bounds.goal.name: chooser.bounds.result() for chooser in choosers}
    return {goal.name: results[goal.name] for goal in goals}


def _strictness(goal: Goal) -> tuple[float, float]:
    """Long trials count for the goals that want short ones, and a strict goal's upper bound suits the next."""
    return -goal.final_trial_duration, goal.loss_ratio
