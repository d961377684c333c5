"""Our search and its peers, behind one signature: (device, goals, ...) -> throughput by goal."""

import math
from dataclasses import replace

import MLRsearch
from ansible_collections.dataplane.bench.plugins.module_utils.search.bounds import Bounds, Tally
from ansible_collections.dataplane.bench.plugins.module_utils.search.mlrsearch import mlrsearch
from ansible_collections.dataplane.bench.plugins.module_utils.search.trial import Trial

TIMEOUT_S = 1200


def trials_on(device, log=None):
    def trial(load, duration_s, max_lost=None):
        stop = None if max_lost is None else lambda _s, _offered, lost: lost > max_lost
        offered, forwarded = device.trial(load, duration_s, stop)
        early = device.last_duration_s < duration_s
        result = Trial(load, duration_s, device.last_duration_s, offered, forwarded, stopped_early=early)
        if log is not None:
            log.append(result)
        return result

    return trial


def ours(trial, goals, min_load, max_load, stops_early=True, hints=None):
    goals = [replace(goal, expected_pps=(hints or {}).get(goal.name)) for goal in goals]
    return mlrsearch(trial, goals, min_load, max_load, TIMEOUT_S, stops_early)


def peer(trial, goals, min_load, max_load):
    """Run PyPI's mlrsearch as CSIT sets it up, but with duration sums in seconds of traffic."""

    class Measurer(MLRsearch.AbstractMeasurer):
        def measure(self, intended_duration, intended_load):
            result = trial(intended_load, intended_duration)
            counts = {"offered_count": result.offered + result.unsent, "forwarding_count": result.forwarded}
            return MLRsearch.MeasurementResult(intended_duration, intended_load, **counts)

    keys = ("loss_ratio", "exceed_ratio", "relative_width", "final_trial_duration", "duration_sum")
    theirs = [MLRsearch.SearchGoal(**{key: getattr(goal, key) for key in keys}) for goal in goals]
    config = MLRsearch.Config()
    config.goals, config.max_load, config.min_load = theirs, max_load, min_load
    config.search_duration_max, config.warmup_duration = 1e6, 0.0
    results = MLRsearch.MultipleLossRatioSearch(config).search(Measurer(), debug=lambda _: None)
    return {
        goal.name: float(results[their].conditional_throughput or min_load)
        for goal, their in zip(goals, theirs, strict=True)
    }


def binary(trial, goals, min_load, max_load):
    """Bisect for each goal in turn, classifying every load in full."""
    found = {}
    for goal in goals:
        bounds, load = Bounds(goal, min_load, max_load), max_load
        while not bounds.is_done:
            tally = Tally(goal)
            while not (tally.is_lower or tally.is_upper):
                tally.add(result := trial(load, goal.final_trial_duration))
                bounds.add(result)
            low = bounds.lower or min_load
            load = (
                min_load
                if not bounds.lower and bounds.is_narrow(low, bounds.upper)
                else (low + (bounds.upper or low)) / 2
            )
        found[goal.name] = bounds.result().throughput_pps or min_load
    return found


def truth(device, goal):
    """Return the load at which half of all full trials pass, and the throughput there."""
    device.clock_s = 1000.0
    trial, noisy = (
        trials_on(device),
        device.knee_pps or device.stalls_per_s or device.jitter or type(device).__name__ != "Device",
    )

    def median_loss(load):
        losses = sorted(trial(load, goal.final_trial_duration).loss_ratio for _ in range(301 if noisy else 1))
        return losses[len(losses) // 2]

    low, high = device.min_load_pps, device.max_load_pps
    if median_loss(high) <= goal.loss_ratio:
        low = high
    while high / low > 1.00002:
        middle = math.sqrt(low * high)
        low, high = (middle, high) if median_loss(middle) <= goal.loss_ratio else (low, middle)
    return low, low * (1 - min(goal.loss_ratio, median_loss(low)))


def oracle_s(device, goals, loads, overhead_s):
    """Return the time for valid bounds, if the loads are known and every trial comes out as hoped."""
    goal = goals[0]
    passes = math.ceil(goal.duration_sum * (1 - goal.exceed_ratio) / goal.final_trial_duration)
    lower_s = passes * (goal.final_trial_duration + overhead_s)
    upper_s = lower_s if goal.exceed_ratio else overhead_s
    total_s, last = 0.0, 0.0
    for load in sorted(loads):
        apart = math.log(load / last) / -math.log1p(-goal.relative_width) if last else math.inf
        if apart < 0.9:
            continue  # One pair of bounds serves both goals.
        shared = goal.exceed_ratio and apart < 2  # The last upper bound is this goal's lower one.
        total_s += (0 if shared else lower_s) + (upper_s if load < device.max_load_pps else 0)
        last = load
    if goal.exceed_ratio and last < device.max_load_pps:  # Trials at the highest bound can stop early.
        loss = trials_on(device)(max(loads) / (1 - goal.relative_width), 1).loss_ratio
        total_s -= passes * goal.final_trial_duration * max(0, 1 - goals[-1].loss_ratio / max(loss, 1e-9))
    return total_s
