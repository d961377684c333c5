"""Results as partitioned Parquet: a file for each run of each testbed, and a row for each metric.

Writers share no index, so they need no lock. A file is named after its first result, so the same run lands on the same
name whoever stores it, and from whichever folder. Storing a run again adds to its file, and never takes a figure away.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote, unquote

import polars as pl

from ...module_utils.errors import BenchError
from ..report.twins import own_settings
from ..results.circumstances import circumstances
from ..results.figures import gather, headlines, labels_text
from ..results.identity import goal_of
from ..results.result import Result
from ..results.shelf import Shelf
from ..results.status import FAILURES, LEFT_OUT, NOT_RUN, has_figures
from .parquet import as_parquet, has_checksum

FORMAT = 1
_NAME = re.compile(r"testbed=([^/]+)/month=[^/]+/(\d{8}-\d{6})-\w+\.parquet")
_IDENTITY = ("dut", "build", "variant", "nic", "driver", "test", "frame", "cores", "method")
_TIME = pl.Datetime("us", "UTC")
_OF_RESULT: dict[str, Any] = {
    "started": _TIME,
    **dict.fromkeys(_IDENTITY, pl.String),
    "repeat": pl.Int32,
    "rehearsal": pl.Boolean,
    **dict.fromkeys(("status", "message", "environment"), pl.String),
}
_OF_METRIC: dict[str, Any] = {
    "result": pl.UInt32,
    **dict.fromkeys(("metric", "labels"), pl.String),
    **dict.fromkeys(("value", "stdev"), pl.Float64),
    **dict.fromkeys(("unit", "limited_by"), pl.String),
    "headline": pl.Boolean,
    "goal": pl.String,
}
_SCHEMA: dict[str, Any] = {"format": pl.Int32, "run": pl.String, "run_started": _TIME, **_OF_RESULT, **_OF_METRIC}
del _SCHEMA["result"]
COLUMNS = list(_SCHEMA)
_STAMP = "%Y%m%d-%H%M%S"
_READERS = 8
_DAY = timedelta(days=1)


def store(shelf: Shelf, run: str, results: Sequence[Result]) -> bool:
    """Add a run, and say whether that changed anything."""
    by_testbed, changed = defaultdict(list), False
    for result in sorted(results, key=lambda result: result["started"]):
        if result["status"] != LEFT_OUT:
            by_testbed[result["identity"]["testbed"]].append(result)
    for testbed, members in by_testbed.items():
        # A resumed run measures its failed tests again, so only one that passed is sure to stay.
        first = next(filter(has_figures, members), members[0])
        started = datetime.fromisoformat(first["started"])
        rows = rows_of(run, started, members)
        mark = json.dumps([first[key] for key in ("identity", "started", "ended", "metrics")], sort_keys=True)
        name = file_name(testbed, started, hashlib.sha256(mark.encode()).hexdigest()[:12])
        files = {name: rows}
        if stored := _stored_already(shelf, testbed, rows):
            files = {name: merged for name, old in stored.items() if not (merged := _merged(old, rows)).equals(old)}
        for name, content in files.items():
            shelf.put(name, as_parquet(content))
            changed = True
    return changed


def file_name(testbed: str, started: datetime, mark: str) -> str:
    return f"{_folder_of(testbed)}/month={started:%Y-%m}/{started:{_STAMP}}-{mark}.parquet"


def _folder_of(testbed: str) -> str:
    return f"testbed={quote(testbed or '-', safe='')}"


def _stored_already(shelf: Shelf, testbed: str, rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Find the files of this run, whose first result may since have been damaged, or measured again."""
    run, times = rows["run"][0], rows["started"].sort()
    # A run's folder is named after the time when it began. Any other name may be used by many runs.
    began = re.match(r"\d{8}-\d{6}(?=-)", run)
    earliest = min(f"{times[0] - _DAY:{_STAMP}}", began[0] if began else "9")
    latest = f"{times[-1] + _DAY:{_STAMP}}"
    found = {}
    for name in shelf.names(_folder_of(testbed)):
        match = _NAME.fullmatch(name)
        if match and name.startswith(f"{_folder_of(testbed)}/") and earliest <= match[2] <= latest:
            with suppress(_UnreadableError):  # The trends name it.
                old = _read(shelf.get(name))
                shared = old.join(rows, on=["started", *_IDENTITY, "repeat", "metric", "value"], nulls_equal=True)
                if (began and old["run"][0] == run) or not shared.is_empty():
                    found[name] = old
    return found


