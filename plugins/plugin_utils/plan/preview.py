"""What each test of a plan would send and configure, for whoever writes a block."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator

from .cases import Case
from .obstacles import ANY_HOST
from .templates import render_blocks, traffic_for


def preview(cases: list[Case]) -> str:
    """No host has been asked, so MAC addresses are stand-ins and a DUT has one worker."""
    firsts = {(case.test.name, case.dut): case for case in reversed(cases)}
    return "\n".join(line for case in reversed(firsts.values()) for line in _lines(case))


def _lines(case: Case) -> Iterator[str]:
    test, path = case.test, case.path
    macs = {port: f"02:00:00:00:00:{index:02x}" for index, port in enumerate(path.ports)}
    yield f"\n{test.name} on {case.dut}, with stand-ins for the MAC addresses"
    directions = traffic_for(test, path, case.frame, macs, case.dut == "external").get("directions", ())
    for port, direction in zip(path.tg_ports, directions, strict=False):
        yield f"  {port} sends " + ", ".join(f"{key} {value}" for key, value in direction.items() if value)
    for index, node in enumerate(case.managed_nodes):
        for section, text in render_blocks(test, case.dut, path, index, macs, ANY_HOST)["config"].items():
            yield f"  {node.name}, {section}:\n{textwrap.indent(text.strip(), '    ')}"
