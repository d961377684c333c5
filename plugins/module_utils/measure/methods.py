"""Each method's options and results."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from ..errors import BenchError
from ..search.bounds import GoalResult
from ..search.goal import PRESET_WAITS, PRESETS, parse_goals, preset_name
from ..search.latency import measure_latency
from ..search.mlrsearch import mlrsearch
from ..search.mrr import mrr_burst
from ..values import choice, integer, listed, mapping, number, rate_text
from .exchange import ExchangeSession
from .failure import Fault, Kind, MeasurementError
from .goodput import GoodputSession
from .http import HttpSession
from .meter import Meter
from .programs import ProgramSession
from .reconf import ReconfSession
from .session import Session
from .soak import SoakSession


class MrrSession(Session):
    method = "mrr"
    averages_trials = True

    def __init__(self, params: dict[str, Any]) -> None:
        super().__init__(params)
        self._count = integer(params["trial_count"], "trial_count", low=1, high=10000)
        self._duration_s = number(params["trial_duration"], "trial_duration", "s", low=0.01, high=3600)
        self.parameters |= {"trial_count": self._count, "trial_duration": self._duration_s}

    @property
    def estimate_s(self) -> float:
        return self._count * self._duration_s

    def measure(self, meter: Meter) -> tuple[dict[str, Any], float]:
        result = mrr_burst(meter.trial, self.max_load, self._count, self._duration_s)
        if not result.mean_pps:
            raise MeasurementError(Fault(Kind.NO_THROUGHPUT, "no frame came back at the maximum load"))
        return asdict(result), self.max_load


class MlrSession(Session):
    method = "ndrpdr"

    def __init__(self, params: dict[str, Any]) -> None:
        if params.get("goals") is not None and params.get("preset"):
            raise BenchError("give goals or a preset, not both")
        preset = preset_name(params.get("preset") or "csit")
        super().__init__(params, PRESET_WAITS.get(preset))
        self.goals = PRESETS[preset] if params.get("goals") is None else parse_goals(params["goals"])
        hints = mapping(params.get("expected_pps"), "expected_pps", [goal.name for goal in self.goals])
        expected = {name: number(pps, f"expected_pps.{name}", "pps", low=1) for name, pps in hints.items()}
        self.goals = [replace(goal, expected_pps=goal.expected_pps or expected.get(goal.name)) for goal in self.goals]
        longest_s = max(max(goal.duration_sum, goal.final_trial_duration) for goal in self.goals)
        self._timeout_s = number(params.get("timeout") or max(1200, 20 * longest_s), "timeout", "s")
        for goal in self.goals:
            if self._timeout_s < max(goal.final_trial_duration, goal.duration_sum * (1 - goal.exceed_ratio)):
                raise BenchError(
                    f"a timeout of {self._timeout_s:g} s is too short for any lower bound of goal '{goal.name}'"
                )
        self._limits_latency = any(goal.latency_limit_us for goal in self.goals)
        self._latency = self._latency_options(params.get("latency"))
        if (self._limits_latency or self._latency) and not self.generator.measures_latency:
            raise BenchError(f"the {self.generator.spec['type']} generator does not measure latency")
        self.parameters["goals"] = [
            {k: v for k, v in asdict(goal).items() if k != "expected_pps"} for goal in self.goals
        ]

    def _latency_options(self, value: object) -> dict[str, Any] | None:
        if value is None:
            return None
        spec = mapping(value, "latency", ("goal", "percents", "duration"))
        names = {goal.name.lower(): goal.name for goal in self.goals}
        tolerant = max(self.goals, key=lambda goal: goal.loss_ratio)
        percents = listed(spec.get("percents", [0, 10, 50, 90]))
        return {
            "goal": names[choice(spec.get("goal", tolerant.name), "goal for latency", names)],
            "percents": [number(str(item).rstrip("%"), "latency.percents", high=100) for item in percents],
            "duration": number(spec.get("duration", 5), "latency.duration", "s", low=0.1, high=3600),
        }

    @property
    def estimate_s(self) -> float:
        search_s = sum(goal.duration_sum * (1.3 - 0.7 * goal.exceed_ratio) for goal in self.goals)
        return search_s + (len(self._latency["percents"]) * self._latency["duration"] if self._latency else 0)

    def measure(self, meter: Meter) -> tuple[dict[str, Any], float]:
        meter.with_latency = self._limits_latency
        goals = mlrsearch(
            meter.trial, self.goals, self.min_load, self.max_load, self._timeout_s, self.generator.stops_early
        )
        self.result["goals"] = {name: asdict(goal) for name, goal in goals.items()}
        if not any(goal.throughput_pps for goal in goals.values()):
            raise MeasurementError(Fault(Kind.NO_THROUGHPUT, self._why_no_throughput(goals)))
        return {"latency": []}, max(goal.lower_pps or self.min_load for goal in goals.values())

    def _why_no_throughput(self, goals: dict[str, GoalResult]) -> str:
        if self._limits_latency and self.generator.latency_fault:
            return f"no load could meet a limit on latency: {self.generator.latency_fault}"
        limits = {goal.limit for goal in goals.values()}
        least = rate_text(self.min_load)
        if "timeout" in limits:
            return f"no throughput: the search found no good load in its timeout of {self._timeout_s:g} s"
        if "generator" in limits:
            return f"no throughput: the generator cannot offer even the minimum load of {least}"
        excess = "loss or latency" if self._limits_latency else "loss"
        return f"no throughput: too much {excess} even at the minimum load of {least}"

    def afterwards(self, meter: Meter) -> None:
        options = self._latency
        base_pps = self.result["goals"][options["goal"]]["lower_pps"] if options else None
        if not (options and base_pps):
            return
        rows = measure_latency(
            lambda load, stream: meter.other("latency", load, options["duration"], stream),
            options["percents"],
            base_pps,
            self.min_load,
        )
        try:
            for row in rows:
                self.result["latency"].append(row)
        except Exception as error:  # Whatever went wrong, the search's figures have been proved.
            self.result["latency_error"] = str(error) if isinstance(error, BenchError) else repr(error)
        if self.generator.latency_fault:
            self.result.setdefault("latency_error", self.generator.latency_fault)


SESSIONS: dict[str, Callable[[dict[str, Any]], Session | ProgramSession]] = {
    "mrr": MrrSession,
    "ndrpdr": MlrSession,
    "soak": SoakSession,
    "functional": ExchangeSession,
    "reconf": ReconfSession,
    "http": HttpSession,
    "bps": GoodputSession,
}
