"""The choice of the next trial for one goal, by the testbed time that it is expected to save."""

from __future__ import annotations

import math

import numpy as np

from .belief import RANDOM_IN_TIME, SOFTNESS, TUNE, Belief, Floats, Ladder, Rungs, Sample, failure_chance
from .bounds import Bounds, Tally
from .goal import Goal
from .trial import Trial

PROBE_S = 0.1
OVERHEAD_S = 0.05


class Chooser:
    def __init__(self, goal: Goal, ladder: Ladder, stops_at_first_loss: bool) -> None:
        self._goal, self._ladder, self._stops = goal, ladder, stops_at_first_loss
        self._belief = Belief(goal, ladder, stops_at_first_loss)
        self.bounds = Bounds(goal, ladder.load(0), ladder.load(ladder.top))
        self._span = int(-math.log1p(-goal.relative_width) / ladder.step)
        full_s = goal.final_trial_duration
        self._durations = [PROBE_S * 3**i for i in range(12) if PROBE_S * 3**i < full_s / 3] + [full_s]
        self._probed: set[tuple[int, float]] = set()
        self._creep = 0  # How often in a row one bound has moved: up if positive, else down.
        self._pair_s = max(goal.duration_sum, full_s)

    def add(self, trial: Trial) -> None:
        before = self.bounds.lower, self.bounds.upper
        self.bounds.add(trial)
        self._belief.add(trial)
        if trial.duration_s >= self._goal.final_trial_duration or self._goal.exceed_ratio:
            if self.bounds.lower != before[0]:
                self._creep = max(self._creep, 0) + 1
            if self.bounds.upper != before[1]:
                self._creep = min(self._creep, 0) - 1

    def choose(self) -> tuple[float, float]:
        ladder, bounds = self._ladder, self.bounds
        floor = -1 if bounds.lower is None else ladder.rung(bounds.lower)
        ceiling = ladder.top + 1 if bounds.upper is None else ladder.rung(bounds.upper)
        tallies = {ladder.rung(load): tally for load, tally in bounds.tallies.items()}
        devices = self._belief.sample()
        lowers, uppers = self._pairs(devices, [r for r in tallies if floor <= r <= ceiling], floor, ceiling)
        lower_s, lower_ok = self._effort(devices, lowers, tallies, True)
        upper_s, upper_ok = self._effort(devices, uppers, tallies, False)
        error = np.minimum(np.abs(lowers[:, None] + 0.5 - devices.threshold) * ladder.step, 0.01)
        cost = lower_s + upper_s + self._pair_s * (TUNE["restart"] * (1 - lower_ok * upper_ok) + TUNE["err"] * error)
        best = int(cost.mean(axis=1).argmin())

        # What knowing the device would be worth: its own best bracket would succeed this often.
        own = 0.25 + 0.75 * np.tanh(
            self._span * ladder.step / SOFTNESS[devices.model] * (1 if self._goal.exceed_ratio else TUNE["e0"])
        )
        regret_s = self._pair_s * (own - lower_ok[best] * upper_ok[best]).mean()
        middle = int(np.clip(np.median(devices.threshold) + 0.25, max(floor + 1, 0), min(ceiling - 1, ladder.top)))
        probes = [
            (rung, seconds)
            for seconds in self._durations[:-1]
            for rung in {middle, min(middle + self._span, ceiling - 1, ladder.top)}
        ]
        probes = [probe for probe in probes if probe not in self._probed and probe[1] > self._belief.trusted_above_s]
        probes = [
            (rung, seconds) for rung, seconds in probes if rung > self._belief.passed.get(seconds, -9) + TUNE["gap"]
        ]
        gains = [self._information(devices, rung, seconds) / (seconds + OVERHEAD_S) for rung, seconds in probes]
        if probes and TUNE["worth" if self._goal.exceed_ratio else "w0"] * regret_s * max(gains) > 1:
            rung, seconds = probes[int(np.argmax(gains))]
            self._probed.add((rung, seconds))
            return ladder.load(rung), seconds

        def risk(seconds: Floats, chance: Floats) -> float:
            return float((1 - chance[best].mean()) / seconds[best].mean()) if seconds[best].any() else -1.0

        if risk(lower_s, lower_ok) >= risk(upper_s, upper_ok):
            return ladder.load(int(lowers[best])), self._passing_duration(devices, int(lowers[best]), tallies)
        upper = int(uppers[best])
        return ladder.load(upper), self._failing_duration(devices, upper, tallies.get(upper, Tally(self._goal)))

    def _pairs(self, devices: Sample, tried: list[int], floor: int, ceiling: int) -> tuple[Rungs, Rungs]:
        """List the brackets worth considering. The rungs just off the ladder are bounds for free."""
        span, top = self._span, self._ladder.top
        q = TUNE["q" if self._goal.exceed_ratio else "q0"]
        first, last = np.floor(np.quantile(devices.threshold, [0.5 - q, 0.5 + q])).astype(int)
        # Stay near the middle of the belief, even where finishing elsewhere would be quicker.
        # Whatever the belief says, a bound that keeps creeping must take ever longer strides.
        excess = abs(self._creep) - int(TUNE["pat" if self._goal.exceed_ratio else "pat0"])
        stride = min(span * 3 ** min(excess + 1, 12), (ceiling - floor) // 2) if excess >= 0 else 0
        if stride and self._creep > 0:
            first, last = max(first, floor + stride), max(last, floor + stride)
        elif stride:
            first, last = min(first, ceiling - stride), min(last, ceiling - stride)
        first, last = (int(np.clip(rung, floor, max(floor, ceiling - span))) for rung in (first - span + 1, last))
        starts = {*np.linspace(first, last, 9).round().astype(int).tolist(), *tried, *(rung - span for rung in tried)}
        starts = {start for start in starts if first <= start <= last}
        pairs = {(low, min(low + span, ceiling, top)) for low in starts if low < top}
        pairs |= {
            (low, high) for low in tried for high in tried if first <= low < last + span and 0 < high - low <= span
        }
        if last >= top - span + 1 and ceiling > top:
            pairs.add((top, top + 1))
        lowers, uppers = np.array(sorted({(-1, 0) if low < 0 else (low, high) for low, high in pairs})).T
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
        expected = devices.hazard(rungs, full_s)
        fails = failure_chance(expected)
        trials = np.minimum(passes / (1 - fails), failures / fails)
        margin = ((passes + failures - 1) * fails - failures + 0.5) / np.sqrt(
            (passes + failures - 1) * fails * (1 - fails)
        )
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
        fails = failure_chance(devices.hazard(np.array([rung]), seconds))[0]
        return float(_entropy(fails.mean(keepdims=True))[0] - _entropy(fails).mean())

    def _passing_duration(self, devices: Sample, rung: int, tallies: dict[int, Tally]) -> float:
        """Where one failure settles a load and a trial cannot stop at it, try a shorter one first if that pays."""
        full_s = self._goal.final_trial_duration
        if self._goal.exceed_ratio or self._stops:
            return full_s
        tried_s = tallies[rung].good_short_s if rung in tallies else 0.0
        saved_s = {
            seconds: TUNE["screen"] * full_s * failure_chance(devices.hazard(np.array([rung]), seconds)).mean()
            - seconds
            - OVERHEAD_S
            for seconds in self._durations[:-1]
            if seconds > max(tried_s, self._belief.trusted_above_s)
        }
        return max({**saved_s, full_s: 0.2}.items(), key=lambda item: item[1])[0]

    def _failing_duration(self, devices: Sample, rung: int, tally: Tally) -> float:
        """Return the shortest trial that would complete an upper bound, if it is likely enough to fail."""
        full_s = self._goal.final_trial_duration
        offset_s = max(
            0.0, tally.good_short_s * self._goal.exceed_ratio / (1 - self._goal.exceed_ratio) - tally.bad_short_s
        )
        needed_s = max(self._missing_s(tally)[1] + offset_s + 0.01, tally.good_short_s)
        for seconds in sorted(min(full_s, max(needed_s, seconds)) for seconds in self._durations):
            length = seconds / full_s
            if failure_chance(devices.hazard(np.array([rung]), seconds)).mean() > max(length, 0.3):
                return round(seconds, 3) if seconds < full_s else full_s
        return full_s


def _entropy(chance: Floats) -> Floats:
    return -chance * np.log2(chance) - (1 - chance) * np.log2(1 - chance)
