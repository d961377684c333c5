"""Absolute thresholds, such as at least 10 Mpps for a test. They need no baseline."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...module_utils import values
from ...module_utils.errors import BenchError
from ..results.figures import Figure, Measured
from ..results.selection import KEYS, Selection, parse_selection
from .definitions import definitions
from .noise import shown_positive, uncertainty
from .wording import figure_name, full_name, quantity

_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}
_RATES = {"pps": ("pps", 1.0), "cps": ("cps", 1.0), "rps": ("rps", 1.0), "bps": ("Gbps", 1e-9)}
# Each unit as typed, with the unit of the results and its size in that.
_UNITS = {
    prefix + typed: (unit, factor * size)
    for typed, (unit, size) in _RATES.items()
    for prefix, factor in _PREFIXES.items()
} | {"s": ("s", 1.0), "ms": ("s", 1e-3), "us": ("s", 1e-6), "µs": ("s", 1e-6), "%": ("%", 1.0)}
_SECONDS = {"ms": 1e-3, "us": 1e-6, "ns": 1e-9}


@dataclass(frozen=True)
class Threshold:
    tests: Selection
    metric: str  # Empty for every figure in the unit, but for latency.
    at_least: bool
    limit: float
    unit: str
    text: str

    def applies_to(self, figure: Figure) -> bool:
        if self.unit != ("s" if figure.unit in _SECONDS else figure.unit):
            return False
        if self.metric:
            return figure.name in (self.metric, f"{self.metric}_bandwidth")
        return not figure.load


def parse_thresholds(given: object) -> list[Threshold]:
    found = []
    for entry in definitions(given, "threshold"):
        spec = values.mapping(entry, "a threshold", (*KEYS, "metric", "at_least", "at_most"))
        conditions = {key: spec[key] for key in KEYS if key in spec}
        if "at_least" not in spec and "at_most" not in spec:
            raise BenchError("a threshold needs at_least or at_most, such as at_least: 10 Mpps")
        for side in filter(spec.__contains__, ("at_least", "at_most")):
            limit, unit = _limit(spec[side], side)
            tests = parse_selection([conditions], "report_thresholds")
            text = f"{side.replace('_', ' ')} {str(spec[side]).strip()}"
            metric = str(spec.get("metric", "")).strip().lower()
            found.append(Threshold(tests, metric, side == "at_least", limit, unit, text))
    return found


def _limit(given: object, side: str) -> tuple[float, str]:
    match = re.fullmatch(r"(.*?)\s*([a-zµ%]*)", str(given).strip().lower(), re.DOTALL)
    if not match or match[2] not in _UNITS:
        raise BenchError(
            f"{side} of a threshold must be a number and its unit, not '{given}'"
            " (units: pps, cps, rps and bps, each with k, M or G; s, ms, us; %)"
        )
    unit, size = _UNITS[match[2]]
    return values.number(match[1], f"{side} of a threshold") * size, unit


def check(threshold: Threshold, tests: Sequence[Measured]) -> Iterator[tuple[Measured | None, str]]:
    """Yield each test that the threshold is for, with why it is not shown to be met. The text is empty if it is."""
    checked = []
    for test in tests:
        if not threshold.tests.admits(test.results[0]):
            continue
        name = full_name(test.identity)
        figures = list(filter(threshold.applies_to, test.figures.values()))
        if test.failures:
            yield test, f"{name} failed, and must reach {threshold.text}"
        for figure in figures:
            fault = _fault(threshold, test, figure)
            yield test, fault and f"{name}: {figure_name(figure)} {fault}"
        if figures or test.failures:
            checked.append(test.results[0])
    for part in _one_pattern_each(threshold.tests) if checked else [threshold.tests]:
        if not any(map(part.admits, checked)):
            which = " ".join(filter(None, [*part.as_list(), threshold.metric])) or "any test"
            yield None, f"no result has a figure for the threshold of {threshold.text} on {which}"


def _one_pattern_each(tests: Selection) -> list[Selection]:
    """One name of a list may be misspelt, or its test left out, while the others match."""
    return [
        replace(tests, conditions={key: [pattern]})
        for key, patterns in tests.conditions.items()
        for pattern in patterns
    ]


def _fault(threshold: Threshold, test: Measured, figure: Figure) -> str:
    if figure.mean is None:
        return f"has no value, and must be {threshold.text}"
    if lacking := test.repeats_lacking(figure):
        return f"has no value in {lacking} of {len(test.results)} repeats, and must be {threshold.text}"
    limit = threshold.limit / _SECONDS.get(figure.unit, 1.0)
    margin = figure.mean - limit if threshold.at_least else limit - figure.mean
    found = f"is {quantity(figure.mean, figure.unit)}, and must be {threshold.text}"
    # The true figure may be anywhere above a lower bound.
    if figure.at_least and (figure.mean < limit or not threshold.at_least):
        return f"{found}: cannot tell (it is only a lower bound)"
    if margin < 0:
        return found
    noise = None if figure.at_least and figure.stdev is None else uncertainty(test, figure)
    if noise and not shown_positive(margin, [noise]):
        return f"{found}: cannot tell (the noise is larger than the margin; raise benchmark_repeat)"
    return ""
