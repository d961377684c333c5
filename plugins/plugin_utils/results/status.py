"""A result's status. Each means one thing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

FAILED = "failed"
NOT_RUN = "not_run"
PARTIAL = "partial"
GENERATOR_LIMITED = "generator_limited"
IRREGULAR = "irregular"
AT_MAX_LOAD = "at_max_load"
PASSED = "passed"
LEFT_OUT = "left_out"

MEANINGS = {
    FAILED: "The test failed, and has no figure",
    NOT_RUN: "The test was planned, but the run holds no result of it",
    PARTIAL: "One part of the test failed, such as one goal or the latency trials. The other figures are good",
    GENERATOR_LIMITED: "The generator could not send or receive the load. The DUT can do at least this",
    IRREGULAR: "The search ran out of time before its bounds were close. The DUT can do at least this",
    AT_MAX_LOAD: "The DUT met a goal at the maximum load, which is line rate unless you set a lower one",
    PASSED: "The figures are the DUT's own",
    LEFT_OUT: "The test was asked for, but this testbed cannot run it",
}
STATUSES = tuple(MEANINGS)  # Worst first.
FAILURES = (FAILED, NOT_RUN, PARTIAL)
"""These fail the playbook, and are failures in JUnit, alerts and metrics."""
WITHOUT_FIGURES = (FAILED, NOT_RUN, LEFT_OUT)

_BY_LIMIT = {"min_load": PARTIAL, "generator": GENERATOR_LIMITED, "timeout": IRREGULAR, "max_load": AT_MAX_LOAD}


def is_failure(result: Mapping[str, Any]) -> bool:
    return result["status"] in FAILURES


def has_figures(result: Mapping[str, Any]) -> bool:
    return result["status"] not in WITHOUT_FIGURES


def status_of(*limits: str | None) -> str:
    """Return the status of a measurement that ended, from the `limit` of each of its headline figures."""
    if limits and all(limit == "min_load" for limit in limits):
        return FAILED
    return next((status for limit, status in _BY_LIMIT.items() if limit in limits), PASSED)
