"""How a result was measured, as the MLRsearch specification asks a report to state it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ...module_utils.values import rate_text
from ..results.result import Result

_METHODS = {
    "mrr": "MRR: the mean receive rate of {trial_count} trials of {trial_duration:g} s at the maximum load.",
    "http": "HTTP: the mean of {trial_count} trials of {trial_duration:g} s, with {connections} connections at once.",
    "bps": "Goodput: what the server received, as the mean of {trial_count} trials of {trial_duration:g} s.",
    "soak": "Soak (PLRsearch): the load with a long-run loss ratio of {loss_ratio:g},"
    " from up to {duration:g} s of trials.",
}
_GOAL = (
    "loss ratio {loss_ratio:g}, exceed ratio {exceed_ratio:g}, final trials of {final_trial_duration:g} s,"
    " duration sum {duration_sum:g} s, relative width {relative_width:g}"
)
_LATENCY = ", p{latency_percentile:g} latency within {latency_limit_us:g} us"
_WAITS = "Late frames count for {late_wait_s:g} s after a trial, and the DUT then rests {rest_s:g} s."
_SAID_APART = ("goals", "generator", "limit_pps", "late_wait_s", "rest_s", "warmup_s")


def statement(result: Result) -> str:
    method, given = result["identity"]["method"], result["identity"]["parameters"]
    rest = _listed({key: value for key, value in given.items() if key not in _SAID_APART})
    parts = [_filled(_METHODS.get(method, ""), given) or f"{method.upper()}{f' ({rest})' if rest else ''}."]
    if goals := given.get("goals"):
        parts += ["MLRsearch, conditional throughput."]
        parts += [
            f"{goal['name'].upper()}: {_filled(_GOAL, goal) or _listed(goal)}{_filled(_LATENCY, goal)}."
            for goal in goals
        ]
    parts += [_filled(_WAITS, given), _filled("The warm-up lasts {warmup_s:g} s.", given)]
    generator = {"type": given.get("generator"), **result.get("generator", {})}
    if generator["type"]:
        parts.append(f"Generator: {generator['type']} {generator.get('version') or ''}".rstrip() + ".")
    if given.get("limit_pps"):
        parts.append(f"The lab limits the DUT to {rate_text(given['limit_pps'])}.")
    return " ".join(filter(None, parts))


def _filled(sentence: str, values: Mapping[str, Any]) -> str:
    """A result from elsewhere may lack any parameter, and then the sentence goes unsaid."""
    with suppress(KeyError, TypeError, ValueError):
        return sentence.format_map(values)
    return ""


def _listed(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} {value}" for key, value in values.items() if value is not None and key != "name")
