"""Each method's options and results."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from ..errors import BenchError
from ..search.goal import PRESET_WAITS, PRESETS, parse_goals, preset_name
from ..search.latency import measure_latency
from ..search.mlrsearch import mlrsearch
from ..search.mrr import mrr_burst
from ..search.plrsearch import plrsearch
from ..values import choice, integer, listed, mapping, number, rate_text
from .exchange import ExchangeSession
from .goodput import GoodputSession
from .http import HttpSession
from .meter import Meter
from .programs import ProgramSession
from .reconf import ReconfSession
from .session import Session


class MrrSession(Session):
    method = "mrr"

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
            raise BenchError("no frame came back at the maximum load")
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
        result: dict[str, Any] = {"goals": {name: asdict(goal) for name, goal in goals.items()}, "latency": []}
        options = self._latency
        if options and (base_pps := goals[options["goal"]].lower_pps):
            result["latency"] = measure_latency(
                lambda load, stream: meter.other("latency", load, options["duration"], stream),
                options["percents"],
                base_pps,
                self.min_load,
            )
        return result, max(goal.lower_pps or self.min_load for goal in goals.values())


class SoakSession(Session):
    method = "soak"

    def __init__(self, params: dict[str, Any]) -> None:
        super().__init__(params)
        self._target = number(params["loss_ratio"], "loss_ratio", "ratio", low=1e-12, high=0.01)
        self._duration_s = number(params["duration"], "duration", "s", low=10, high=30 * 86400)
        self._precision = number(params.get("precision") or 0, "precision", "ratio", high=1)
        self.parameters |= {"loss_ratio": self._target, "duration": self._duration_s, "precision": self._precision}

    @property
    def estimate_s(self) -> float:
        return self._duration_s

    def measure(self, meter: Meter) -> tuple[dict[str, Any], float]:
        estimates = []
        for estimate in plrsearch(meter.trial, self._target, self.min_load, self.max_load, self._duration_s):
            estimates.append(asdict(estimate))
            figure = f"{rate_text(estimate.critical_load_pps)} ± {rate_text(estimate.stdev_pps)}"
            meter.follower.say(f"after {estimate.elapsed_s:.0f} s the critical load is {figure}")
            precise = estimate.stdev_pps < self._precision * estimate.critical_load_pps
            if precise and estimate.elapsed_s >= self._duration_s / 10:
                break
        final = {key: value for key, value in estimates[-1].items() if key != "elapsed_s"}
        return {**final, "estimates": estimates}, max(self.min_load, estimate.critical_load_pps)


SESSIONS: dict[str, Callable[[dict[str, Any]], Session | ProgramSession]] = {
    "mrr": MrrSession,
    "ndrpdr": MlrSession,
    "soak": SoakSession,
    "functional": ExchangeSession,
    "reconf": ReconfSession,
    "http": HttpSession,
    "bps": GoodputSession,
}
