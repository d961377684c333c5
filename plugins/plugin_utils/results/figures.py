"""Results of the same test gathered over their repeats, and what may be said of a metric whatever its method."""

from __future__ import annotations

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .identity import TEST_KEYS, Parts, Result, differences, goal_of, identity_of, key_in_run, key_of
from .status import STATUSES, has_figures, is_failure

Metric = dict[str, Any]
AT_LEAST = ("generator", "max_load", "timeout")
_COSTS = ("s", "ms", "us", "ns", "clocks", "bytes", "frames", "%")


def better_sign(unit: str) -> int:
    return -1 if unit in _COSTS else 1


def headlines(result: Result) -> list[Metric]:
    """Return the metrics that a test is run for: not those by host or load, nor a rate again as a bandwidth."""
    plain = [metric for metric in result["metrics"] if not metric["labels"]]
    twins = {f"{metric['name']}_bandwidth" for metric in plain}
    return [metric for metric in plain if metric["name"] not in twins]


def labels_text(metric: Metric) -> str:
    return " ".join([f"{key}={value}" for key, value in metric["labels"].items()])


def typical_latency(result: Result) -> list[Metric]:
    """Return p50 and p99 of the worse direction, at the load nearest to half."""
    if result["identity"]["method"] == "http":  # Of its last mode.
        own = {metric["name"]: metric for metric in result["metrics"]}
        return [own[name] for name in ("latency_p50", "latency_p99") if name in own]
    if not has_figures(result) or not (rows := result.get("latency")):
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
        return sum(map(is_failure, self.results))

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

    def repeats_lacking(self, figure: Figure) -> int:
        """Count the repeats that did not fail, and still gave no value of a figure."""
        return max(0, len(self.results) - self.failures - len(figure.values))


def fingerprint(result: Result) -> tuple[object, ...]:
    """Return what only copies of one result share."""
    figures = json.dumps([metric["value"] for metric in result["metrics"]])
    return key_in_run(result["identity"]), result["identity"]["build"], result["started"], result["message"], figures


def without_copies(results: Iterable[Result]) -> list[Result]:
    """A copied file or folder would pass for a repeat that agrees perfectly."""
    return list({fingerprint(result): result for result in results}.values())


def gather(results: Sequence[Result], pool_builds: bool = False) -> list[Measured]:
    """Gather repeats, in the order first measured. Results whose identities differ are never pooled."""
    same_names: dict[tuple[str, ...], list[Result]] = defaultdict(list)
    for result in results:
        same_names[key_of(result["identity"], (*TEST_KEYS, "variant"))].append(result)
    varied = ("build",) if pool_builds else ()
    return [Measured(repeats) for members in same_names.values() for repeats in split_unlike(members, varied)]


def split_unlike(results: Sequence[Result], varied: Sequence[str] = ()) -> list[list[Result]]:
    """Sort results into groups within which no part of the identity differs, but for the `varied` ones."""
    if len(results) == 1:
        return [list(results)]
    groups: list[tuple[Parts, list[Result]]] = []
    # A test without figures may know little of itself, so it joins a group and does not shape one.
    for result in sorted(results, key=lambda result: not has_figures(result)):
        identity = identity_of(result, without=varied)
        for known, members in groups:
            if not differences(known, identity):
                known.update(identity)
                members.append(result)
                break
        else:
            groups.append((identity, [result]))
    return [members for _, members in groups]
