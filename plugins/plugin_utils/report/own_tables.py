"""Tables that users define in YAML, with JMESPath over the report's tests."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from ...module_utils import values
from ...module_utils.errors import BenchError, unknown
from ..results.figures import Figure, Measured
from .cells import Cell, Table
from .changes import place_of
from .definitions import definitions
from .qualifiers import Qualifier, Qualifiers
from .table import message_of
from .twins import own_settings
from .verdicts import CANNOT_TELL, Change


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
    for entry in definitions(given, "table"):
        table = _table(entry)
        if tables.setdefault(table.name.lower(), table) is not table:
            raise BenchError(f"two tables are named '{table.name}'")
    return list(tables.values())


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


@dataclass(frozen=True)
class Records:
    tests: list[dict[str, Any]]  # What the expressions see.
    qualifiers: Qualifiers


def records(tests: Sequence[Measured], changes: Sequence[Change]) -> Records:
    compared = {(place_of(change.test), change.new.name): change for change in changes if change.new}
    found, settings = Records([], Qualifiers()), own_settings(tests)
    for test in tests:
        remark = "; ".join(filter(None, (message_of(test), settings.get(test))))
        metrics = {
            name: _metric_record(figure, compared.get((place_of(test), name)), remark, found.qualifiers)
            for name, figure in test.figures.items()
        }
        record = {key: value for key, value in test.identity.items() if key != "repeat"}
        record |= {"status": test.status, "message": test.message, "metrics": metrics, "results": test.results}
        found.tests.append(record)
        for part in (record, *metrics.values(), *test.results):
            found.qualifiers.add(part, Qualifier(remark))
    return found


def _metric_record(figure: Figure, change: Change | None, remark: str, qualifiers: Qualifiers) -> dict[str, Any]:
    record = {key: getattr(figure, key) for key in ("mean", "stdev", "values", "unit", "at_least")}
    for value in (figure.mean, *figure.values):
        qualifiers.add(value, Qualifier(remark, figure.at_least))
    qualifiers.add(figure.stdev, Qualifier(remark))
    if not change:
        return record
    if change.old and change.baseline:
        of_baseline = message_of(change.baseline) and f"in the baseline, {message_of(change.baseline)}"
        qualifiers.add(change.old.mean, Qualifier(of_baseline, change.old.at_least))
        doubt = f"the change: {CANNOT_TELL}" if change.verdict == CANNOT_TELL else ""
        for value in (change.percent, change.percent_stdev):
            qualifiers.add(value, Qualifier("; ".join(filter(None, (remark, of_baseline, doubt)))))
    return record | {
        "baseline": change.old and change.old.mean,
        "verdict": change.verdict,
        "change": change.percent,
        "change_stdev": change.percent_stdev,
    }


def fill(table: OwnTable, data: Records) -> Table:
    try:
        chosen = table.rows.search(data.tests)
        if not isinstance(chosen, list):
            raise BenchError(f"the rows of the table {table.name} must be a list, such as [?method == 'mrr']")
        found = [[column.value.search(row) for column in table.columns] for row in chosen]
    except (JMESPathError, TypeError) as error:
        raise BenchError(f"the table {table.name} cannot be filled: {str(error)[:300]}") from None
    header = [column.title for column in table.columns]
    cells = [
        [_cell(column, value, data.qualifiers) for column, value in zip(table.columns, row, strict=True)]
        for row in found
    ]
    # JMESPath gives null for a misspelt name.
    empty = [title for at, title in enumerate(header) if cells and not any(row[at].text for row in cells)]
    notes = [f"No row has a value for {', '.join(empty)}."] if empty else [] if cells else ["No test matches."]

    remarks = [_remarks(source, row, data.qualifiers) for source, row in zip(chosen, found, strict=True)]
    if any(remarks):
        header.append("Remarks")
        cells = [[*row, Cell(remark)] for row, remark in zip(cells, remarks, strict=True)]
    if table.sort:
        at = header.index(table.sort.removeprefix("-"))
        cells.sort(key=lambda row: (row[at].number or 0, row[at].text), reverse=table.sort.startswith("-"))
        cells.sort(key=lambda row: not row[at].text)
    return Table(header, cells, notes=notes)


def _remarks(source: object, row: Sequence[object], qualifiers: Qualifiers) -> str:
    remarks = [qualifier.remark for value in (source, *row) if (qualifier := qualifiers.of(value))]
    worked_out = any(isinstance(value, float) and not qualifiers.of(value) for value in row)
    if worked_out and not qualifiers.of(source) and qualifiers.any_remark:
        remarks.append("may include lower bounds, or tests that failed")
    return "; ".join(dict.fromkeys(part for remark in remarks for part in remark.split("; ") if part))


def _cell(column: Column, value: object, qualifiers: Qualifiers) -> Cell:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return Cell("" if value is None else value if isinstance(value, str) else json.dumps(value))
    number = value / column.divide_by
    text = f"{number:.12g}" if column.decimals is None else f"{number:.{column.decimals}f}"
    sign = "≥ " if (qualifier := qualifiers.of(value)) and qualifier.at_least else ""
    return Cell(sign + text, float(text) if "." in text or "e" in text else int(text))
