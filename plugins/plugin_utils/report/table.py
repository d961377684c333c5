"""Results as rows that a person reads: one for each test, with its methods, or its DUTs, side by side."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ..results.figures import Figure, Measured
from ..results.identity import TEST_KEYS, key_of
from ..results.result import Result
from ..results.status import NOT_RUN, has_figures
from .cells import Cell, Table, described
from .method import statement
from .twins import own_settings, twin_groups
from .wording import column_unit, figure_name, metric_name, quantity, with_spread

LATENCY = "Latency p50/p99"
_ROW_KEYS = (*(key for key in TEST_KEYS if key != "method"), "variant")
_Row = tuple[dict[str, Any], dict[str, Cell]]


def _spread(figure: Figure) -> float | None:
    return None if figure.at_least else figure.trial_stdev if figure.stdev is None else figure.stdev


def figure_text(figure: Figure) -> str:
    """Say a figure in the unit that suits its size."""
    if figure.mean is None:
        return "none"
    share = f" ±{100 * spread / abs(figure.mean):.1f}%" if (spread := _spread(figure)) and figure.mean else ""
    return f"{'>= ' * figure.at_least}{quantity(figure.mean, figure.unit)}{share}"


def figure_cell(figure: Figure, opens: int | None = None, trials_too: bool = True) -> Cell:
    """Say a figure in its column's unit."""
    if figure.mean is None:
        return Cell("missing" if figure.load else "none", None, "irregular", opens)
    size, spread = column_unit(figure.unit)[1], _spread(figure) if trials_too or figure.values[1:] else None
    text = "≥ " * figure.at_least + with_spread(figure.mean / size, None if spread is None else spread / size)
    return Cell(text, figure.mean / size, _figure_style(figure), opens)


def _brief_cells(test: Measured) -> dict[str, Cell]:
    cells = {
        figure_name(figure): Cell(figure_text(figure), figure.mean, _figure_style(figure))
        for figure in test.figures.values()
        if figure.headline
    }
    median, tail = test.figures.get("latency_p50"), test.figures.get("latency_p99")
    if median and tail:
        missing = median.mean is None or tail.mean is None
        text = "missing" if missing else f"{median.mean:.0f}/{tail.mean:.0f} us at {median.load}"
        cells[LATENCY] = Cell(text, median.mean)
    return cells


def _full_cells(test: Measured, opens: int) -> dict[str, Cell]:
    figures = sorted(test.figures.values(), key=lambda figure: bool(figure.load))
    return {f"{figure_name(each)} [{column_unit(each.unit)[0]}]": figure_cell(each, opens) for each in figures}


def _in_capitals(status: str) -> str:
    return status.replace("_", " ").upper()


def _figure_style(figure: Figure) -> str:
    """No loss at the maximum load is a good result."""
    return "irregular" if figure.limits - {"max_load"} else ""


def headline(result: Result) -> str:
    if not has_figures(result):
        return f"{_in_capitals(result['status'])}: {result['message']}"
    text = ", ".join(f"{name} {cell.text}" for name, cell in _brief_cells(Measured([result])).items())
    return f"{text} ({result['message']})" if text and result["message"] else text or result["message"] or "passed"


def message_of(test: Measured) -> str:
    if test.status == "passed" and not test.figures:
        return ""
    if not 0 < test.failures < len(test.results):
        return test.message
    what = "did not run" if test.status == NOT_RUN else "failed"
    return f"{test.failures} of {len(test.results)} repeats {what}: {test.message}"


def _outcome_cell(test: Measured, opens: int) -> Cell:
    if test.failures:
        return Cell(_in_capitals(test.status), None, "failed", opens)
    return Cell("passed", None, "passed", opens)