def _merged(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Keep the results of both, but for a failure that the other side has measured again since."""
    test = ["dut", "variant", "nic", "driver", "test", "frame", "method", "repeat", "physical_cores"]
    result = [*test, "started", "status"]
    physical_cores = pl.col("cores").str.replace(r"^\d+t", "")
    old, new = (side.with_columns(physical_cores=physical_cores) for side in (old, new))
    only_old, only_new = old.join(new, on=result[:-1], how="anti"), new.join(old, on=result[:-1], how="anti")

    def superseded(side: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
        others = other.select(*test, again="started", other_ran=pl.col("status") != NOT_RUN)
        pairs = side.filter(pl.col("status").is_in(FAILURES)).join(others, on=test)
        ran, later = pl.col("status") != NOT_RUN, pl.col("again") > pl.col("started")
        return pairs.filter(pl.when(ran == pl.col("other_ran")).then(later).otherwise("other_ran"))

    kept = [
        old.join(superseded(only_old, only_new), on=result, how="anti", maintain_order="left"),
        only_new.join(superseded(only_new, only_old), on=result, how="anti", maintain_order="left"),
    ]
    merged = pl.concat(kept).with_columns(run=pl.lit(old["run"][0]), run_started=pl.lit(old["run_started"][0], _TIME))
    return merged.sort("headline", descending=True, maintain_order=True).select(COLUMNS)


def rows_of(run: str, started: datetime, results: Sequence[Result]) -> pl.DataFrame:
    """The testbed is in the path only, since Athena refuses a column that is also a partition."""
    heads, metrics = [], []
    twins = {id(result): text for test, text in own_settings(gather(results)).items() for result in test.results}
    for index, result in enumerate(results):
        identity, main = result["identity"], {id(metric) for metric in headlines(result)}
        names = (identity.get(key, "") for key in _IDENTITY)
        environment = {"job": result["job"]} if "job" in result else {}
        if id(result) in twins:
            environment["own settings"] = twins[id(result)]
        environment |= circumstances(result)
        outcome = (result["rehearsal"], result["status"], result["message"], json.dumps(environment))
        heads.append((datetime.fromisoformat(result["started"]), *names, identity["repeat"], *outcome))
        for each in result["metrics"]:
            goal = json.dumps(goal_of(result, each["name"]), sort_keys=True) if id(each) in main else ""
            figure = (each["value"], each["stdev"], each["unit"], each["limit"])
            metrics.append((index, each["name"], labels_text(each), *figure, id(each) in main, goal))
        if not main:
            metrics.append((index, "", "", None, None, "", None, True, ""))
    rows = pl.DataFrame(metrics, _OF_METRIC, orient="row").sort("headline", descending=True, maintain_order=True)
    return (
        pl.DataFrame(heads, _OF_RESULT, orient="row")[rows["result"]]
        .hstack(rows)
        .with_columns(format=pl.lit(FORMAT, pl.Int32), run=pl.lit(run), run_started=pl.lit(started, _TIME))
        .select(COLUMNS)
    )


def read_runs(shelf: Shelf, days: int, skipped: list[str], reported: str = "") -> Iterator[pl.DataFrame]:
    """Yield each run's headline rows, oldest first, for so many days before the newest. Name the other files.

    A file that is dated after today, and after the time of the run that is `reported`, comes from a wrong clock.
    """
    present = max(datetime.now(UTC), datetime.fromisoformat(reported)) if reported else datetime.now(UTC)
    files = []
    for name in shelf.names("testbed="):
        match, started = _NAME.fullmatch(name), None
        with suppress(ValueError):
            started = datetime.strptime(match[2] if match else "", _STAMP).replace(tzinfo=UTC)
        if not match or not started:
            skipped.append(f"{name} in the history is not one of its files")
        elif started > present + _DAY:
            skipped.append(f"{name} in the history is dated in the future, so it is left out")
        else:
            files.append((started, name, unquote(match[1])))
    files.sort()
    files = [file for file in files if files[-1][0] - file[0] <= timedelta(days)]
    with ThreadPoolExecutor(_READERS) as pool:
        for first in range(0, len(files), _READERS):  # A few at a time, to bound the memory.
            batch = files[first : first + _READERS]
            for (_, name, testbed), data in zip(batch, pool.map(shelf.get, [file[1] for file in batch]), strict=True):
                try:
                    yield _read(data, only_headlines=True).with_columns(testbed=pl.lit(testbed))
                except _UnreadableError as error:
                    skipped.append(f"{name} in the history {error}")


class _UnreadableError(Exception):
    """Its message goes after a file's name."""


def _read(data: bytes | None, only_headlines: bool = False) -> pl.DataFrame:
    try:
        intact = has_checksum(data or b"")
        scan = pl.scan_parquet(data or b"")
        if (version := scan.select(pl.first("format")).collect().item()) > FORMAT:
            raise _UnreadableError(f"has format {version}; upgrade the collection")
        rows = (scan.filter("headline") if only_headlines else scan).select(COLUMNS).collect()
        if not intact:
            _check_rows(rows)
    # Polars' panic is no Exception.
    except (BenchError, pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, TypeError) as error:
        first_line = str(error).partition("\n")[0]
        raise _UnreadableError(f"cannot be read: {first_line}") from None
    return rows


def _check_rows(rows: pl.DataFrame) -> None:
    """Find what damage can be found in a file with no checksum."""
    required = rows.drop("value", "stdev", "limited_by")
    if rows.schema != pl.Schema(_SCHEMA) or rows.is_empty() or any(required.null_count().row(0)):
        raise BenchError("its columns are damaged")
    times = rows.select(pl.col("started", "run_started").dt.epoch("d"))
    far_apart = ((times["started"] - times["run_started"]).abs() > 365).any()
    if far_apart or not rows["value"].is_finite().all():
        raise BenchError("its values are damaged")
    try:
        for text in (*rows["environment"].unique(), *rows["goal"].unique()):
            dict(json.loads(text or "{}"))
    except ValueError:
        raise BenchError("its text is damaged") from None
