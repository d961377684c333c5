"""The trending page, and the same figures as CSV."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np

from ..report.cells import Cell, as_csv, described
from ..report.page import make_page
from ..report.wording import column_unit, full_name, metric_name, percent_text, quantity, with_spread
from ..results.figures import better_sign
from .dips import WINDOW_RUNS, Dips
from .series import Outcomes, Trend, Trends
from .shifts import Shift

WEEK_S, QUARTER_S = 7 * 86400, 91 * 86400
RECENT_RUNS = 30
STYLES = {"regression": "failed", "suspected": "irregular", "progression": "passed", "": ""}
_HEADER = ["Metric", "Trend", "Runs", "Short-term change [%]", "Long-term change [%]"]
_HEADER += ["Regressions", "Progressions", "Failures", "Now", "Last run", "Set-up last changed"]


def date_text(time: int, form: str = "%Y-%m-%d") -> str:
    return format(datetime.fromtimestamp(time, UTC), form)


def kind_of(trend: Trend, shift: Shift) -> str:
    """A rise that is not yet confirmed is no news."""
    if (shift.after - shift.before) * better_sign(trend.identity["unit"]) < 0:
        return "regression" if shift.confirmed else "suspected"
    return "progression" if shift.confirmed else ""


def recent_shifts(trend: Trend) -> list[Shift]:
    """Return the last confirmed change if it is still news, and any suspected one after it."""
    confirmed = [shift for shift in trend.shifts if shift.confirmed and len(trend.values) - shift.start <= RECENT_RUNS]
    found = confirmed[-1:] + [shift for shift in trend.shifts if kind_of(trend, shift) == "suspected"]
    return found if trend.times[-1] > trend.outcomes.last_run - WEEK_S else []  # Or its goals are no longer run.


def trend_name(trend: Trend) -> str:
    return f"{full_name(trend.identity)}: {metric_name(trend.identity['metric'])}"


def shift_text(trend: Trend, shift: Shift) -> str:
    unit, edge = trend.identity["unit"], slice(shift.start - 1, shift.start + 1)
    percent = f" {percent_text(100 * (shift.after / shift.before - 1))}%," if shift.before else ""
    before, after = trend.builds[edge]
    build = after + (f" (before it, {before})" if before != after else "")
    return (
        f"{trend_name(trend)}{percent} {quantity(shift.before, unit)} to {quantity(shift.after, unit)},"
        f" {kind_of(trend, shift).replace('suspected', 'suspected regression')}"
        f" since {date_text(trend.times[shift.start])}{f' at build {build}' if build else ''}."
        + (" The figure is only a lower bound." if trend.bounded[shift.start] else "")
        + (f" {trend.marks[shift.start]}" if shift.start in trend.marks else "")
    )


def dips_text(trend: Trend, dips: Dips) -> str:
    unit, runs = trend.identity["unit"], min(len(trend.values), WINDOW_RUNS)
    return (
        f"{trend_name(trend)} went from its usual {quantity(dips.usual, unit)} to about {quantity(dips.dipped, unit)}"
        f" in {len(dips.runs)} of the last {runs} runs, most recently on {date_text(trend.times[dips.runs[-1]])}."
    )


def failure_text(outcomes: Outcomes) -> str:
    runs = f" in the last {outcomes.failing_runs} runs" if outcomes.failing_runs > 1 else ""
    return f"{full_name(outcomes.identity)} failed{runs}: {outcomes.message}"


def term_changes(trend: Trend) -> tuple[float | None, float | None]:
    """Return the trend's change since a week ago, and against its best in the quarter before then, as CSIT does."""
    levels, now = np.repeat(trend.means, np.diff([*trend.starts, len(trend.values)])), trend.times[-1]
    last = max(1, int(np.searchsorted(trend.times, now - WEEK_S, "right")))
    quarter = levels[min(last - 1, int(np.searchsorted(trend.times, now - QUARTER_S))) : last]
    best = quarter.max() if better_sign(trend.identity["unit"]) > 0 else quarter.min()
    short, long = (round(float(100 * (levels[-1] / then - 1)), 2) if then else None for then in (quarter[-1], best))
    return short, long


