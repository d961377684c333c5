"""JUnit XML: a test case for every test that was asked for, and the gate's verdict."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..results.result import Result
from ..results.status import LEFT_OUT, is_failure
from .formats import duration_s, title
from .gate import Gate
from .table import headline
from .wording import full_name

# A crash log may hold characters that XML forbids.
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_junit(results: Sequence[Result], gate: Gate | None = None, damaged: Sequence[str] = ()) -> str:
    suites: dict[str, list[Element]] = defaultdict(list)
    for result in results:
        suites[result["identity"]["testbed"]].append(_test_case(result))
    for number, message in enumerate(damaged, start=1):
        suites["files"].append(_case("files", f"damaged file {number}", "failure", message))
    if gate:
        suites["gate"].append(_case("gate", "verdict", "system-out" if gate.passed else "failure", gate.text))
        for fault in gate.faults:
            if fault.test:
                suites["gate"].append(_case("gate", full_name(fault.test.identity), "failure", fault.text))

    root = Element("testsuites")
    for name, cases in suites.items():
        suite = SubElement(root, "testsuite", name=name, tests=str(len(cases)), errors="0")
        suite.extend(cases)
        suite.set("failures", str(len(suite.findall("testcase/failure"))))
        suite.set("skipped", str(len(suite.findall("testcase/skipped"))))
    indent(root)
    return _FORBIDDEN.sub(" ", tostring(root, "unicode", xml_declaration=True)) + "\n"


def _test_case(result: Result) -> Element:
    classname = ".".join(filter(None, (result["identity"]["testbed"], result["identity"]["dut"])))
    if result["status"] == LEFT_OUT:
        case = _case(classname, title(result), "skipped", result["message"])
    elif is_failure(result):
        case = _case(classname, title(result), "failure", result["message"])
    else:
        case = _case(classname, title(result), "system-out", headline(result))
    case.set("time", f"{duration_s(result):.1f}")
    return case


def _case(classname: str, name: str, outcome: str, text: str) -> Element:
    case = Element("testcase", classname=classname, name=name)
    detail = SubElement(case, outcome)
    detail.text = text
    if outcome != "system-out":
        detail.set("message", text.partition("\n")[0])
    return case
