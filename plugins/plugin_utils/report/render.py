"""A report's files, from results alone."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from ..results.figures import Measured, gather
from ..results.result import Result
from ..results.status import (
    AT_MAX_LOAD,
    FAILURES,
    GENERATOR_LIMITED,
    IRREGULAR,
    LEFT_OUT,
    NOT_RUN,
    PASSED,
    STATUSES,
    has_figures,
)
from .calibration import calibration_table
from .cells import Cell, Table, as_markdown, as_text, markdown
from .cells import as_csv as table_csv
from .changes import change_table, change_text, difference_table, place_of, style_of
from .formats import as_csv
from .gate import Gate
from .graphs import Graph, make_graphs
from .junit import as_junit
from .method import statement
from .own_tables import OwnTable
from .page import fill_template, make_page
from .table import dut_table, headline, make_table, message_of
from .verdicts import BROKEN, CANNOT_TELL, MISSING, OTHER_GOALS, PROGRESSION, REGRESSION, Change
from .wording import counted, full_name, one_line


@dataclass
class Findings:
    """What is known of the results beyond themselves."""

    changes: list[Change] = field(default_factory=list)
    verdicts: list[Cell] = field(default_factory=list)  # Of the gate and of bisections.
    trend: list[Cell] | None = None  # What the history says of these tests, if there is one.
    gate: Gate | None = None
    damaged: list[str] = field(default_factory=list)  # Files of the reported runs that cannot be read.


def incomplete_text(results: Sequence[Result], damaged: Sequence[str]) -> str:
    """Say what the run lacks, if anything."""
    lacks = []
    if not_run := len([result for result in results if result["status"] == NOT_RUN]):
        planned = len([result for result in results if result["status"] != LEFT_OUT])
        lacks.append(f"it has no result for {not_run} of {counted(planned, 'planned test')}")
    if damaged:
        lacks.append(f"{counted(len(damaged), 'file')} cannot be read")
    return f"This run is incomplete: {', and '.join(lacks)}." if lacks else ""


def left_out_by_reason(results: Sequence[Result]) -> dict[str, list[str]]:
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for result in results:
        if result["status"] == LEFT_OUT:
            found[result["message"]][full_name(result["identity"])] = None
    return {reason: list(names) for reason, names in found.items()}


def render(
    results: Sequence[Result],
    skipped: Sequence[str],
    heading: str,
    findings: Findings | None = None,
    tables: Sequence[tuple[OwnTable, Table]] = (),
) -> dict[str, str]:
    """Return each file's text, by name."""
    planned = [result for result in results if result["status"] != LEFT_OUT]
    tests, findings, left_out = gather(planned), findings or Findings(), left_out_by_reason(results)
    places = {place_of(test): index for index, test in enumerate(tests)}
    hosts = {host: facts for result in results for host, facts in result["environment"].items()}
    calibration = calibration_table(hosts)
    graphs = make_graphs(tests)
    for section, key in (("Latency", "latency"), ("Soak", "estimates")):
        graphs[section] = [
            Graph(full_name(test.identity), "", {"test": index, "draw": key})
            for index, test in enumerate(tests)
            if any(result.get(key) and has_figures(result) for result in test.results)
        ]
    counts = Counter(test.status for test in tests)
    counts[LEFT_OUT] = len({name for names in left_out.values() for name in names})
    context = {
        "heading": heading,
        "started": min(result["started"] for result in results)[:16].replace("T", " "),
        "results": len(planned),
        "incomplete": incomplete_text(results, findings.damaged),
        "left_out": {reason: list(map(Cell, names)) for reason, names in left_out.items()},
        "gate_faults": [Cell(fault.text, None, "failed") for fault in findings.gate.faults] if findings.gate else [],
        "tests": len(tests),
        "counts": {status: counts[status] for status in STATUSES if counts[status]},
        "skipped": skipped,
        "rehearsal": any(result["rehearsal"] for result in results),
        "findings": findings,
        "changed": _changed(findings, places),
        "failed": _by_message(tests, FAILURES),
        "irregular": _by_message(tests, (IRREGULAR, GENERATOR_LIMITED)),
        "remarks": _by_message(tests, (PASSED, AT_MAX_LOAD)),
        "brief": make_table(tests),
        "table": make_table(tests, in_full=True),
        "duts": dut_table(tests),
        "comparison": change_table(findings.changes, places) if findings.changes else None,
        "differences": difference_table(findings.changes),
        "own": [(table.title, filled) for table, filled in tables],
        "graphs": {section: found for section, found in graphs.items() if found},
        "methods": list(dict.fromkeys(statement(test.results[0]) for test in tests if has_figures(test.results[0]))),
        "hosts": [
            (host, _host_line(facts), facts.get("drift") or [], json.dumps(facts, indent=1))
            for host, facts in hosts.items()
        ],
        "calibration": calibration and Table(calibration[0], [list(map(Cell, row)) for row in calibration[1:]]),
    }
    plots = (graph.plot for found in graphs.values() for graph in found)
    files = {
        "report.html": make_page("report", context, chain(_details(tests), plots)),
        "report.md": fill_template("report.md", context),
        "results.csv": as_csv(results),
        "junit.xml": as_junit(results, findings.gate, findings.damaged),
    }
    for table, filled in tables:
        files[f"tables/{table.name}.md"] = f"# {markdown(table.title)}\n\n{as_markdown(filled)}\n"
        files[f"tables/{table.name}.txt"] = f"{one_line(table.title)}\n\n{as_text(filled)}\n"
        files[f"tables/{table.name}.csv"] = table_csv(filled)
    return files


def _by_message(tests: Sequence[Measured], statuses: tuple[str, ...]) -> dict[str, list[Cell]]:
    """One lost host fails many tests, and is one piece of news."""
    found = defaultdict(list)
    for index, test in enumerate(tests):
        if test.status in statuses and (message_of(test) or test.status != PASSED):
            found[message_of(test)].append(Cell(full_name(test.identity), opens=index))
    return found


def _changed(findings: Findings, places: dict[int, int]) -> list[Cell]:
    news = (BROKEN, MISSING, REGRESSION, OTHER_GOALS, CANNOT_TELL, PROGRESSION)
    return [
        Cell(change_text(change), None, style_of(change), places.get(place_of(change.test)))
        for change in findings.changes
        if change.verdict in news and change.headline
    ] + (findings.trend or [])


def _host_line(facts: dict[str, Any]) -> str:
    kernel = facts.get("kernel") and f"kernel {facts['kernel']}"
    return ", ".join(map(str, filter(None, (facts.get("cpu", {}).get("model"), facts.get("os"), kernel))))


def _details(tests: Sequence[Measured]) -> Iterator[dict[str, Any]]:
    for test in tests:
        yield {
            "name": full_name(test.identity),
            "method": statement(test.results[0]),
            "results": [
                {**result, "environment": None, "headline": headline(result)}
                | {
                    "metrics": [
                        metric
                        for metric in result["metrics"]
                        if "direction" not in metric["labels"] or not result.get("latency")
                    ]
                }
                for result in test.results
            ],
        }
