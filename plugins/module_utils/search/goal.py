"""Search goals, as draft-ietf-bmwg-mlrsearch defines them, and their presets."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from ..errors import BenchError
from ..values import choice, mapping, number
from .trial import Trial

MAX_GOALS = 16
MAX_TRIALS_FOR_A_LOAD = 1000


@dataclass(frozen=True)
class Goal:
    name: str
    loss_ratio: float = 0.0
    exceed_ratio: float = 0.5
    final_trial_duration: float = 1.0
    duration_sum: float = 21.0
    relative_width: float = 0.005
    expected_pps: float | None = None
    latency_limit_us: float | None = None
    latency_percentile: float = 99.0

    def passes(self, trial: Trial) -> bool:
        """Say whether a trial is low-loss, and within the latency limit if there is one."""
        return trial.loss_ratio <= self.loss_ratio and self.meets_latency(trial)

    def meets_latency(self, trial: Trial) -> bool:
        limit = self.latency_limit_us
        return limit is None or all(h.percentile_us(self.latency_percentile) <= limit for h in trial.latency)


def _goals(names: Sequence[str], final: float, total: float, exceed: float, width: float = 0.005) -> list[Goal]:
    return [Goal(name, {"ndr": 0.0, "pdr": 0.005}[name], exceed, final, total, width) for name in names]


PRESETS = {
    "csit": _goals(("ndr", "pdr"), 1.0, 21.0, 0.5),
    "csit-1901": _goals(("ndr", "pdr"), 30.0, 30.0, 0.0),
    "rfc2544": _goals(("ndr",), 60.0, 60.0, 0.0),
    "tst009": _goals(("ndr",), 60.0, 120.0, 0.5),
    "quick": _goals(("ndr", "pdr"), 1.0, 5.0, 0.5, 0.01),
}
# RFC 2544, section 23: wait 2 s for late frames, then 5 s for the DUT to settle.
PRESET_WAITS = {"rfc2544": {"late_wait_s": 2.0, "rest_s": 5.0}}

_RANGES = {
    "loss_ratio": ("ratio", 0.0, 0.999),
    "exceed_ratio": ("ratio", 0.0, 0.999),
    "final_trial_duration": ("s", 0.01, 86400.0),
    "duration_sum": ("s", 0.01, 86400.0),
    "relative_width": ("ratio", 1e-4, 0.5),
    "expected_pps": ("pps", 1.0, 1e12),
    "latency_limit_us": ("us", 0.1, 1e7),
    "latency_percentile": ("percent", 1.0, 100.0),
}


def preset_name(value: object) -> str:
    return choice(value, "preset", PRESETS)


def parse_goals(specs: object) -> list[Goal]:
    items = specs if isinstance(specs, list) else [specs]
    if not 1 <= len(items) <= MAX_GOALS:
        raise BenchError(f"a search takes from 1 to {MAX_GOALS} goals, not {len(items)}")
    goals = [_parse_goal(mapping(item, "goals", [field.name for field in fields(Goal)])) for item in items]
    names = [goal.name for goal in goals]
    for name in names:
        if names.count(name) > 1:
            raise BenchError(f"two goals are named '{name}'")
    return goals


def _parse_goal(spec: dict[str, Any]) -> Goal:
    name = str(spec.pop("name", ""))
    if not re.fullmatch(r"[\w.-]{1,40}", name):
        raise BenchError(f"a goal needs a name of up to 40 letters, digits, '.', '-' or '_', not '{name}'")
    values = {}
    for key, value in spec.items():
        unit, low, high = _RANGES[key]
        values[key] = number(value, f"goal '{name}': {key}", unit, low=low, high=high)
    goal = Goal(name, **values)
    if goal.duration_sum > MAX_TRIALS_FOR_A_LOAD * goal.final_trial_duration:
        raise BenchError(f"goal '{name}': duration_sum is over {MAX_TRIALS_FOR_A_LOAD} times final_trial_duration")
    return goal
