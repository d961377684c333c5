"""Reading results of earlier formats as the present one."""

from __future__ import annotations

from .result import FORMAT, Result
from .status import FAILED, PASSED, status_of


def upgraded(result: Result) -> Result:
    """Format 1 called three outcomes `irregular`: the maximum load, no throughput, and a search out of time."""
    if result["format"] == FORMAT:
        return result
    status = result["status"]
    limits = [metric["limit"] for metric in result["metrics"] if not metric["labels"]]
    if status not in (PASSED, FAILED) and any(limits):
        status = status_of(*limits)
    return {**result, "format": FORMAT, "status": status}
