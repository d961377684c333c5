"""Where a goal's threshold probably lies. This only steers the search; it never decides a bound."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from . import device_kinds as kinds
from .device_kinds import FLAT, KINDS, SOFTNESS, Devices, Floats
from .goal import Goal
from .ladder import Ladder
from .trial import Trial

Grid = NDArray[np.float32]  # A row for each threshold, and a column for each kind of device.

SAMPLES = 128
HEAVY_LOSS = 0.006  # More than stalls explain.


class Belief:
    """A posterior over thresholds and kinds of device. Outcomes weigh it, and forwarding rates shape its prior."""

    def __init__(self, goal: Goal, ladder: Ladder, stops_at_first_loss: bool) -> None:
        self._goal, self._ladder, self._stops = goal, ladder, stops_at_first_loss
        self._full_s = goal.final_trial_duration
        # Thresholds lie between rungs. The first and last stand for all that is beyond the ladder.
        self._thresholds = np.arange(ladder.top + 2, dtype=np.float32) - 0.5
        # Stalls seldom lose enough to fail a goal that allows any loss.
        by_kind = kinds.PRIOR * np.where(FLAT, 0.1 if goal.loss_ratio else 3.0, 1)
        self._log_weight = np.tile(np.log(by_kind, dtype=np.float32), (len(self._thresholds), 1))
        self._fixed_prior = np.full_like(self._log_weight, 0.02 / len(self._thresholds))
        self._hinted_prior = np.zeros_like(self._log_weight)
        if goal.expected_pps:  # Usually an earlier lower bound, so the threshold was within a width above it.
            self._fixed_prior += self._around(
                goal.expected_pps, -goal.relative_width / 2, goal.relative_width / 8 + 0.3 * SOFTNESS
            )
        else:
            self._hinted_prior[-1] = 1.0
        self._most_forwarded = -math.inf
        self.passed: dict[float, int] = {}  # The highest rung that passed, by duration.
        self.misleading_s = 0.0  # Trials this short have passed loads that longer ones could not.

    @property
    def _capacity(self) -> float:
        """The most forwarded under overload. A pass well above that shows that the DUT had collapsed then."""
        highest = max(self._most_forwarded, max(self.passed.values(), default=-1) + 0.5)
        return highest if (highest - self._most_forwarded) * self._ladder.step <= HEAVY_LOSS else math.inf

    def add(self, trial: Trial) -> None:
        goal, rung = self._goal, self._ladder.rung(trial.load_pps)
        if trial.forwarded and trial.loss_ratio > goal.relative_width / 2:
            self._take_hint(trial)
        if goal.passes(trial):
            self.passed[trial.duration_s] = max(self.passed.get(trial.duration_s, 0), rung)
        if trial.stopped_early and self._stops:  # It passed for a while, and then failed.
            if trial.actual_s > 0.15:
                self._weigh(rung, trial.actual_s - 0.1, True)
            self._weigh(rung, max(0.1, trial.actual_s / 2), False)
        else:
            self._weigh(rung, trial.duration_s, goal.passes(trial))

    def sample(self) -> Devices:
        """Draw devices evenly, by quantile, so that the same trials always give the same choice."""
        weight = np.exp(np.maximum(self._log_weight - self._log_weight.max(), -60)) * (
            self._hinted_prior + self._fixed_prior
        )
        running = np.cumsum(weight @ np.ones(len(KINDS), np.float32), dtype=float)
        rows = np.searchsorted(running, (np.arange(SAMPLES) + 0.5) / SAMPLES * running[-1])
        by_kind = np.cumsum(weight[rows], axis=1)
        golden = (np.arange(SAMPLES) * 0.618034 + 0.3) % 1
        kind = (by_kind < golden[:, None] * by_kind[:, -1:]).sum(axis=1)
        threshold = np.minimum(self._thresholds[rows], np.where(FLAT[kind], self._capacity, np.inf))
        return Devices(threshold, kind, self._capacity, self._ladder.step, self._full_s)

    def _take_hint(self, trial: Trial) -> None:
        """An overloaded DUT forwards near its threshold, give or take its buffer, its softness and any collapse."""
        load = trial.forwarding_pps / (1 - self._goal.loss_ratio)
        position = self._ladder.rung(load) - 0.5
        self._most_forwarded = max(self._most_forwarded, position)
        belied_s = max(
            (s for s, rung in self.passed.items() if (rung - position) * self._ladder.step > HEAVY_LOSS), default=0
        )
        if trial.loss_ratio > HEAVY_LOSS and self.misleading_s < belied_s < trial.duration_s:
            # A buffer carried those trials, so what they suggested is forgotten.
            self.misleading_s = belied_s
            self._log_weight[:] = np.log(kinds.PRIOR) - 3 * (kinds.BUFFER_S == 0)
        below = kinds.cushion(KINDS, trial.actual_s, self._full_s)
        if not self._goal.loss_ratio:
            below += np.minimum(0.5, 2 * kinds.REACH) * kinds.RANDOM_IN_TIME
        self._hinted_prior = 0.25 * self._hinted_prior + self._around(
            load, below, 0.5 * below + kinds.REACH + 0.03 * trial.loss_ratio
        )

    def _around(self, load: float, below: Floats | float, spread: Floats) -> Grid:
        """Return a prior for each kind, with tails so heavy that a wrong hint costs only a few trials."""
        ladder = self._ladder
        centre = np.clip(ladder.position(load) - np.float32(below) / ladder.step, 0, ladder.top + 0.5)
        distance = np.abs(self._thresholds[:, None] - centre) + np.float32(0.2 + spread / ladder.step)
        density = 1 / (distance * np.sqrt(distance))
        return (density / (np.ones(len(density), np.float32) @ density)).astype(np.float32, copy=False)

    def _weigh(self, rung: int, seconds: float, passed: bool) -> None:
        top, rounded_s = self._ladder.top, self._full_s * 2.0 ** round(math.log2(seconds / self._full_s))
        table = _log_likelihoods(top, self._ladder.step, rounded_s, self._full_s)[passed]
        likelihood = table[top - rung : 2 * top + 2 - rung]
        self._log_weight += (
            likelihood if passed or rung <= self._capacity else np.where(FLAT, np.float32(-0.05), likelihood)
        )


@lru_cache(maxsize=16)
def _log_likelihoods(top: int, step: float, seconds: float, full_s: float) -> tuple[Grid, Grid]:
    """Tabulate failing and passing at every distance, so that weighing a trial is one addition."""
    distance = (top + 0.5 - np.arange(2 * top + 2)) * step
    chance = kinds.failure_chance(kinds.hazard(distance[:, None], KINDS, seconds, full_s)).astype(np.float32)
    return np.log(chance), np.log(1 - chance)
