"""Results as partitioned Parquet: a file for each run of each testbed, and a row for each metric.

Writers share no file and no index, so they need no lock. A file is named after its content's first result, so the
same run lands on the same name whoever stores it, and from whichever folder.
"""

from __future__ import annotations

import hashlib
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote, unquote

import polars as pl

from ..results.circumstances import circumstances
from ..results.figures import goal_of, headlines, labels_text
from ..results.result import Result
from ..results.shelf import Shelf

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
COLUMNS = ["format", "run", "run_started", *_OF_RESULT, *list(_OF_METRIC)[1:]]
_READERS = 8


def store(shelf: Shelf, run: str, results: Sequence[Result]) -> bool:
    """Add a whole run, and say whether that changed anything."""
    by_testbed, changed = defaultdict(list), False
    for result in sorted(results, key=lambda result: result["started"]):
        by_testbed[result["identity"]["testbed"]].append(result)
    for testbed, members in by_testbed.items():
        # A resumed run measures its failed tests again, so only one that passed is sure to stay.
        first = next((result for result in members if result["status"] != "failed"), members[0])
        started = datetime.fromisoformat(first["started"])
        mark = json.dumps([first[key] for key in ("identity", "started", "ended", "metrics")], sort_keys=True)
        name = file_name(testbed, started, hashlib.sha256(mark.encode()).hexdigest()[:12])
        if (data := as_parquet(rows_of(run, started, members))) != shelf.get(name):
            shelf.put(name, data)
            changed = True
    return changed


def file_name(testbed: str, started: datetime, mark: str) -> str:
    return f"testbed={quote(testbed or '-', safe='')}/month={started:%Y-%m}/{started:%Y%m%d-%H%M%S}-{mark}.parquet"


def rows_of(run: str, started: datetime, results: Sequence[Result]) -> pl.DataFrame:
    """The testbed is in the path only, since Athena refuses a column that is also a partition."""
    heads, metrics = [], []
    for index, result in enumerate(results):
        identity, main = result["identity"], {id(metric) for metric in headlines(result)}
        names = (identity.get(key, "") for key in _IDENTITY)
        outcome = (result["rehearsal"], result["status"], result["message"], json.dumps(circumstances(result)))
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


def as_parquet(rows: pl.DataFrame) -> bytes:
    """Headline rows come first, and small row groups let a reader of trends pass over the rest."""
    out = io.BytesIO()
    rows.write_parquet(out, row_group_size=16384)
    return out.getvalue()


def read_runs(shelf: Shelf, days: int, skipped: list[str]) -> Iterator[pl.DataFrame]:
    """Yield each run's headline rows, oldest first, for so many days before the newest. Name the other files."""
    matches = {name: _NAME.fullmatch(name) for name in shelf.names("testbed=")}
    skipped += [f"{name} in the history is not one of its files" for name, match in matches.items() if not match]
    files = sorted((match[2], name, unquote(match[1])) for name, match in matches.items() if match)
    since = f"{datetime.strptime(files[-1][0], '%Y%m%d-%H%M%S') - timedelta(days):%Y%m%d-%H%M%S}" if files else ""
    files = [file for file in files if file[0] >= since]
    with ThreadPoolExecutor(_READERS) as pool:
        for first in range(0, len(files), _READERS):  # A few at a time, to bound the memory.
            batch = files[first : first + _READERS]
            for (_, name, testbed), data in zip(batch, pool.map(shelf.get, [file[1] for file in batch]), strict=True):
                try:
                    rows = pl.scan_parquet(data or b"")
                    if (version := rows.select(pl.first("format")).collect().item()) > FORMAT:
                        skipped.append(f"{name} in the history has format {version}; upgrade the collection")
                    else:
                        yield rows.filter("headline").select(*COLUMNS, testbed=pl.lit(testbed)).collect()
                except (pl.exceptions.PolarsError, OSError, TypeError) as error:
                    skipped.append(f"{name} in the history cannot be read: {str(error).splitlines()[0]}")
