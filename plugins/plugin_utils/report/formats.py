"""Results as CSV, for other programs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain

from ..results.figures import Metric, labels_text
from ..results.result import Result
from ..results.status import is_failure, status_of
from .cells import csv_field, csv_text
from .wording import short_name

_IDENTITY = ("testbed", "dut", "nic", "driver", "test", "frame", "cores", "method")
COLUMNS = (
    *_IDENTITY,
    "metric",
    "value",
    "stdev",
    "unit",
    "status",
    "labels",
    "build",
    "repeat",
    "rehearsal",
    "message",
    "variant",
    "started",
    "tag",
)


def as_csv(results: Sequence[Result]) -> str:
    """Write a row for each metric. A test that has none gets one row with no value."""
    return csv_text(chain([COLUMNS], *map(_rows, results)))


def _rows(result: Result) -> Iterator[list[object]]:
    identity = result["identity"]
    head = [csv_field(identity[key]) for key in _IDENTITY]
    rest = (identity["build"], identity["repeat"], str(result["rehearsal"]).lower(), result["message"])
    tail = [*map(csv_field, rest), csv_field(identity.get("variant", "")), result["started"], identity.get("tag", "")]
    for metric in result["metrics"]:
        status = _status(result, metric)
        labels = csv_field(labels_text(metric))
        figure = (csv_field(metric["name"]), metric["value"], metric["stdev"], csv_field(metric["unit"]))
        yield [*head, *figure, status, labels, *tail]
    if not result["metrics"]:
        yield [*head, "", "", "", "", result["status"], "", *tail]


def _status(result: Result, metric: Metric) -> str:
    """A failure shows in every row of its result. Otherwise each figure has its own status."""
    if is_failure(result):
        return result["status"]
    return "missing" if metric["value"] is None else status_of(metric["limit"])


def duration_s(result: Result) -> float:
    return (datetime.fromisoformat(result["ended"]) - datetime.fromisoformat(result["started"])).total_seconds()


def title(result: Result) -> str:
    identity = result["identity"]
    return short_name(identity) + (f" #{identity['repeat']}" if identity["repeat"] > 1 else "")