def make_table(tests: Sequence[Measured], in_full: bool = False) -> Table:
    """In full, there is a column for every figure, each in one unit, and messages are left to the page."""
    own = [_full_cells(test, index) if in_full else _brief_cells(test) for index, test in enumerate(tests)]
    usual: dict[str, list[str]] = {}  # The columns in which a method's failures go.
    for test, cells in zip(tests, own, strict=True):
        if names := [name for name in cells if not name.startswith("Latency") and "[Gbps]" not in name]:
            usual.setdefault(test.identity["method"], names)
    twins, settings = {test for group in twin_groups(tests) for test in group}, own_settings(tests)
    rows: dict[tuple[str, ...], list[_Row]] = defaultdict(list)
    notes: dict[str, int] = {}
    for index, (test, cells) in enumerate(zip(tests, own, strict=True)):
        method = test.identity["method"]
        shown = cells or dict.fromkeys(usual.get(method, [metric_name(method)]), _outcome_cell(test, index))
        if in_full and test.failures:
            shown = {name: cell._replace(style="failed") for name, cell in shown.items()}
        # The same test under other goals or settings has a row of its own, which must say so.
        goals = settings.get(test) or (statement(test.results[0]) if test in twins else "")
        if note := f"{'' if in_full else message_of(test)} {goals}".strip():
            mark = f" [{notes.setdefault(note, len(notes) + 1)}]"
            marked = [name for name, cell in shown.items() if cell.style] or [name for name in shown if name != LATENCY]
            shown |= {name: shown[name]._replace(text=shown[name].text + mark) for name in marked}
        _place(rows[key_of(test.identity, _ROW_KEYS)], test, shown)
    found = [row for candidates in rows.values() for row in candidates]
    columns = sorted(dict.fromkeys(name for _, row in found for name in row), key=lambda name: "Latency" in name)
    return described(
        [identity for identity, _ in found],
        columns,
        [[row.get(name, Cell()) for name in columns] for _, row in found],
        (f"[{number}] {note}" for note, number in notes.items()),
    )


def _place(rows: list[_Row], test: Measured, cells: dict[str, Cell]) -> None:
    """Join the first row of the same build that has room."""
    for identity, row in rows:
        if row.keys().isdisjoint(cells) and len({identity["build"], test.build} - {""}) < 2:
            row.update(cells)
            identity.update({} if identity["build"] else test.identity)
            return
    rows.append((dict(test.identity), cells))


def dut_table(tests: Sequence[Measured]) -> Table | None:
    """Set DUTs side by side on the tests that several of them ran under the same goal."""
    ways, settings = defaultdict(set), own_settings(tests)
    for test in filter(lambda test: test.figures, tests):
        ways[test.identity["dut"]].add(_way(test, settings))
    rows: dict[tuple[object, ...], tuple[Measured, str, dict[str, Cell]]] = {}
    for index, test in enumerate(tests):
        dut, key = test.identity["dut"], key_of(test.identity, ("testbed", "nic", "test", "frame", "cores", "method"))
        for figure in filter(lambda figure: figure.headline, test.figures.values()):
            name = f"{figure_name(figure)} [{column_unit(figure.unit)[0]}]"
            cells = rows.setdefault((key, name, repr(sorted(figure.goal.items()))), (test, name, {}))[2]
            cells[f"{dut} {_way(test, settings)}" if len(ways[dut]) > 1 else dut] = _with_failures(
                test, figure_cell(figure, index)
            )
    shared = [row for row in rows.values() if len(row[2]) > 1]
    if len(ways) < 2 or not shared:
        return None
    duts = list(dict.fromkeys(dut for _, _, cells in shared for dut in cells))
    return described(
        [{**test.identity, "dut": "", "driver": "", "build": "", "variant": ""} for test, _, _ in shared],
        ["Metric", *duts],
        [[Cell(name), *(cells.get(dut, Cell()) for dut in duts)] for _, name, cells in shared],
    )


def _with_failures(test: Measured, cell: Cell) -> Cell:
    if not test.failures:
        return cell
    return cell._replace(text=f"{cell.text} ({test.failures} of {len(test.results)} failed)", style="failed")


def _way(test: Measured, settings: dict[Measured, str]) -> str:
    return f"{test.identity['driver']} {test.identity['variant'] or test.build} {settings.get(test, '')}".strip()
