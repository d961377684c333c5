"""The choice of the next trial for one goal, by the testbed time that it is expected to save."""

from __future__ import annotations

import math

import numpy as np

from .belief import RANDOM_IN_TIME, Belief, Floats, Ladder, Rungs, Sample, failure_chance
from .bounds import Bounds, Tally
from .goal import Goal
from .trial import Trial

PROBE_S = 0.1
OVERHEAD_S = 0.05
TUNE = dict(restart=1.0, err=10.0, worth=0.5, cap=0.3)


class Chooser:
    def __init__(self, goal: Goal, ladder: Ladder, stops_at_first_loss: bool) -> None:
        self._goal, self._ladder, self._stops = goal, ladder, stops_at_first_loss
        self._belief = Belief(goal, ladder)
        self.bounds = Bounds(goal, ladder.load(0), ladder.load(ladder.top))
        self._span = int(-math.log1p(-goal.relative_width) / ladder.step)
        full_s = goal.final_trial_duration
        self._durations = [PROBE_S * 3**i for i in range(12) if PROBE_S * 3**i < full_s / 2] + [full_s]
        self._pair_s = max(goal.duration_sum, full_s)

    def add(self, trial: Trial) -> None:
        self.bounds.add(trial)
        self._belief.add(trial)

    def choose(self) -> tuple[float, float]:
        ladder, bounds = self._ladder, self.bounds
        floor = -1 if bounds.lower is None else ladder.rung(bounds.lower)
        ceiling = ladder.top + 1 if bounds.upper is None else ladder.rung(bounds.upper)
        tallies = {ladder.rung(load): tally for load, tally in bounds.tallies.items()}
        devices = self._belief.sample(floor, ceiling)
        lowers, uppers = self._pairs(devices, [r for r in tallies if floor <= r <= ceiling], floor, ceiling)
        lower_s, lower_ok = self._effort(devices, lowers, tallies, True)
        upper_s, upper_ok = self._effort(devices, uppers, tallies, False)
        error = np.abs((lowers + uppers)[:, None] / 2 - devices.threshold) * ladder.step
        penalty = TUNE["restart"] * (1 - lower_ok * upper_ok) + TUNE["err"] * np.minimum(error, TUNE["cap"])
        cost = lower_s + upper_s + self._pair_s * penalty
        best = int(cost.mean(axis=1).argmin())

        regret_s = cost[best].mean() - cost.min(axis=0).mean()
        middle = int(np.clip(np.median(devices.threshold) + 0.25, max(floor + 1, 0), min(ceiling - 1, ladder.top)))
        gains = [self._information(devices, middle, seconds) / (seconds + OVERHEAD_S) for seconds in self._durations]
        if TUNE["worth"] * regret_s * max(gains) > 1:
            return ladder.load(middle), self._durations[int(np.argmax(gains))]

        def risk(seconds: Floats, chance: Floats) -> float:
            return float((1 - chance[best].mean()) / seconds[best].mean()) if seconds[best].any() else -1.0

        if risk(lower_s, lower_ok) >= risk(upper_s, upper_ok):
            return ladder.load(int(lowers[best])), self._goal.final_trial_duration
        upper = int(uppers[best])
        return ladder.load(upper), self._failing_duration(devices, upper, tallies.get(upper, Tally(self._goal)))

    def _pairs(self, devices: Sample, tried: list[int], floor: int, ceiling: int) -> tuple[Rungs, Rungs]:
        """List the brackets worth considering. The rungs just off the ladder are bounds for free."""
        span = self._span
        likely = np.floor(devices.threshold[3::6]).astype(int)
        starts = {*tried, *(rung - span for rung in tried), *(likely - span // 2), *likely}
        pairs = {(low, min(low + span, ceiling)) for low in (max(start, floor) for start in starts)}
        pairs |= {(low, high) for low in tried for high in tried if 0 < high - low <= span}
        top = self._ladder.top
        valid = {(top, high) if high > top else (low, 0) if low < 0 else (low, high) for low, high in pairs if low < high}
        valid |= {(low, top) for low, high in pairs if 0 <= low < top < high}
        lowers, uppers = np.array(sorted(valid)).T
        return lowers, uppers

    def _missing_s(self, tally: Tally) -> tuple[float, float]:
        """Return the seconds of passes that would make this load a lower bound, and of failures an upper one."""
        exceed, total = self._goal.exceed_ratio, self._goal.duration_sum
        to_lower = max((1 - exceed) * total, tally.excess_s * (1 - exceed) / max(exceed, 1e-9)) - tally.good_s
        to_upper = max(exceed * total, tally.good_s * exceed / (1 - exceed)) - tally.excess_s
        return max(to_lower, 1e-6), max(to_upper, 0.0) + 1e-6

    def _effort(self, devices: Sample, rungs: Rungs, tallies: dict[int, Tally], lower: bool) -> tuple[Floats, Floats]:
        """Return the seconds to spend on making each rung that bound on each device, and the chance of success."""
        full_s = self._goal.final_trial_duration
        at = [tallies.get(rung) or Tally(self._goal) for rung in rungs.tolist()]
        passes, failures = np.ceil(np.array([self._missing_s(tally) for tally in at]).T[:, :, None] / full_s)
        expected = devices.hazard(rungs)
        fails = failure_chance(expected, 1.0)
        trials = np.minimum(passes / (1 - fails), failures / fails)
        margin = ((passes + failures - 1) * fails - failures + 0.5) / np.sqrt((passes + failures - 1) * fails * (1 - fails))
        becomes_upper = np.where(passes + failures == 2, fails, 0.5 + 0.5 * np.tanh(0.85 * margin))
        seconds = trials * full_s
        if self._goal.exceed_ratio == 0 and (self._stops or not lower):
            steady = 1 - fails * (1 - PROBE_S / full_s)
            seconds *= np.where(RANDOM_IN_TIME[devices.model], np.minimum(1, fails / expected), steady)
        known = np.array([tally.is_lower if lower else tally.is_upper for tally in at])
        known |= (rungs < 0) | (rungs > self._ladder.top)
        chance = 1 - becomes_upper if lower else becomes_upper
        return np.where(known[:, None], 0.0, seconds), np.where(known[:, None], 1.0, chance)

    def _information(self, devices: Sample, rung: int, seconds: float) -> float:
        """Return the bits that one trial would tell about the device."""
        length = seconds / self._goal.final_trial_duration
        fails = failure_chance(devices.hazard(np.array([rung]), length), length)[0]
        return float(_entropy(fails.mean(keepdims=True))[0] - _entropy(fails).mean())

    def _failing_duration(self, devices: Sample, rung: int, tally: Tally) -> float:
        """Return the shortest trial that would complete an upper bound, if it is likely enough to fail."""
        full_s = self._goal.final_trial_duration
        offset_s = max(0.0, tally.good_short_s * self._goal.exceed_ratio / (1 - self._goal.exceed_ratio) - tally.bad_short_s)
        needed_s = self._missing_s(tally)[1] + offset_s + 0.01
        for seconds in sorted(min(full_s, max(needed_s, seconds)) for seconds in self._durations):
            length = seconds / full_s
            if failure_chance(devices.hazard(np.array([rung]), length), length).mean() > max(length, 0.3):
                return round(seconds, 3) if seconds < full_s else full_s
        return full_s


def _entropy(chance: Floats) -> Floats:
    return -chance * np.log2(chance) - (1 - chance) * np.log2(1 - chance)
