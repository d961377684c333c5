"""Results for other programs: CSV and JUnit XML."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain
from xml.etree import ElementTree

from ..results.figures import labels_text
from ..results.result import Result, status_of
from .cells import csv_field, csv_text
from .table import headline
from .wording import short_name

_IDENTITY = ("testbed", "dut", "nic", "driver", "test", "frame", "cores", "method")
COLUMNS = (
    *_IDENTITY,
    "metric",
    "value",
    "stdev",
    "unit",
    "status",
    "labels",
    "build",
    "repeat",
    "rehearsal",
    "message",
    "variant",
    "started",
)


def as_csv(results: Sequence[Result]) -> str:
    """Write a row for each metric. A test that has none gets one row with no value."""
    return csv_text(chain([COLUMNS], *map(_rows, results)))


def _rows(result: Result) -> Iterator[list[object]]:
    identity = result["identity"]
    head = [csv_field(identity[key]) for key in _IDENTITY]
    rest = (identity["build"], identity["repeat"], str(result["rehearsal"]).lower(), result["message"])
    tail = [*map(csv_field, rest), csv_field(identity.get("variant", "")), result["started"]]
    for metric in result["metrics"]:
        status = "missing" if metric["value"] is None and not metric["limit"] else status_of(metric["limit"])
        labels = csv_field(labels_text(metric))
        figure = (csv_field(metric["name"]), metric["value"], metric["stdev"], csv_field(metric["unit"]))
        yield [*head, *figure, status, labels, *tail]
    if not result["metrics"]:
        yield [*head, "", "", "", "", result["status"], "", *tail]


def duration_s(result: Result) -> float:
    return (datetime.fromisoformat(result["ended"]) - datetime.fromisoformat(result["started"])).total_seconds()


def title(result: Result) -> str:
    identity = result["identity"]
    return short_name(identity) + (f" #{identity['repeat']}" if identity["repeat"] > 1 else "")


def as_junit(results: Sequence[Result]) -> str:
    suites = defaultdict(list)
    for result in results:
        suites[result["identity"]["testbed"]].append(result)
    root = ElementTree.Element("testsuites")
    for testbed, members in suites.items():
        failures = sum(result["status"] == "failed" for result in members)
        suite = ElementTree.SubElement(
            root, "testsuite", name=testbed, tests=str(len(members)), failures=str(failures), errors="0"
        )
        for result in members:
            classname = ".".join(filter(None, (testbed, result["identity"]["dut"])))
            case = ElementTree.SubElement(
                suite, "testcase", classname=classname, name=title(result), time=f"{duration_s(result):.1f}"
            )
            if result["status"] == "failed":
                ElementTree.SubElement(case, "failure", message=result["message"].partition("\n")[0]).text = result[
                    "message"
                ]
            else:
                ElementTree.SubElement(case, "system-out").text = headline(result)
    ElementTree.indent(root)
    # A crash log may hold control characters, which XML forbids.
    return (
        re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", ElementTree.tostring(root, "unicode", xml_declaration=True)) + "\n"
    )
