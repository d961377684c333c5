"""A history turned on its side: for each test and metric, one point a run."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..results.figures import AT_LEAST, better_sign
from ..results.identity import TEST_KEYS, differences
from ..results.status import FAILURES
from .dips import Dips, find_dips
from .groups import Series, group_starts
from .shifts import Shift, find_shifts

_DESCRIBING = (*TEST_KEYS, "metric", "unit", "goal", "trials", "settings")
_RECENT_RUNS = 5


@dataclass
class Outcomes:
    """How one test of one job has fared, whatever its metrics."""

    identity: dict[str, str]
    last_run: int  # Times are seconds since 1970.
    last_passed: int | None
    failed: list[int]
    message: str  # Of the last failure.
    recent_runs: list[int]

    @property
    def failing_runs(self) -> int:
        return sum(time > (self.last_passed or 0) for time in self.failed)


@dataclass
class Trend:
    identity: dict[str, str]  # With the metric, its unit and its goal.
    outcomes: Outcomes
    values: Series
    times: NDArray[np.int64]
    bounded: NDArray[np.bool_]
    builds: NDArray[np.object_]
    environments: NDArray[np.object_]
    starts: list[int] = field(default_factory=list)
    shifts: list[Shift] = field(default_factory=list)

    @cached_property
    def means(self) -> Series:
        return np.add.reduceat(self.values, self.starts) / np.diff([*self.starts, len(self.values)])

    @cached_property
    def marks(self) -> dict[int, str]:
        """Return each run whose settings or hosts differ from the run before, with what differs."""
        found = {}
        for run in np.flatnonzero(self.environments[1:] != self.environments[:-1]).tolist():
            if changed := differences(*map(json.loads, self.environments[run : run + 2])):
                found[run + 1] = " ".join(f"{what} went from {old} to {new}." for what, old, new in changed)
        return found

    @cached_property
    def dips(self) -> Dips | None:
        return find_dips(self.values, better_sign(self.identity["unit"]))

    @property
    def goal(self) -> dict[str, Any]:
        return dict(json.loads(self.identity["goal"] or "{}"))


@dataclass(frozen=True)
class Trends:
    trends: list[Trend]
    outcomes: list[Outcomes]
    runs: int


def make_trends(runs: Iterable[pl.DataFrame], most_runs: int) -> Trends:
    """Builds that were measured in alternation are patches, and stay out of the trend."""
    parts: list[pl.DataFrame] = []
    names: list[pl.DataFrame] = []
    known = pl.Series(dtype=pl.UInt64)
    for rows in runs:
        if not (rows := _keyed(rows.filter(pl.col("variant") == ""))).is_empty():
            parts.append(_points(rows))
            names.append(
                rows.filter(~pl.col("series").is_in(known.implode()))
                .select("series", "case", *_DESCRIBING)
                .unique("series")
            )
            known = pl.concat([known, names[-1]["series"]], rechunk=True)
    if not parts:
        return Trends([], [], 0)
    count, points = len(parts), _with_jobs(pl.concat(parts))
    parts.clear()
    described = points.select("series", "job").unique().join(pl.concat(names), on="series").cast({"job": pl.String})
    described, points = _keyed_by_job(described.sort(*_DESCRIBING, "job")), _keyed_by_job(points).drop("job")
    identities = {row["series"]: row for row in described.to_dicts()}
    outcomes = _outcomes(points, {row["case"]: row for row in identities.values()})
    points = points.drop_nulls("value").drop("case", "failed", "message").sort("series", "started")
    # A run that was once stored without its first result has two files.
    points = points.filter(
        pl.any_horizontal(pl.col(key).ne_missing(pl.col(key).shift()) for key in ("series", "started"))
    )
    columns = [points[name].to_numpy() for name in ("value", "time", "bounded")]
    columns += [_shared_texts(points[name]) for name in ("build", "environment")]
    found, end = {}, 0
    for length, series in points["series"].rle().struct.unnest().iter_rows():
        end += length
        values, times, bounded, builds, environments = (each[end - min(length, most_runs) : end] for each in columns)
        identity = identities[series]
        found[series] = Trend(identity, outcomes[identity["case"]], values, times, bounded, builds, environments)
    trends = [found[series] for series in identities if series in found]
    levels = [trend.values for trend in trends]
    shifts = find_shifts(levels, [trend.goal.get("relative_width", 0) for trend in trends])
    for trend, starts, own in zip(trends, group_starts(levels), shifts, strict=True):
        trend.starts, trend.shifts = starts, own
    return Trends(trends, list(outcomes.values()), count)


def _shared_texts(column: pl.Series) -> NDArray[np.object_]:
    """Make one string for each distinct text, not for each of a million points."""
    distinct = column.unique()
    codes = distinct.to_physical().to_numpy()
    texts = np.empty(codes.max(initial=0) + 1, object)
    texts[codes] = distinct.to_list()
    return texts[column.to_physical().to_numpy()]


def _keyed(rows: pl.DataFrame) -> pl.DataFrame:
    """Another goal or number of trials is another trend. Other settings may change within one, and are marked."""
    cores = pl.col("cores").str.replace(r"^\d+t(\d+c)$", "$1")
    keys = [*(cores if key == "cores" else pl.col(key) for key in TEST_KEYS), pl.col("rehearsal")]
    rows = rows.with_columns(
        job=_from_environment("job"),
        trials=_from_environment("trial_count").fill_null(""),
        settings=_from_environment("own settings").fill_null(""),
    )
    series = pl.struct(*keys, "metric", "unit", "goal", "trials", "settings")
    return rows.with_columns(case=pl.struct(keys).hash(), series=series.hash())


def _from_environment(key: str) -> pl.Expr:
    """This is many times faster than parsing all of each row's JSON."""
    return pl.col("environment").str.extract(rf'"{key}": ("(?:[^"\\]|\\.)*")').str.json_decode(pl.String)


