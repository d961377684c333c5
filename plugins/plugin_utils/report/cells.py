"""A table of text, and its forms for a terminal, Markdown and a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .wording import TITLES, one_line


class Cell(NamedTuple):
    text: str = ""
    number: float | None = None  # To sort by.
    style: str = ""
    opens: int | None = None  # Which of a page's details a click shows.


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[Cell]]
    shared: dict[str, str] = field(default_factory=dict)  # What all rows have in common.
    notes: list[str] = field(default_factory=list)

    @property
    def numeric(self) -> list[bool]:
        return [any(row[index].number is not None for row in self.rows) for index in range(len(self.header))]


def described(
    identities: Sequence[Mapping[str, Any]], header: list[str], rows: list[list[Cell]], notes: Iterable[str] = ()
) -> Table:
    """Put before each row the parts of its identity that tell it from the others. The rest go in the caption."""
    shown = [{**each, "build": each.get("variant") or each.get("build", "")} for each in identities]
    seen = {key: {each.get(key, "") for each in shown} - {""} for key in TITLES}
    varying = [key for key in TITLES if len(seen[key]) > 1 or key in ("test", "frame")]
    builds = {(each["dut"], each["build"]) for each in shown if each["build"]}
    if "dut" in varying and len(builds) == len(dict(builds)):
        seen["build"] = {" ".join(build) for build in builds}
        varying = [key for key in varying if key != "build"]  # The DUT says as much.
    return Table(
        [TITLES[key] for key in varying] + header,
        [[Cell(each.get(key, "")) for key in varying] + row for each, row in zip(shown, rows, strict=True)],
        {TITLES[key]: ", ".join(sorted(seen[key])) for key in TITLES if key not in varying and seen[key]},
        list(notes),
    )


def as_text(table: Table) -> str:
    rows = [[one_line(text) for text in row] for row in (table.header, *([c.text for c in row] for row in table.rows))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    aligns = [str.rjust if numeric else str.ljust for numeric in table.numeric]
    lines = [
        "  ".join(align(text, width) for align, text, width in zip(aligns, row, widths, strict=True)).rstrip()
        for row in rows
    ]
    return "\n".join([*lines, *([""] if table.notes else []), *table.notes])


def markdown(text: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|&#])", r"\\\1", one_line(text))


def as_markdown(table: Table) -> str:
    rows = [table.header, *([cell.text for cell in row] for row in table.rows)]
    lines = ["| " + " | ".join(map(markdown, row)) + " |" for row in rows]
    lines.insert(1, "|" + "".join("--:|" if numeric else "---|" for numeric in table.numeric))
    return "\n".join([*lines, *(f"\n{markdown(note)}" for note in table.notes)])


def csv_field(value: object) -> object:
    """Keep a spreadsheet from reading text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


def as_csv(table: Table) -> str:
    rows = ([csv_field(cell.text) if cell.number is None else cell.number for cell in row] for row in table.rows)
    return csv_text([map(csv_field, table.header), *rows])
