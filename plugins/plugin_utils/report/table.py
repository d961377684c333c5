"""Results as rows that a person reads: one for each test, with its methods side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...module_utils.values import rate_text
from ..results.result import THROUGHPUT_UNIT, Result

_DESCRIBING = {
    "testbed": "Testbed",
    "dut": "DUT",
    "nic": "NIC",
    "driver": "Driver",
    "test": "Test",
    "frame": "Frame",
    "cores": "Cores",
}
LATENCY = "Latency p50/p99"


@dataclass(frozen=True)
class Table:
    shared: dict[str, str]  # What all rows have in common.
    header: list[str]
    rows: list[list[str]]
    first_figure: int
    notes: list[str]


def figure(metric: dict[str, Any]) -> str:
    if metric["value"] is None:
        return "none"
    at_least = ">= " if metric["limit"] in ("generator", "max_load", "timeout") else ""
    spread = (
        f" ±{100 * metric['stdev'] / metric['value']:.1f}%"
        if metric["stdev"] and metric["value"] and not at_least
        else ""
    )
    return f"{at_least}{rate_text(metric['value'])}{spread}"


def figures(result: Result) -> dict[str, str]:
    if result["status"] == "failed":
        columns = {
            "ndrpdr": [goal["name"] for goal in result["identity"]["parameters"].get("goals", ())] or ["ndr", "pdr"]
        }
        return {
            name.upper(): "FAILED" for name in columns.get(result["identity"]["method"], [result["identity"]["method"]])
        }
    cells = {
        metric["name"].upper(): figure(metric) for metric in result["metrics"] if metric["unit"] == THROUGHPUT_UNIT
    }
    if rows := result.get("latency"):
        percent = min((row["percent"] for row in rows), key=lambda percent: abs(percent - 50))
        pairs = [(row["us"]["p50"], row["us"]["p99"]) for row in rows if row["percent"] == percent]
        missing = any(None in pair for pair in pairs)
        cells[LATENCY] = (
            "missing"
            if missing
            else f"{max(p[0] for p in pairs):.0f}/{max(p[1] for p in pairs):.0f} us at {percent:g}%"
        )
    return cells


def headline(result: Result) -> str:
    if result["status"] == "failed":
        return f"FAILED: {result['message']}"
    text = ", ".join(f"{name} {cell}" for name, cell in figures(result).items())
    return f"{text} ({result['message']})" if result["message"] else text


def make_table(results: Sequence[Result]) -> Table:
    grouped: dict[tuple[object, ...], dict[str, str]] = {}
    notes: dict[str, int] = {}
    for result in results:
        key = (*(result["identity"][name] for name in _DESCRIBING), result["identity"]["repeat"])
        mark = f" [{notes.setdefault(result['message'], len(notes) + 1)}]" if result["message"] else ""
        limited = {metric["name"].upper() for metric in result["metrics"] if metric["limit"]}
        for name, cell in figures(result).items():
            grouped.setdefault(key, {})[name] = cell + (
                mark if name in limited or (not limited and name != LATENCY) else ""
            )
    seen = [{str(key[index]) for key in grouped} for index in range(len(_DESCRIBING))]
    varying = [index for index, name in enumerate(_DESCRIBING) if len(seen[index]) > 1 or name in ("test", "frame")]
    titles = list(_DESCRIBING.values())
    columns = sorted(
        dict.fromkeys(name for cells in grouped.values() for name in cells), key=lambda name: name == LATENCY
    )
    return Table(
        {title: value for index, title in enumerate(titles) if index not in varying for value in seen[index] if value},
        [titles[index] for index in varying] + columns,
        [
            [str(key[index]) for index in varying] + [cells.get(name, "") for name in columns]
            for key, cells in grouped.items()
        ],
        len(varying),
        [f"[{number}] {message}" for message, number in notes.items()],
    )


def as_text(table: Table) -> str:
    rows = [[" ".join(cell.split()) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = [
        "  ".join(
            cell.ljust(width) if index < table.first_figure else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
    caption = ", ".join(f"{title}: {value}" for title, value in table.shared.items())
    return "\n".join(
        [
            f"{caption}. Rates are both directions summed.".removeprefix(". "),
            "",
            *lines,
            *([""] if table.notes else []),
            *table.notes,
        ]
    )
