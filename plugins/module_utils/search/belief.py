"""Where a goal's threshold probably lies. This only steers the search; it never decides a bound."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .goal import Goal
from .trial import Trial

Floats = NDArray[np.float64]
Rungs = NDArray[np.int64]

# A model is how soft the threshold is, relative to the load, and whether loss comes at
# random moments, so that a longer trial fails more often.
SOFTNESS = np.array([1e-4, 1e-3, 3e-3, 1e-2, 3e-2, 5e-4, 1.5e-3, 5e-3, 2e-2, 0.08, 0.25, 0.7])
RANDOM_IN_TIME = np.array([0.0] * 5 + [1.0] * 7)
MODEL_PRIOR = np.array([6.0, 1, 1, 1, 0.5, 1, 1, 1, 0.5, 0.5, 0.5, 0.5])
SURPRISE = 0.004  # Any trial may come out either way.
SHORT_PASS = 0.1  # A buffer may carry a short trial through any overload.
SAMPLES = 96


class Ladder:
    """The loads that a search may use: equal ratios, several to a goal's width."""

    def __init__(self, min_load: float, max_load: float, width: float) -> None:
        span = math.log(max_load / min_load)
        self.step = -math.log1p(-width) * (1 - 1e-9) / (4 if span < 4000 * width else 1)
        self.top = math.ceil(span / self.step)
        self._min_load, self._max_load = min_load, max_load

    def load(self, rung: int) -> float:
        return max(self._min_load, self._max_load * math.exp((rung - self.top) * self.step))

    def rung(self, load: float) -> int:
        return 0 if load <= self._min_load else self.top + round(math.log(load / self._max_load) / self.step)


def hazard(distance: Floats, model: Rungs, length: float) -> Floats:
    """Return the failures to expect at this log distance above the threshold, in `length` full trials."""
    exponent = np.clip(distance / SOFTNESS[model], -30, 30)
    return math.log(2) * length ** RANDOM_IN_TIME[model] * np.exp(exponent)


def failure_chance(expected: Floats, length: float) -> Floats:
    return np.clip(-np.expm1(-expected), SURPRISE, 1 - (SURPRISE if length >= 1 else SHORT_PASS))


@dataclass(frozen=True)
class Sample:
    """Equally likely devices."""

    threshold: Floats  # In rungs, ascending.
    model: Rungs
    step: float

    def hazard(self, rungs: Rungs, length: float = 1.0) -> Floats:
        return hazard((rungs[:, None] - self.threshold) * self.step, self.model, length)


class Belief:
    """A posterior over the models and the load at which half of all full trials fail."""

    def __init__(self, goal: Goal, ladder: Ladder) -> None:
        self._goal, self._ladder = goal, ladder
        # Thresholds lie between rungs. The first and last stand for all that is beyond the ladder.
        self._thresholds = np.arange(ladder.top + 2) - 0.5
        self._log_weight = np.log(np.tile(MODEL_PRIOR, (len(self._thresholds), 1))).astype(np.float32)
        self._hints: deque[Floats] = deque(maxlen=2)
        self._expected = self._around(goal.expected_pps) if goal.expected_pps else 0.0
        self._tables: dict[tuple[float, bool], NDArray[np.float32]] = {}

    def add(self, trial: Trial) -> None:
        passed = self._goal.passes(trial)
        length = (trial.actual_s if trial.stopped_early else trial.duration_s) / self._goal.final_trial_duration
        if trial.stopped_early and length > 0.5:
            length = 1.0
        start = self._ladder.top - self._ladder.rung(trial.load_pps)
        self._log_weight += self._table(2.0 ** round(math.log2(length)), passed)[start : start + len(self._thresholds)]
        if trial.loss_ratio > self._goal.loss_ratio + self._goal.relative_width / 2 and trial.forwarded:
            self._hints.append(self._around(trial.forwarding_pps / (1 - self._goal.loss_ratio)))

    def sample(self, above: int, below: int) -> Sample:
        """Draw devices evenly by quantile, from those whose threshold lies between two rungs."""
        window = slice(above + 1, below + 1)
        prior = np.full(len(self._thresholds), 0.02 / len(self._thresholds)) + self._expected + sum(self._hints)
        prior[-1] += 0.01 if self._hints or self._goal.expected_pps else 1.0
        log_weight = self._log_weight[window]
        weight = np.exp(np.maximum(log_weight - log_weight.max(), -60)) * prior[window, None].astype(np.float32)
        running = np.cumsum(weight @ np.ones(len(SOFTNESS), np.float32), dtype=float)
        rows = np.searchsorted(running, (np.arange(SAMPLES) + 0.5) / SAMPLES * running[-1])
        by_model = np.cumsum(weight[rows], axis=1)
        golden = (np.arange(SAMPLES) * 0.618034 + 0.3) % 1
        models = (by_model < golden[:, None] * by_model[:, -1:]).sum(axis=1)
        return Sample(self._thresholds[window][rows], models, self._ladder.step)

    def _around(self, load: float) -> Floats:
        """Return a prior with tails so heavy that a wrong hint costs a few trials."""
        rung = min(self._ladder.rung(load), self._ladder.top + 0.5)
        density = (np.abs(self._thresholds - rung) + 1.0) ** -1.5
        return density / density.sum()

    def _table(self, length: float, passed: bool) -> NDArray[np.float32]:
        """Return an outcome's log likelihood at every distance, so that an update is one addition."""
        if (length, passed) not in self._tables:
            distance = (self._ladder.top + 0.5 - np.arange(2 * self._ladder.top + 2)) * self._ladder.step
            chance = failure_chance(hazard(distance[:, None], np.arange(len(SOFTNESS)), length), length)
            self._tables[length, passed] = np.log(1 - chance if passed else chance).astype(np.float32)
        return self._tables[length, passed]
