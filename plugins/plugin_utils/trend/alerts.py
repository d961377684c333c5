"""What the history says of the tests that a report holds. Other tests are left to the controllers that run them."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from ..outputs.events import FAILURE, MISSING_TEST, UNSTABLE, Event, failure_events
from ..report.cells import Cell
from ..report.wording import counted, full_name
from ..results.figures import Measured
from ..results.identity import key_of
from ..results.status import is_failure
from .dashboard import STYLES, date_text, dips_text, failure_text, kind_of, recent_shifts, shift_text
from .dips import WINDOW_RUNS
from .series import Outcomes, Trend, Trends

_DRIFT_RUNS = 15


class OwnTrends:
    def __init__(self, found: Trends, tests: Sequence[Measured]) -> None:
        # A result of format 1 does not name its job.
        keys = {(key_of(test.identity), test.results[0].get("job")) for test in tests}

        def is_own(identity: Mapping[str, Any]) -> bool:
            return (key_of(identity), identity["job"]) in keys or (key_of(identity), None) in keys

        self._failed = [test for test in tests if test.failures]
        self._trends = [trend for trend in found.trends if is_own(trend.identity)]
        self._outcomes = [each for each in found.outcomes if is_own(each.identity)]
        self._stopped = _stopped(self._outcomes, [each for each in found.outcomes if not is_own(each.identity)])

    def news(self) -> list[Cell]:
        cells = [Cell(_stopped_text(each), None, "failed") for each in self._stopped]
        marks: Counter[str] = Counter()
        for trend in self._trends:
            cells += [Cell(shift_text(trend, s), None, STYLES[kind_of(trend, s)]) for s in recent_shifts(trend)]
            if trend.dips:
                cells.append(Cell(dips_text(trend, trend.dips), None, "failed"))
            if trend.times[-1] == trend.outcomes.last_run and (mark := trend.marks.get(len(trend.times) - 1)):
                marks[mark] += 1
        cells += [Cell(f"In the last run of {counted(count, 'trend')}: {mark}") for mark, count in marks.items()]
        return sorted(cells, key=lambda cell: list(STYLES.values()).index(cell.style))

    def events(self) -> Iterator[Event]:
        """A test that keeps failing, or that stays away, is one event."""
        for each in self._outcomes:
            if each.failing_runs:
                yield Event(FAILURE, {**each.identity, "metric": ""}, failure_text(each), (each.last_passed,))
        yield from failure_events(self._failures_not_in_history())
        for each in self._stopped:
            yield Event(MISSING_TEST, {**each.identity, "metric": ""}, _stopped_text(each), (each.last_run,))
        for trend in self._trends:
            yield from _trend_events(trend)

    def _failures_not_in_history(self) -> list[Measured]:
        """The history goes by when each run began. After a resumed run or a wrong clock, a pass only seems later."""
        outcomes = defaultdict(list)
        for each in self._outcomes:
            outcomes[key_of(each.identity)].append(each)
        found = []
        for test in self._failed:
            failed_at = datetime.fromisoformat(max(r["started"] for r in test.results if is_failure(r))).timestamp()
            own = outcomes[key_of(test.identity)]
            passed_since = any(failed_at < (each.last_passed or 0) <= time.time() for each in own)
            if not passed_since and not any(each.failing_runs for each in own):
                found.append(test)
        return found


def _trend_events(trend: Trend) -> Iterator[Event]:
    identity, times = trend.identity, trend.times.tolist()
    subject = (identity["metric"], identity["goal"], *filter(None, (identity["job"], identity["settings"])))
    for shift in recent_shifts(trend):
        if shift.confirmed:
            earlier = max((other.start for other in trend.shifts if other.start < shift.start), default=-len(times))
            since = max(0, shift.start - _DRIFT_RUNS, (earlier + shift.start) // 2 + 1)
            yield Event(
                kind=kind_of(trend, shift),
                test={**identity, "build": trend.builds[shift.start]},
                text=shift_text(trend, shift),
                subject=subject,
                at=times[shift.start],
                span=(times[since], times[-1]),
            )
    if trend.dips:
        span = (times[-WINDOW_RUNS:][0], times[-1])
        yield Event(UNSTABLE, identity, dips_text(trend, trend.dips), subject, at=times[-1], span=span)


def _stopped(own: Sequence[Outcomes], others: Sequence[Outcomes]) -> list[Outcomes]:
    """Return the tests that were run together with these until lately, and that their newest run lacks."""
    run_times: dict[tuple[str, str], set[int]] = defaultdict(set)
    for each in own:
        run_times[each.identity["testbed"], each.identity["job"]].update(each.recent_runs)
        # Runs of the first release name no job. A test that no job has continued is still among them.
        run_times[each.identity["testbed"], ""].update(each.recent_runs)
    found = []
    for each in others:
        times = run_times.get((each.identity["testbed"], each.identity["job"]), set())
        shared_runs = times.intersection(each.recent_runs)
        # Runs with no job are often made by hand, each with other tests, so there one shared run means nothing.
        enough = len(shared_runs) >= (1 if each.identity["job"] else 2)
        if enough and each.last_run in times and each.last_run < max(times):
            found.append(each)
    return found


def _stopped_text(outcomes: Outcomes) -> str:
    return f"{full_name(outcomes.identity)} is no longer run. Its last run was on {date_text(outcomes.last_run)}."
