"""The specification's arithmetic: load classification, relevant bounds, conditional throughput."""

from __future__ import annotations

from dataclasses import dataclass, field

from .goal import Goal
from .trial import Trial


@dataclass
class Tally:
    """The trials at one load, summed for one goal."""

    goal: Goal
    trials: list[Trial] = field(default_factory=list)
    good_s: float = 0.0
    bad_s: float = 0.0
    good_short_s: float = 0.0
    bad_short_s: float = 0.0

    def add(self, trial: Trial) -> None:
        self.trials.append(trial)
        full, good = trial.duration_s >= self.goal.final_trial_duration, self.goal.passes(trial)
        if full and good:
            self.good_s += trial.duration_s
        elif full:
            self.bad_s += trial.duration_s
        elif good:
            self.good_short_s += trial.duration_s
        else:
            self.bad_short_s += trial.duration_s

    @property
    def excess_s(self) -> float:
        exceed = self.goal.exceed_ratio
        return self.bad_s + max(0.0, self.bad_short_s - self.good_short_s * exceed / (1.0 - exceed))

    @property
    def _whole_s(self) -> float:
        return max(self.good_s + self.excess_s, self.goal.duration_sum)

    @property
    def is_upper(self) -> bool:
        return self.excess_s > self.goal.exceed_ratio * self._whole_s

    @property
    def is_lower(self) -> bool:
        return not self.is_upper and self._whole_s - self.good_s <= self.goal.exceed_ratio * self._whole_s

    def conditional_throughput(self) -> float:
        full = [trial for trial in self.trials if trial.duration_s >= self.goal.final_trial_duration]
        remaining_s = (1.0 - self.goal.exceed_ratio) * max(self.goal.duration_sum, self.good_s + self.bad_s)
        for trial in sorted(full, key=lambda trial: trial.loss_ratio):
            remaining_s -= trial.duration_s
            if remaining_s <= 1e-9:
                return trial.forwarding_pps
        return 0.0

    def blames_generator(self) -> bool:
        """Say whether most failures here would have passed but for the generator."""
        failed = [trial for trial in self.trials if not self.goal.passes(trial)]
        own = [t for t in failed if t.dut_loss_ratio <= self.goal.loss_ratio and self.goal.meets_latency(t)]
        # Frames that were never sent put no load on the DUT, whatever else it lost.
        starved = [t for t in failed if t.unsent > self.goal.relative_width * t.offered and t not in own]
        return 2 * sum(trial.duration_s for trial in own + starved) > sum(trial.duration_s for trial in failed)


@dataclass(frozen=True)
class GoalResult:
    lower_pps: float | None
    upper_pps: float | None
    throughput_pps: float | None
    regular: bool
    limit: str | None  # Why it is not regular: generator, max_load, min_load or timeout.


class Bounds:
    """Every load's tally for one goal."""

    def __init__(self, goal: Goal, min_load: float, max_load: float) -> None:
        self.goal, self.min_load, self.max_load = goal, min_load, max_load
        self.tallies: dict[float, Tally] = {}
        self.lower: float | None = None
        self.upper: float | None = None

    def add(self, trial: Trial) -> None:
        self.tallies.setdefault(trial.load_pps, Tally(self.goal)).add(trial)
        self.upper = min((load for load, tally in self.tallies.items() if tally.is_upper), default=None)
        below = (load for load in self.tallies if self.upper is None or load < self.upper)
        self.lower = max((load for load in below if self.tallies[load].is_lower), default=None)

    def is_narrow(self, lower: float, upper: float) -> bool:
        return (upper - lower) / upper <= self.goal.relative_width

    @property
    def is_done(self) -> bool:
        if self.lower is not None and self.upper is not None:
            return self.is_narrow(self.lower, self.upper)
        return self.lower == self.max_load or self.upper == self.min_load

    def result(self) -> GoalResult:
        if not self.is_done:
            limit: str | None = "timeout"
        elif self.upper is None:
            limit = "max_load"
        elif self.tallies[self.upper].blames_generator():
            limit = "generator"
        else:
            limit = "min_load" if self.lower is None else None
        throughput = None if self.lower is None else self.tallies[self.lower].conditional_throughput()
        return GoalResult(self.lower, self.upper, throughput, limit is None, limit)
