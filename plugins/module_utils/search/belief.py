"""Where a goal's threshold probably lies. This only steers the search; it never decides a bound."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .goal import Goal
from .trial import Trial

Floats = NDArray[np.float64]
Rungs = NDArray[np.int64]

# The kinds of device. Softness is the threshold's width, relative to the load. Where loss comes at
# random moments, a longer trial fails more often. A buffer carries a short trial through an overload.
# Stalls fail some full trials at any load.
SOFTNESS, RANDOM_IN_TIME, BUFFER_S, STALLS, MODEL_PRIOR = np.array(
    [
        (1e-4, 0, 0.0, 0.0, 3.0),
        *((1e-4, 0, buffer_s, 0.0, 1.0) for buffer_s in (0.0005, 0.002, 0.007, 0.025)),
        *((1e-4, 0, 0.0003, stalls, 0.5) for stalls in (0.15, 0.45)),
        *((softness, 0, 0.0, 0.0, 0.7) for softness in (0.001, 0.003, 0.008, 0.025)),
        *((softness, 1, 0.0, 0.0, 0.7) for softness in (0.001, 0.003, 0.009)),
        *((softness, 1, 0.0, 0.0, 0.5) for softness in (0.04, 0.2, 0.45, 1.0)),
    ]
).T
FLAT = SOFTNESS > 0.03
MODELS = np.arange(len(SOFTNESS))
SURPRISE = 0.004  # Any trial may come out either way.
SAMPLES = 128
TUNE = dict(
    q=0.2,
    restart=1.0,
    err=10.0,
    worth=0.5,
    tail=1.5,
    sur=0.004,
    coll=0.03,
    hs=1.0,
    e0=0.3,
    q0=0.2,
    flat=1.0,
    w0=1.0,
    screen=1.0,
    sharp=3.0,
    bel=0.006,
    heavy=0.006,
    cliff=0.05,
    pat=2,
    pat0=8,
    gap=0,
)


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


def _cushion(model: Rungs, seconds: float, full_s: float) -> Floats:
    """Return how much more load a buffer lets this trial pass than a full one."""
    return BUFFER_S[model] * max(0.0, 1 / seconds - 1 / full_s)


def _hazard(distance: Floats, model: Rungs, seconds: float, full_s: float) -> Floats:
    """Return the failures to expect in a trial at this log distance above the threshold."""
    cushion = _cushion(model, seconds, full_s)
    exponent = np.clip((distance - cushion) / (SOFTNESS[model] + 0.4 * cushion), -30, 30)
    length = seconds / full_s
    return math.log(2) * length ** RANDOM_IN_TIME[model] * np.exp(exponent) + STALLS[model] * length


def failure_chance(hazard: Floats) -> Floats:
    return np.clip(-np.expm1(-hazard), TUNE["sur"], 1 - TUNE["sur"])


@dataclass(frozen=True)
class Sample:
    """Equally likely devices."""

    threshold: Floats  # In rungs.
    model: Rungs
    step: float
    full_s: float
    capacity: float  # In rungs.

    def hazard(self, rungs: Rungs, seconds: float) -> Floats:
        own = _hazard((rungs[:, None] - self.threshold) * self.step, self.model, seconds, self.full_s)
        return np.where(FLAT[self.model] & (rungs[:, None] > self.capacity), 1e3, own)


class Belief:
    """A posterior over the kinds of device, and the load at which half of all full trials fail."""

    def __init__(self, goal: Goal, ladder: Ladder, stops_at_first_loss: bool) -> None:
        self._goal, self._ladder, self._stops = goal, ladder, stops_at_first_loss
        self._full_s = goal.final_trial_duration
        # Thresholds lie between rungs. The first and last stand for all that is beyond the ladder.
        self._thresholds = np.arange(ladder.top + 2) - 0.5
        self._log_weight = np.log(
            np.tile(
                np.r_[TUNE["sharp"], MODEL_PRIOR[1:]]
                * np.where(FLAT, TUNE["flat"] * (0.1 if goal.loss_ratio else 1), 1),
                (len(self._thresholds), 1),
            )
        ).astype(np.float32)
        self._prior = np.zeros_like(self._log_weight)
        self._prior[-1] = 1.0
        self._expected: Floats | float = 0.02 / len(self._thresholds)
        if goal.expected_pps:
            self._prior[-1] = 0.0
            self._expected = self._expected + self._around(
                goal.expected_pps * math.exp(ladder.step / 2), 0.0, TUNE["hs"] * 0.3 * SOFTNESS
            )
        self._capacity = math.inf
        self.passed: dict[float, int] = {}  # The highest rung that passed, by duration.
        self.trusted_above_s = 0.0
        self._tables: dict[tuple[float, bool], NDArray[np.float32]] = {}

    def add(self, trial: Trial) -> None:
        goal = self._goal
        overloaded = trial.forwarded > 0 and trial.loss_ratio > goal.relative_width / 2
        if overloaded:
            forwarded = self._ladder.rung(trial.forwarding_pps / (1 - goal.loss_ratio)) - 0.5
            self._capacity = forwarded if math.isinf(self._capacity) else max(self._capacity, forwarded)
            belied_s = [s for s, rung in self.passed.items() if (rung - forwarded) * self._ladder.step > TUNE["bel"]]
            belied_s *= trial.loss_ratio > TUNE["heavy"]
            if belied_s and max(belied_s) < trial.duration_s and max(belied_s) > self.trusted_above_s:
                # A buffer carried those trials, so what they suggested is forgotten.
                self.trusted_above_s = max(belied_s)
                self._log_weight[:] = np.log(MODEL_PRIOR) - 3 * (BUFFER_S == 0)
        if goal.passes(trial):
            rung = self._ladder.rung(trial.load_pps)
            self.passed[trial.duration_s] = max(self.passed.get(trial.duration_s, 0), rung)
            self._capacity = max(self._capacity, rung + 0.5)
        if trial.stopped_early and self._stops:
            # It passed for a while, and then failed.
            if trial.actual_s > 0.15:
                self._update(trial.load_pps, trial.actual_s - 0.1, True)
            self._update(trial.load_pps, max(0.1, trial.actual_s / 2), False)
        else:
            self._update(trial.load_pps, trial.duration_s, goal.passes(trial))
        if overloaded:
            # The rate that an overloaded DUT forwards is near its threshold, unless it collapses.
            cushion = _cushion(MODELS, trial.actual_s, self._full_s)
            below = cushion + (0 if goal.loss_ratio else np.minimum(0.5, 2 * SOFTNESS) * RANDOM_IN_TIME)
            spread = 0.5 * below + SOFTNESS + TUNE["coll"] * trial.loss_ratio
            hint = self._around(trial.forwarding_pps / (1 - goal.loss_ratio), below, spread)
            self._prior = 0.25 * self._prior + hint

    def sample(self) -> Sample:
        """Draw devices evenly, by quantile."""
        weight = np.exp(np.maximum(self._log_weight - self._log_weight.max(), -60)) * (self._prior + self._expected)
        running = np.cumsum(weight @ np.ones(len(MODELS), np.float32), dtype=float)
        rows = np.searchsorted(running, (np.arange(SAMPLES) + 0.5) / SAMPLES * running[-1])
        by_model = np.cumsum(weight[rows], axis=1)
        golden = (np.arange(SAMPLES) * 0.618034 + 0.3) % 1
        models = (by_model < golden[:, None] * by_model[:, -1:]).sum(axis=1)
        return Sample(
            np.minimum(self._thresholds[rows], np.where(FLAT[models], self._capacity, np.inf)),
            models,
            self._ladder.step,
            self._full_s,
            self._capacity,
        )

    def _around(self, load: float, below: Floats | float, spread: Floats) -> NDArray[np.float32]:
        """Return a prior for each kind, with tails so heavy that a wrong hint costs only a few trials."""
        ladder = self._ladder
        centre = np.clip(
            ladder.top + (math.log(load / ladder.load(ladder.top)) - below) / ladder.step, 0, ladder.top + 0.5
        )
        distance = np.abs(self._thresholds[:, None].astype(np.float32) - np.float32(centre))
        density = (distance + (0.2 + spread / ladder.step).astype(np.float32)) ** np.float32(-TUNE["tail"])
        return density / (np.ones(len(density), np.float32) @ density)

    def _update(self, load: float, seconds: float, passed: bool) -> None:
        """Add an outcome's log likelihood, from a table of it at every distance."""
        top, seconds = self._ladder.top, self._full_s * 2.0 ** round(math.log2(seconds / self._full_s))
        if (seconds, passed) not in self._tables:
            distance = (top + 0.5 - np.arange(2 * top + 2)) * self._ladder.step
            chance = failure_chance(_hazard(distance[:, None], MODELS, seconds, self._full_s))
            self._tables[seconds, passed] = np.log(1 - chance if passed else chance).astype(np.float32)
        start = top - self._ladder.rung(load)
        likelihood = self._tables[seconds, passed][start : start + top + 2]
        # A device whose loss rises slowly still has a capacity, above which a failure is no news.
        self._log_weight += (
            np.where(FLAT, np.float32(-TUNE["cliff"]), likelihood)
            if not passed and self._ladder.rung(load) > self._capacity
            else likelihood
        )
