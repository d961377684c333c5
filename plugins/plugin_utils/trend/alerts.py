"""What the history says of the tests that a report holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..outputs.events import Event
from ..report.cells import Cell
from ..results.figures import Measured, key_of
from .dashboard import STYLES, failure_text, kind_of, recent_shifts, shift_text
from .series import Trend, Trends
from .shifts import Shift

_DRIFT_RUNS = 15


def _own_shifts(found: Trends, tests: Sequence[Measured]) -> Iterator[tuple[Trend, Shift]]:
    keys = {key_of(test.identity) for test in tests}
    return ((t, shift) for t in found.trends if key_of(t.identity) in keys for shift in recent_shifts(t))


def trend_news(found: Trends, tests: Sequence[Measured]) -> list[Cell]:
    cells = [Cell(shift_text(*each), None, STYLES[kind_of(*each)]) for each in _own_shifts(found, tests)]
    return sorted(cells, key=lambda cell: list(STYLES.values()).index(cell.style))


def trend_events(found: Trends, tests: Sequence[Measured]) -> Iterator[Event]:
    """Other tests are left to the controllers that run them. A test that keeps failing is one event."""
    keys = {key_of(test.identity) for test in tests}
    for outcomes in found.outcomes:
        if outcomes.failing_runs and key_of(outcomes.identity) in keys:
            test = {**outcomes.identity, "metric": ""}
            yield Event("failure", test, failure_text(outcomes), (outcomes.last_passed,))
    for trend, shift in _own_shifts(found, tests):
        if shift.confirmed:
            earlier = max(
                (other.start for other in trend.shifts if other.start < shift.start), default=-len(trend.times)
            )
            since = max(0, shift.start - _DRIFT_RUNS, (earlier + shift.start) // 2 + 1)
            yield Event(
                kind_of(trend, shift),
                {**trend.identity, "build": trend.builds[shift.start]},
                shift_text(trend, shift),
                (trend.identity["metric"], trend.identity["goal"]),
                int(trend.times[shift.start]),
                (int(trend.times[since]), int(trend.times[-1])),
            )