def _with_jobs(points: pl.DataFrame) -> pl.DataFrame:
    """Older runs do not name their job. Each job continues those of their trends that it measures in the same way."""
    named, unnamed = points.filter(pl.col("job").is_not_null()), points.filter(pl.col("job").is_null()).drop("job")
    jobs = named.group_by("case", "job").agg(own=pl.col("series").unique(), any_figure=pl.col("has_metric").any())
    heirs = (
        unnamed.select("series", "case", "has_metric")
        .unique()
        .join(jobs, on="case")
        # Where either side has only failed, nothing shows how it measures.
        .filter(pl.col("own").list.contains(pl.col("series")) | ~pl.col("has_metric") | ~pl.col("any_figure"))
        .select("series", "job")
    )
    inherited = unnamed.join(heirs, on="series", how="left").with_columns(pl.col("job").fill_null(""))
    return pl.concat([named, inherited.select(named.columns)]).drop("has_metric")


def _keyed_by_job(rows: pl.DataFrame) -> pl.DataFrame:
    job = pl.col("job").cast(pl.String)
    return rows.with_columns(case=pl.struct("case", job).hash(), series=pl.struct("series", job).hash())


def _points(rows: pl.DataFrame) -> pl.DataFrame:
    """A run's repeats make one point."""
    lost = pl.col("limited_by").eq_missing("min_load")
    rows = rows.with_columns(
        failed=lost | pl.col("status").is_in(FAILURES),
        has_metric=pl.col("metric") != "",
        lost=lost,
        bounded=pl.col("limited_by").is_in(AT_LEAST).fill_null(False),
    )
    points = (
        rows.sort("failed", maintain_order=True)
        .group_by("series")
        .agg(
            pl.last("case", "job", "has_metric", "run_started", "build", "environment", "message", "failed"),
            pl.min("started"),
            pl.max("lost", "bounded"),
            pl.mean("value"),
        )
    )
    return points.select(
        "series",
        "case",
        "failed",
        "bounded",
        "has_metric",
        pl.col("job", "build", "environment").cast(pl.Categorical),
        pl.when("failed").then("message").cast(pl.Categorical),
        pl.when(~pl.col("lost")).then("value"),
        started=pl.col("started").dt.epoch("ms"),
        time=pl.col("run_started").dt.epoch("s"),
    )


def _outcomes(points: pl.DataFrame, identities: dict[int, dict[str, str]]) -> dict[int, Outcomes]:
    failures = points.filter("failed").sort("time").select("case", "time", "message")
    failed = {
        case: rest
        for case, *rest in failures.group_by("case").agg(pl.col("time").unique().sort(), pl.last("message")).iter_rows()
    }
    passes = points.select("case", "time").join(failures, ["case", "time"], "anti")
    passed = dict(passes.group_by("case").agg(pl.max("time")).iter_rows())
    recent = dict(points.group_by("case").agg(pl.col("time").unique().sort().tail(_RECENT_RUNS)).iter_rows())
    outcomes = {}
    for case, identity in identities.items():
        times, message = failed.get(case, ([], ""))
        outcomes[case] = Outcomes(
            identity=identity,
            last_run=recent[case][-1],
            last_passed=passed.get(case),
            failed=times,
            message=message,
            recent_runs=recent[case],
        )
    return outcomes
