"""Tables that users define in YAML, with JMESPath over the report's tests."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from ...module_utils import values
from ...module_utils.errors import BenchError, unknown
from ..plan.files import entries
from ..results.figures import Measured
from .cells import Cell, Table
from .changes import place_of
from .comparison import Change


@dataclass(frozen=True)
class Column:
    title: str
    value: Any  # A compiled expression.
    divide_by: float
    decimals: int | None


@dataclass(frozen=True)
class OwnTable:
    name: str
    title: str
    rows: Any
    columns: list[Column]
    sort: str


def parse_tables(given: object) -> list[OwnTable]:
    """Read definitions, or the names of files that hold them."""
    tables: dict[str, OwnTable] = {}
    for item in given.split(",") if isinstance(given, str) else values.listed(given):
        for entry in _read(Path(item.strip()).expanduser()) if isinstance(item, str) else [item]:
            table = _table(entry)
            if tables.setdefault(table.name.lower(), table) is not table:
                raise BenchError(f"two tables are named '{table.name}'")
    return list(tables.values())


def _read(path: Path) -> list[Any]:
    try:
        found = entries(path)
    except OSError as error:
        raise BenchError(f"the tables in {path} cannot be read: {error.strerror}") from None
    if not found:
        raise BenchError(f"{path} defines no table")
    return found


def _table(entry: object) -> OwnTable:
    spec = values.mapping(entry, "a table", ("name", "title", "rows", "columns", "sort"))
    name = str(spec.get("name", "")).strip()
    if not re.fullmatch(r"\w[\w .-]{0,99}", name):
        raise BenchError(f"a table needs a name of letters, digits, '.', '-' and '_' for its files, not '{name}'")
    columns = [_column(name, *each) for each in values.mapping(spec.get("columns"), f"the columns of {name}").items()]
    if not columns:
        raise BenchError(f"the table {name} needs columns: a mapping of titles to JMESPath expressions")
    sort = str(spec.get("sort", "")).strip()
    if sort and sort.removeprefix("-") not in (titles := [column.title for column in columns]):
        raise unknown(f"column to sort the table {name} by", sort.removeprefix("-"), titles)
    return OwnTable(name, str(spec.get("title", name)), _compiled(spec.get("rows", "@"), name), columns, sort)


def _column(table: str, title: str, given: object) -> Column:
    what = f"the column {title} of the table {table}"
    spec = values.mapping(
        given if isinstance(given, dict) else {"value": given}, what, ("value", "divide_by", "decimals")
    )
    return Column(
        title,
        _compiled(spec.get("value", ""), table),
        values.number(spec.get("divide_by", 1), f"divide_by in {what}", "pps", low=1e-30),
        values.integer(spec["decimals"], f"decimals in {what}", high=15) if "decimals" in spec else None,
    )


def _compiled(expression: object, table: str) -> Any:
    if not isinstance(expression, str):
        raise BenchError(f"in the table {table}, YAML did not read {expression} as text; put the expression in quotes")
    try:
        return jmespath.compile(expression)
    except JMESPathError as error:
        raise BenchError(f"in the table {table}, '{expression}' is not JMESPath: {error}") from None


def records(tests: Sequence[Measured], changes: Sequence[Change]) -> list[dict[str, Any]]:
    """Return what the expressions see."""
    compared = {(place_of(change.test), change.new.name): change for change in changes if change.new}
    found = []
    for test in tests:
        metrics = {}
        for name, figure in test.figures.items():
            metrics[name] = {key: getattr(figure, key) for key in ("mean", "stdev", "values", "unit", "at_least")}
            if change := compared.get((place_of(test), name)):
                metrics[name] |= {"baseline": change.old and change.old.mean, "verdict": change.verdict}
                metrics[name] |= {"change": change.percent, "change_stdev": change.percent_stdev}
        outcome = {"status": test.status, "message": test.message, "metrics": metrics, "results": test.results}
        found.append({**{key: value for key, value in test.identity.items() if key != "repeat"}, **outcome})
    return found


def fill(table: OwnTable, data: list[dict[str, Any]]) -> Table:
    try:
        chosen = table.rows.search(data)
        if not isinstance(chosen, list):
            raise BenchError(f"the rows of the table {table.name} must be a list, such as [?method == 'mrr']")
        cells = [[_cell(column, column.value.search(row)) for column in table.columns] for row in chosen]
    except (JMESPathError, TypeError) as error:
        raise BenchError(f"the table {table.name} cannot be filled: {str(error)[:300]}") from None
    header = [column.title for column in table.columns]
    if table.sort:
        at = header.index(table.sort.removeprefix("-"))
        cells.sort(key=lambda row: (row[at].number or 0, row[at].text), reverse=table.sort.startswith("-"))
        cells.sort(key=lambda row: not row[at].text)
    # JMESPath gives null for a misspelt name.
    empty = [title for at, title in enumerate(header) if cells and not any(row[at].text for row in cells)]
    notes = [f"No row has a value for {', '.join(empty)}."] if empty else [] if cells else ["No test matches."]
    return Table(header, cells, notes=notes)


def _cell(column: Column, value: object) -> Cell:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return Cell("" if value is None else value if isinstance(value, str) else json.dumps(value))
    number = value / column.divide_by
    text = f"{number:.12g}" if column.decimals is None else f"{number:.{column.decimals}f}"
    return Cell(text, float(text) if "." in text or "e" in text else int(text))