def render_trends(found: Trends, skipped: Sequence[str], heading: str) -> dict[str, str]:
    def worst_first(trend: Trend) -> tuple[int, float]:
        state = min((list(STYLES).index(kind_of(trend, shift)) for shift in recent_shifts(trend)), default=len(STYLES))
        return -1 if trend.outcomes.failing_runs else state, (term_changes(trend)[1] or 0) * better_sign(
            trend.identity["unit"]
        )

    trends = sorted(found.trends, key=worst_first)
    table = described([trend.identity for trend in trends], _HEADER, [_row(*each) for each in enumerate(trends)])
    news = [
        (kind_of(t, shift), shift_text(t, shift), index) for index, t in enumerate(trends) for shift in recent_shifts(t)
    ]
    places = {id(trend.outcomes): index for index, trend in enumerate(trends)}
    lists = {
        "Failing": [
            Cell(failure_text(each), None, "failed", places.get(id(each)))
            for each in found.outcomes
            if each.failing_runs
        ]
    }
    lists["Unstable"] = [Cell(dips_text(t, t.dips), None, "failed", index) for index, t in enumerate(trends) if t.dips]
    for title, wanted in (("Regressions", "regression"), ("Suspected", "suspected"), ("Progressions", "progression")):
        lists[title] = [Cell(text, None, STYLES[kind], index) for kind, text, index in news if kind == wanted]
    context = {
        "heading": f"{heading}: trends",
        "runs": found.runs,
        "until": date_text(max((each.last_run for each in found.outcomes), default=0), "%Y-%m-%d %H:%M"),
        "table": table,
        "lists": lists,
        "skipped": skipped,
        "names": list(map(trend_name, trends)),
    }
    return {"trending.html": make_page("trending", context, map(_detail, trends)), "trending.csv": as_csv(table)}


def _axis(trend: Trend) -> str:
    return f"{metric_name(trend.identity['metric'])} [{column_unit(trend.identity['unit'])[0]}]"


def _row(index: int, trend: Trend) -> list[Cell]:
    level, kinds = (
        float(trend.means[-1]) / column_unit(trend.identity["unit"])[1],
        [kind_of(trend, s) for s in trend.shifts],
    )
    failures = sum(time >= trend.times[0] for time in trend.outcomes.failed)
    runs = len(trend.values) - trend.starts[-1]
    state = next((kind_of(trend, s) for s in recent_shifts(trend)[::-1]), "")
    if trend.outcomes.failing_runs:
        state = "failing"
    elif trend.dips:
        state = "unstable"
    return [
        Cell(_axis(trend), opens=index),
        Cell("≥ " * bool(trend.bounded[-1]) + with_spread(level), level, opens=index),
        Cell(str(runs), runs),
        *(Cell() if change is None else Cell(percent_text(change), change) for change in term_changes(trend)),
        *(Cell(str(count), count) for count in (kinds.count("regression"), kinds.count("progression"), int(failures))),
        Cell(state, None, STYLES.get(state, "failed"), index if state else None),
        Cell(date_text(trend.times[-1])),
        Cell(date_text(trend.times[max(trend.marks)]), opens=index) if trend.marks else Cell(),
    ]


def _detail(trend: Trend) -> dict[str, Any]:
    size, builds = column_unit(trend.identity["unit"])[1], trend.builds
    changes = np.flatnonzero(np.append(True, builds[1:] != builds[:-1]))
    return {
        "name": trend_name(trend),
        "axis": _axis(trend),
        "goal": ", ".join(f"{key} {value}" for key, value in trend.goal.items()),
        "times": trend.times.tolist(),
        "values": (trend.values / size).round(7).tolist(),
        "builds": list(zip(changes.tolist(), builds[changes].tolist(), strict=True)),
        "bounded": np.flatnonzero(trend.bounded).tolist(),
        "groups": list(zip(trend.starts, (trend.means / size).tolist(), strict=True)),
        "failed": [time for time in trend.outcomes.failed if time >= trend.times[0]],
        "marks": [{"start": run, "text": text} for run, text in trend.marks.items()],
        "shifts": [
            {"start": shift.start, "kind": kind, "text": shift_text(trend, shift)}
            for shift in trend.shifts
            if (kind := kind_of(trend, shift))
        ],
    }
