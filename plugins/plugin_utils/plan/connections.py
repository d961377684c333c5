"""What the plan must know of tests with connections: transactions, HTTP, and the DUT's own clients and servers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...module_utils.generators.transactions import Transactions
from ...module_utils.host.cores import cpus_of
from .catalogue import Test
from .inventory import Port
from .paths import Path
from .placement import Facts, find_nic, usable_cores

OWN_METHODS = ("reconf", "http", "bps")
"""A test runs these only if it names them."""
MIN_LOAD_CPS = 9001.0
MOST_HTTP_CORES = 32


def errands_of(spec: dict[str, Any]) -> set[str]:
    """Return what a DUT can be asked to do in mid-measurement."""
    return {section.partition(".")[0] for section in spec["config"] if "." in section}


def method_obstacle(method: str, generator: str) -> str | None:
    return "reconf needs the builtin or trex generator" if (method, generator) == ("reconf", "command") else None


def connections_obstacle(
    test: Test, dut: str, driver: str, path: Path, frame: str, generator: str, functional: bool
) -> str | None:
    shape = test.traffic
    if dut.startswith("ovs") and driver == "af_packet" and max(test.wire_sizes(frame)) > 1518:
        return "Open vSwitch on af_packet takes no frame over 1518 bytes"
    if shape.transactions and functional:
        return "the method functional opens no connections"
    if shape.transactions and generator != "trex":
        return "transactions need the trex generator"
    if test.runs_programs and frame == "imix":
        return "a client and a server cannot send IMIX"
    if "bps" in test.methods and frame != str(shape.frame):
        return "its client chooses the size of its frames"
    if shape.http and dut == "external" and any(port.vlan for port in path.tg_ports):
        return "wrk sends no VLAN tags"
    return None


def transaction_loads(shape: Transactions, path: Path, frame: int, overhead_bytes: float) -> tuple[float, float, float]:
    """Return the least and the most transactions a second, and their frames' mean size."""
    frame_bytes = shape.mean_frame_bytes(frame)
    line_pps = min(port.limits.max_pps(frame_bytes + overhead_bytes) for port in path.ports)
    return MIN_LOAD_CPS / shape.frames[0], line_pps / max(shape.frames), frame_bytes


def wrk_generator(facts: Facts, allowed: list[int], ports: Sequence[Port]) -> tuple[dict[str, Any], None, list[int]]:
    nics = [find_nic(facts, vars(port)) for port in ports]
    cpus = cpus_of(usable_cores(facts, allowed, nics[0].get("numa"))[:MOST_HTTP_CORES])
    return {"type": "wrk", "ports": [nic["interface"] for nic in nics], "cpus": cpus}, None, cpus
