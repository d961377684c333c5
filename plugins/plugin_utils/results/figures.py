"""Results of the same test gathered over their repeats, and what may be said of a metric whatever its method."""

from __future__ import annotations

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .result import Result

Metric = dict[str, Any]
LAB_KEYS = ("testbed", "dut", "nic", "driver")
TEST_KEYS = (*LAB_KEYS, "test", "frame", "cores", "method")
# Parameters that describe the lab or the effort, not what was asked of the DUT.
CIRCUMSTANCES = ("generator", "limit_pps", "trial_count", "precision", "late_wait_s", "rest_s", "warmup_s")
AT_LEAST = ("generator", "max_load", "timeout")
STATUSES = ("failed", "generator_limited", "irregular", "passed")  # Worst first.
_COSTS = ("s", "ms", "us", "ns", "clocks", "bytes", "frames", "%")


def better_sign(unit: str) -> int:
    return -1 if unit in _COSTS else 1


def physical_cores(cores: str) -> str:
    """`2t1c` and `1t1c` are the same test on different CPUs, and a test that never started is only `1c`."""
    return re.sub(r"^\d+t(?=\d+c$)", "", cores)


def key_of(identity: dict[str, Any], keys: Iterable[str] = TEST_KEYS) -> tuple[str, ...]:
    return tuple(physical_cores(identity[key]) if key == "cores" else identity.get(key, "") for key in keys)


def headlines(result: Result) -> list[Metric]:
    """Return the metrics that a test is run for: not those by host or load, nor a rate again as a bandwidth."""
    plain = [metric for metric in result["metrics"] if not metric["labels"]]
    twins = {f"{metric['name']}_bandwidth" for metric in plain}
    return [metric for metric in plain if metric["name"] not in twins]


def labels_text(metric: Metric) -> str:
    return " ".join([f"{key}={value}" for key, value in metric["labels"].items()])


def goal_of(result: Result, metric: str = "") -> dict[str, Any]:
    """Return what a figure was measured under. Figures with different goals are different quantities."""
    goal = {key: value for key, value in result["identity"]["parameters"].items() if key not in CIRCUMSTANCES}
    if own := [each for each in goal.get("goals") or () if each.get("name") == metric]:
        del goal["goals"]
        goal |= own[0]
        if not goal.get("latency_limit_us"):
            goal.pop("latency_percentile", None)
    return {key: float(value) if type(value) is int else value for key, value in goal.items() if value is not None}


def typical_latency(result: Result) -> list[Metric]:
    """Return p50 and p99 of the worse direction, at the load nearest to half."""
    if result["identity"]["method"] == "http":  # Of its last mode.
        own = {metric["name"]: metric for metric in result["metrics"]}
        return [own[name] for name in ("latency_p50", "latency_p99") if name in own]
    if result["status"] == "failed" or not (rows := result.get("latency")):
        return []
    percent = min((row["percent"] for row in rows), key=lambda percent: abs(percent - 50))
    found = {name: [row["us"].get(name) for row in rows if row["percent"] == percent] for name in ("p50", "p99")}
    return [
        {"name": f"latency_{name}", "value": None if None in each else max(each), "stdev": None, "unit": "us"}
        | {"labels": {"load": f"{percent:g}%"}, "limit": None}
        for name, each in found.items()
    ]


@dataclass
class Figure:
    """One metric over the repeats of a test."""

    name: str
    unit: str
    headline: bool
    goal: dict[str, Any]
    load: str = ""  # Of a latency.
    values: list[float] = field(default_factory=list)
    limits: set[str] = field(default_factory=set)
    trial_stdev: float | None = None  # Within one run of the DUT, which understates the noise.

    @cached_property
    def mean(self) -> float | None:
        """A repeat that was below the minimum load has no value, and the mean of the others would flatter."""
        return math.fsum(self.values) / len(self.values) if self.values and "min_load" not in self.limits else None

    @cached_property
    def stdev(self) -> float | None:
        if (mean := self.mean) is None or len(self.values) < 2:
            return None
        return math.sqrt(math.fsum((value - mean) ** 2 for value in self.values) / (len(self.values) - 1))

    @property
    def at_least(self) -> bool:
        return not self.limits.isdisjoint(AT_LEAST)


@dataclass(eq=False)
class Measured:
    """One test on one build, with all its repeats."""

    results: list[Result]

    @cached_property
    def identity(self) -> dict[str, Any]:
        return {"variant": "", **self.results[0]["identity"], "build": self.build}

    @cached_property
    def build(self) -> str:
        return ", ".join(dict.fromkeys(filter(None, (result["identity"]["build"] for result in self.results))))

    @cached_property
    def status(self) -> str:
        return min((result["status"] for result in self.results), key=STATUSES.index)

    @cached_property
    def failures(self) -> int:
        return sum(result["status"] == "failed" for result in self.results)

    @cached_property
    def message(self) -> str:
        return next(result["message"] for result in self.results if result["status"] == self.status)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        figures: dict[str, Figure] = {}
        for result in self.results:
            main = {metric["name"] for metric in headlines(result)}
            for metric in (*(m for m in result["metrics"] if not m["labels"]), *typical_latency(result)):
                if (name := metric["name"]) not in figures:
                    load = metric["labels"].get("load", "")
                    goal = goal_of(result, name) | ({"load": load} if load else {})
                    figures[name] = Figure(name, metric["unit"], name in main, goal, load, trial_stdev=metric["stdev"])
                figures[name].values += [] if metric["value"] is None else [metric["value"]]
                figures[name].limits |= {metric["limit"]} - {None}
        return figures


def gather(results: Sequence[Result], pool_builds: bool = False) -> list[Measured]:
    """Gather repeats, in the order first measured. Different goals are never pooled."""
    tests: dict[tuple[str, ...], list[Result]] = defaultdict(list)
    for result in results:
        tests[key_of(result["identity"], (*TEST_KEYS, "variant"))].append(result)
    gathered: list[Measured] = []
    for members in tests.values():
        kinds: dict[tuple[str, str], list[Result]] = defaultdict(list)
        for result in members:
            if result["status"] != "failed":
                build = "" if pool_builds else result["identity"]["build"]
                kinds[build, json.dumps(goal_of(result), sort_keys=True)].append(result)
        for result in members:
            if result["status"] == "failed":  # It may not have got far enough to know its build or goals.
                build = "" if pool_builds else result["identity"]["build"]
                kinds[next((kind for kind in kinds if build in ("", kind[0])), (build, ""))].append(result)
        gathered += map(Measured, kinds.values())
    return gathered
