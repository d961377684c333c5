"""The graphs that set tests side by side, as Plotly's traces. The page draws those of one test itself."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import cycle
from typing import Any, NamedTuple

from ..results.figures import Figure, Measured
from ..results.identity import physical_cores
from .twins import own_settings
from .wording import column_unit, figure_name, frame_text, one_line

COLOURS = ("#1f6fb5", "#e07b00", "#2a9358", "#c2379b", "#7356c4", "#0f9aa8", "#a3692e", "#707a85")
TESTS_A_GRAPH = 16
_HEADROOM = 1.5
_IMIX_BYTES = 353.83
# CSIT's names hold their size: ip4scale20k, 10kflows, s64512 or 1000tnl.
_SCALE = re.compile(r"(?<=scale)\d+(?:k|m(?!ac))?|\d+[km]?(?=flows|tnl)|(?<=-)h\d+-p\d+-s\d+")
# And a service's: 2ch-8vh-4vm, or in 19.01 8vhost-2chain-4vm, is two instances and four functions in all.
_CELL = re.compile(r"(?:\d+(?:vhost|memif)-)?(\d+)(ch|pl|chain|pipe)-(?:\d+(?:vh|mif)-)?(\d+)(?=vm|dcr)")


@dataclass(frozen=True)
class Graph:
    caption: str
    words: str  # That the page's filter finds it by, beside the caption.
    plot: dict[str, Any]


class _Point(NamedTuple):
    test: Measured
    figure: Figure
    value: float
    size: float  # Of the unit that the value is in.
    rival: str  # What tells this DUT or build from the others in the report.
    goal: str  # Only figures with the same one share a graph.


def _label(text: str) -> str:
    """Plotly reads tags in its labels."""
    return escape(one_line(text), quote=False)


def _points(tests: Sequence[Measured]) -> list[_Point]:
    rivals = [(test.identity["dut"], test.identity["driver"], test.identity["variant"] or test.build) for test in tests]
    measured = {rival for test, rival in zip(tests, rivals, strict=True) if test.figures}
    points, settings = [], own_settings(tests)
    for test, (dut, *rest) in zip(tests, rivals, strict=True):
        parts = [part for at, part in enumerate(rest, 1) if any(r[0] == dut and r[at] != part for r in measured)]
        parts.append(settings.get(test, ""))
        for figure in test.figures.values():
            if figure.mean is not None and not figure.load:
                size = column_unit(figure.unit)[1]
                goal = repr(sorted(test.figures.get(figure.name.removesuffix("_bandwidth"), figure).goal.items()))
                points.append(_Point(test, figure, figure.mean / size, size, " ".join([dut, *parts]).strip(), goal))
    return points


def _caption(point: _Point, *keys: str) -> str:
    identity = point.test.identity
    parts = [frame_text(identity[key]) if key == "frame" else identity[key] for key in ("testbed", "nic", *keys)]
    return " ".join(filter(None, parts))


def _words(points: Sequence[_Point]) -> str:
    keys = ("dut", "driver", "test", "frame", "cores", "method")
    return " ".join(dict.fromkeys(point.test.identity[key] for point in points for key in keys))


def make_graphs(tests: Sequence[Measured]) -> dict[str, list[Graph]]:
    """Return the graphs of each section."""
    points = _points(tests)
    main = [point for point in points if point.figure.headline]
    return {
        "Throughput": list(_throughput(main)),
        "Speed-up by cores": list(_sweeps(main, _cores, "Physical cores", ("frame",), _ideals)),
        "Frame sizes": list(_sweeps(points, _frame, "Frame size [bytes]", ("cores",))),
        "Flows": list(_sweeps(main, _flows, "Flows or table entries", ("frame", "cores"))),
        "Service density": list(_density(main)),
    }


def _throughput(points: Sequence[_Point]) -> Iterator[Graph]:
    groups: dict[tuple[str, ...], dict[str, list[_Point]]] = defaultdict(lambda: defaultdict(list))
    for point in points:
        key = (_caption(point, "frame", "cores"), figure_name(point.figure), point.figure.unit, point.goal)
        groups[key][point.test.identity["test"]].append(point)
    colours = dict(zip(dict.fromkeys(point.rival for point in points), cycle(COLOURS), strict=False))
    for (where, metric, unit, _), by_test in groups.items():
        for first in range(0, len(by_test), TESTS_A_GRAPH):
            names = list(by_test)[first : first + TESTS_A_GRAPH]
            shown = [point for name in names for point in by_test[name]]
            boxes = any(len(point.figure.values) > 1 for point in shown)
            rivals = list(dict.fromkeys(point.rival for point in shown))
            data = [_bars([p for p in shown if p.rival == rival], boxes, colours[rival]) for rival in rivals]
            layout = {
                "xaxis": {"title": {"text": _label(f"{metric} [{column_unit(unit)[0]}]")}, "rangemode": "tozero"},
                "yaxis": {"type": "category", "autorange": "reversed", "categoryarray": list(map(_label, names))},
                "boxmode": "group",
                "height": 130 + len(names) * (10 + 16 * len(rivals)),
            }
            yield Graph(f"{metric}, {where}", _words(shown), {"data": data, "layout": layout})


def _bars(points: Sequence[_Point], boxes: bool, colour: str) -> dict[str, Any]:
    """A test that ran once has no box to draw."""
    trace = {"name": _label(points[0].rival), "orientation": "h", "marker": {"color": colour, "size": 4}}
    if boxes:
        pairs = [(point, value / point.size) for point in points for value in point.figure.values]
        names = [_label(point.test.identity["test"]) for point, _ in pairs]
        bounded = ", ".join(_label(point.test.identity["test"]) for point in points if point.figure.at_least)
        name = {"name": f"{trace['name']} (only a lower bound: {bounded})"} if bounded else {}
        return {**trace, **name, "type": "box", "x": [value for _, value in pairs], "y": names, "line": {"width": 1.5}}
    return {
        **trace,
        "type": "bar",
        "x": [point.value for point in points],
        "y": [_label(point.test.identity["test"]) for point in points],
        "text": ["at least this" if point.figure.at_least else "" for point in points],
        "error_x": {"array": [(point.figure.trial_stdev or 0) / point.size for point in points], "thickness": 1},
    }


# Where a test lies on a sweep's axis: the line that it is on, its position and the position's name.
_Place = tuple[str, float, str] | None
_Line = list[tuple[float, str, _Point]]


def _cores(identity: dict[str, Any]) -> _Place:
    count = physical_cores(identity["cores"]).removesuffix("c")
    return (identity["test"], int(count), count) if count.isdecimal() and int(count) else None


def _frame(identity: dict[str, Any]) -> _Place:
    size = (
        _IMIX_BYTES if identity["frame"] == "imix" else int(identity["frame"]) if identity["frame"].isdecimal() else 0
    )
    return (identity["test"], size, identity["frame"].upper()) if size else None


def _flows(identity: dict[str, Any]) -> _Place:
    if not (match := _SCALE.search(identity["test"])):
        return None
    size = match[0].rpartition("s")[2]
    line = f"{identity['test'][: match.start()]}*{identity['test'][match.end() :]}"
    return line, int(size.rstrip("km")) * {"k": 1e3, "m": 1e6}.get(size[-1], 1), size


def _sweeps(
    points: Sequence[_Point],
    place: Callable[[dict[str, Any]], _Place],
    axis: str,
    fixed: tuple[str, ...],
    guides: Callable[[list[_Line]], list[dict[str, Any]]] | None = None,
) -> Iterator[Graph]:
    groups: dict[tuple[str, ...], dict[tuple[str, str], _Line]] = defaultdict(lambda: defaultdict(list))
    for point in points:
        if found := place(point.test.identity):
            metric = f"{figure_name(point.figure)} [{column_unit(point.figure.unit)[0]}]"
            groups[_caption(point, *fixed), metric, point.goal][found[0], point.rival].append((*found[1:], point))
    for (where, metric, _), lines in groups.items():
        names = [name for name, line in sorted(lines.items()) if len({x for x, _, _ in line}) > 1]
        for first in range(0, len(names), len(COLOURS)):
            shown = {
                name: sorted(lines[name], key=lambda step: step[0]) for name in names[first : first + len(COLOURS)]
            }
            rivals = {rival for _, rival in shown}
            data = [
                {"name": _label(f"{test} on {rival}" if len(rivals) > 1 else test), "mode": "lines+markers"}
                | {"x": [x for x, _, _ in line], "y": [point.value for _, _, point in line], "line": {"color": colour}}
                for ((test, rival), line), colour in zip(shown.items(), COLOURS, strict=False)
            ]
            steps = [step for line in shown.values() for step in line]
            if bounds := [(x, point.value) for x, _, point in steps if point.figure.at_least]:
                xs, ys = zip(*bounds, strict=True)
                marker = {"symbol": "triangle-up", "size": 12, "color": "#b7791f"}
                data.append({"x": xs, "y": ys, "mode": "markers", "name": "at least this", "marker": marker})
            ticks = {x: _label(tick) for x, tick, _ in steps}
            layout: dict[str, Any] = {
                "xaxis": {"title": {"text": axis}, "type": "linear" if guides else "log"}
                | {"tickvals": list(ticks), "ticktext": list(ticks.values())},
                "yaxis": {"title": {"text": _label(metric)}, "rangemode": "tozero"},
            }
            if guides:  # They may run off the top, rather than flatten the results.
                data += guides(list(shown.values()))
                layout["yaxis"]["range"] = [0, _HEADROOM * max(point.value for _, _, point in steps)]
            caption = f"{metric}, {where}" + (f", on {min(rivals)}" if len(rivals) == 1 and min(rivals) else "")
            yield Graph(caption, _words([point for _, _, point in steps]), {"data": data, "layout": layout})


def _density(points: Sequence[_Point]) -> Iterator[Graph]:
    grids: dict[tuple[str, ...], dict[tuple[int, int], _Point]] = defaultdict(dict)
    for point in points:
        if (cell := _CELL.search(name := point.test.identity["test"])) and int(cell[1]):
            family = f"{name[: cell.start()]}*{cell[2]}-*{name[cell.end() :]}"
            metric = f"{figure_name(point.figure)} [{column_unit(point.figure.unit)[0]}]"
            caption = f"{metric}, {family} on {point.rival}, {_caption(point, 'frame', 'cores')}"
            grids[caption, point.goal][int(cell[1]), int(cell[3]) // int(cell[1])] = point
    for (caption, _), cells in grids.items():
        rows, columns = (sorted(set(axis)) for axis in zip(*cells, strict=True))
        grid = [[cells.get((row, column)) for column in columns] for row in rows]
        trace = {
            "type": "heatmap",
            "x": columns,
            "y": rows,
            "z": [[point and point.value for point in row] for row in grid],
            "text": [[f"{'≥ ' * p.figure.at_least}{p.value:.3g}" if p else "" for p in row] for row in grid],
            "texttemplate": "%{text}",
            "colorscale": [[0, "#e8f1fa"], [1, COLOURS[0]]],
            "hoverongaps": False,
        } | {"zmin": 0, "zmax": max(point.value for point in cells.values()), "xgap": 2, "ygap": 2}
        axis = {"type": "category", "showgrid": False}
        layout = {
            "xaxis": {**axis, "title": {"text": "Functions in each instance"}},
            "yaxis": {**axis, "title": {"text": "Service instances"}, "autorange": "reversed"},
        }
        yield Graph(caption, _words(list(cells.values())), {"data": [trace], "layout": layout})


def _ideals(lines: list[_Line]) -> list[dict[str, Any]]:
    """Draw linear speed-up from each test's fewest cores, and the highest load that its NIC allows."""
    guides = []
    for index, (line, colour) in enumerate(zip(lines, COLOURS, strict=False)):
        (fewest, _, start), most = line[0], line[-1][0]
        guides.append(
            {"x": [fewest, most], "y": [start.value, start.value * most / fewest], "showlegend": not index}
            | {
                "name": "ideal",
                "legendgroup": "ideal",
                "mode": "lines",
                "line": {"color": colour, "dash": "dash", "width": 1},
            }
        )
    steps = [step for line in lines for step in line]
    span = [min(s[0] for s in steps), max(s[0] for s in steps)]
    limits = {p.test.results[0].get("max_load_pps", 0) / p.size for _, _, p in steps if p.figure.unit == "pps"} - {0}
    return guides + [
        {"x": span, "y": [limit, limit], "name": f"NIC limit, {limit:.2f}", "mode": "lines"}
        | {"line": {"color": "#d23c32", "dash": "dot"}}
        for limit in sorted(limits)
    ]
