"""The next trial for one goal: a short probe while that pays, and otherwise work on the cheapest likely bracket."""

from __future__ import annotations

import math

import numpy as np

from .belief import Belief
from .bounds import Bounds, Tally
from .device_kinds import SOFTNESS, Devices, Integers
from .effort import PROBE_S, effort, missing_s
from .goal import Goal
from .ladder import Ladder
from .trial import Trial

OVERHEAD_S = 0.05
ERROR_COST = 50.0  # A bracket 1% from the threshold is as bad as half a bracket's time.


class Chooser:
    def __init__(self, goal: Goal, ladder: Ladder, stops_at_first_loss: bool, is_last: bool) -> None:
        self._goal, self._ladder, self._stops, self._is_last = goal, ladder, stops_at_first_loss, is_last
        self._belief = Belief(goal, ladder, stops_at_first_loss)
        self.bounds = Bounds(goal, ladder.load(0), ladder.load(ladder.top))
        self._span = int(-math.log1p(-goal.relative_width) / ladder.step)
        self._full_s = goal.final_trial_duration
        self._short_s = [PROBE_S * 3**i for i in range(12) if PROBE_S * 3**i < self._full_s / 3]
        self._bracket_s = max(goal.duration_sum, self._full_s)
        # Where one failure settles a load, a miss costs a whole trial and bounds move with every one.
        self._by_vote = goal.exceed_ratio > 0
        self._probed: set[tuple[int, float]] = set()
        self._inherited: set[int] | None = None  # Rungs that other goals have nearly made lower bounds.
        self._creep = 0  # How often in a row one bound has moved: up if positive, else down.

    def add(self, trial: Trial) -> None:
        lower, upper = self.bounds.lower, self.bounds.upper
        self.bounds.add(trial)
        self._belief.add(trial)
        if self._inherited is not None and (self._by_vote or trial.duration_s >= self._full_s):
            if self.bounds.lower != lower:
                self._creep = max(self._creep, 0) + 1
            if self.bounds.upper != upper:
                self._creep = min(self._creep, 0) - 1

    def choose(self) -> tuple[float, float]:
        ladder, bounds = self._ladder, self.bounds
        floor = -1 if bounds.lower is None else ladder.rung(bounds.lower)
        ceiling = ladder.top + 1 if bounds.upper is None else ladder.rung(bounds.upper)
        tried = {ladder.rung(load): tally for load, tally in bounds.tallies.items()}
        if self._inherited is None:
            self._inherited = {rung for rung, tally in tried.items() if 4 * tally.good_s > self._bracket_s}
        devices, fresh = self._belief.sample(), Tally(self._goal)
        lowers, uppers = self._brackets(devices, [rung for rung in tried if floor <= rung <= ceiling], floor, ceiling)
        below, above = (
            effort(
                devices,
                rungs,
                [tried.get(r, fresh) for r in rungs],
                (rungs < 0) | (rungs > ladder.top),
                rungs is lowers,
                self._stops,
            )
            for rungs in (lowers, uppers)
        )
        success = below.success * above.success
        error = np.minimum(np.abs(lowers[:, None] + 0.5 - devices.threshold) * ladder.step, 0.01)
        best = int(
            (below.seconds + above.seconds + self._bracket_s * (1 - success + ERROR_COST * error)).mean(axis=1).argmin()
        )
        # What the bracket falls short of: a sharp threshold could be found exactly, and would never surprise.
        steepness = np.tanh(self._span * ladder.step / SOFTNESS[devices.kind] * (1 if self._by_vote else 0.3))
        imprecision = ERROR_COST * error[best] * (steepness > 0.999) * (2 if self._by_vote else 0.3)
        regret = (0.25 + 0.75 * steepness - success[best] + imprecision).mean()
        if probe := self._probe(devices, float(regret), max(floor + 1, 0), min(ceiling - 1, ladder.top)):
            return probe
        as_lower = below.risk(best) >= above.risk(best)
        rung = int((lowers if as_lower else uppers)[best])
        duration = self._passing_duration if as_lower else self._failing_duration
        return ladder.load(rung), duration(devices, rung, tried.get(rung, fresh))

    def _brackets(self, devices: Devices, tried: list[int], floor: int, ceiling: int) -> tuple[Integers, Integers]:
        """List the brackets near the middle of the belief. The rungs just off the ladder are bounds for free."""
        span, top = self._span, self._ladder.top
        first, last = np.floor(np.quantile(devices.threshold, (0.3, 0.7) if self._by_vote else (0.42, 0.58))).astype(
            int
        )
        # Whatever the belief says, a bound that keeps creeping must take ever longer strides.
        if (excess := abs(self._creep) - (2 if self._by_vote else 10)) >= 0:
            stride = min(span * 3 ** min(excess + 1, 12), (ceiling - floor) // 2)
            first, last = (
                max(r, floor + stride) if self._creep > 0 else min(r, ceiling - stride) for r in (first, last)
            )
        first, last = (int(np.clip(rung, floor, max(floor, ceiling - span))) for rung in (first - span + 1, last))
        starts = {*np.linspace(first, last, 9).round().astype(int).tolist(), *tried, *(rung - span for rung in tried)}
        starts = {r for r in starts if first <= r <= last or (r in (self._inherited or ()) and floor <= r < ceiling)}
        pairs = {(low, min(low + span, ceiling, top)) for low in starts if low < top}
        pairs |= {
            (low, high) for low in tried for high in tried if first <= low < last + span and 0 < high - low <= span
        }
        if last > top - span and ceiling > top:
            pairs.add((top, top + 1))
        lowers, uppers = np.array(sorted({(-1, 0) if low < 0 else (low, high) for low, high in pairs})).T
        return lowers, uppers

    def _probe(self, devices: Devices, regret: float, lowest: int, highest: int) -> tuple[float, float] | None:
        """Return the most telling short trial, if it should save more time than it takes."""
        saved_s_a_bit = self._bracket_s * regret * (0.15 if self._by_vote else 0.4 if self._stops else 1)
        middle = int(np.clip(np.median(devices.threshold) + 0.25, lowest, highest))
        # A steady device answers the same probe the same way, which the belief would take for more evidence.
        rates = {
            (rung, seconds): devices.information(rung, seconds) / (seconds + OVERHEAD_S)
            for seconds in self._short_s
            for rung in (middle, min(middle + self._span, highest))
            if (rung, seconds) not in self._probed
            and seconds > self._belief.misleading_s
            and rung > self._belief.passed.get(seconds, -1)
        }
        if not rates or saved_s_a_bit * max(rates.values()) <= 1:
            return None
        rung, seconds = max(rates, key=rates.__getitem__)
        self._probed.add((rung, seconds))
        return self._ladder.load(rung), seconds

    def _passing_duration(self, devices: Devices, rung: int, tally: Tally) -> float:
        """Where one failure settles a load and a trial cannot stop at it, try a shorter one first if that pays."""
        saved_s = {self._full_s: 0.2 + OVERHEAD_S}
        for seconds in [] if self._by_vote or self._stops else self._short_s:
            if seconds > max(tally.good_short_s, self._belief.misleading_s):
                saved_s[seconds] = self._full_s * devices.failure_chance(rung, seconds).mean() - seconds
        return max(saved_s, key=saved_s.__getitem__)

    def _failing_duration(self, devices: Devices, rung: int, tally: Tally) -> float:
        """Return the shortest trial that would complete an upper bound, if it is likely enough to fail."""
        if self._by_vote and not self._is_last:  # The next goal may want this load as its lower bound.
            return self._full_s
        exceed = self._goal.exceed_ratio
        offset_s = max(0.0, tally.good_short_s * exceed / (1 - exceed) - tally.bad_short_s)
        needed_s = max(missing_s(tally)[1] + offset_s + 0.01, tally.good_short_s)
        for seconds in (round(max(needed_s, seconds), 3) for seconds in self._short_s):
            if devices.failure_chance(rung, seconds).mean() > max(seconds / self._full_s, 0.3):
                return seconds
        return self._full_s
