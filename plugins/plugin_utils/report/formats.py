"""Results for other programs: CSV and JUnit XML."""

from __future__ import annotations

import csv
import io
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from xml.etree import ElementTree

from ..results.result import Result, status_of
from .table import headline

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
)


def as_csv(results: Sequence[Result]) -> str:
    """Write a row for each metric. A failed test has none, and gets one row with no value."""
    out = io.StringIO()
    writer = csv.DictWriter(out, COLUMNS, extrasaction="ignore")
    writer.writeheader()
    for result in results:
        shared = {**result["identity"], "rehearsal": str(result["rehearsal"]).lower(), "message": result["message"]}
        rows = [
            {
                **metric,
                "metric": metric["name"],
                "labels": " ".join(f"{key}={value}" for key, value in metric["labels"].items()),
            }
            | {"status": "missing" if metric["value"] is None and not metric["limit"] else status_of(metric["limit"])}
            for metric in result["metrics"]
        ]
        for row in rows or [{"status": result["status"]}]:
            writer.writerow({key: _as_text(value) for key, value in {**shared, **row}.items()})
    return out.getvalue()


def _as_text(value: object) -> object:
    """Keep a spreadsheet from reading text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def duration_s(result: Result) -> float:
    return (datetime.fromisoformat(result["ended"]) - datetime.fromisoformat(result["started"])).total_seconds()


def title(result: Result) -> str:
    identity = result["identity"]
    frame = f"{identity['frame']}B" if identity["frame"].isdigit() else identity["frame"].upper()
    name = "-".join(
        filter(
            None,
            (
                identity["nic"],
                identity["driver"].removeprefix("none"),
                frame,
                identity["cores"],
                identity["test"],
                identity["method"],
            ),
        )
    )
    return name + (f" #{identity['repeat']}" if identity["repeat"] > 1 else "")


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
