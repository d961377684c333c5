"""Reading what VPP's CLI prints."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

# vppctl exits 0 whatever happens, so any answer to a configuration command but these is an error.
_ACKNOWLEDGEMENT = re.compile(
    r"[\w/.-]*\d|host-\S+|ACL index:\d+|policy-index:\d+|\S+ routes/sec|flow \d+ added|Collector \S+ src address.*"
    r"|configuration|(delay|\w+ fraction|packet size|worker wheel size|throughput|poll main thread|memory): .*"
    r"|nsim not enabled"  # The network simulator prints its settings.
    r"|lb_vip_add ok \d+|.*: vip index is \d+|det44 .*inside \d+, outside \d+"
    r"|interface .*Secondary MAC Addresses not supported.*|\d+: clib_time_verify_frequency:.*"
    r"|tap .*\(continuing with default mode\)"
    r"|af_xdp\S* .*set (promiscuous|unicast) not supported yet"  # The kernel's port is promiscuous already.
    r"|lib(bpf|xdp): .*"  # Remarks of the libraries. If they fail, VPP says so in a line of its own.
)
_NODE = re.compile(r"^(\S+) +(?:active|polling|interrupt wa\w*|adaptive) +(\d+) +(\d+) +\d+ +(\S+) ", re.MULTILINE)
_INPUT_NODES = ("dpdk-input", "af-packet-input", "af_xdp-input", "rdma-input", "side0-rx", "side1-rx")
MAIN_THREAD = 0


@dataclass(frozen=True)
class Threads:
    """The kernel's ids of VPP's threads."""

    main: int
    workers: tuple[int, ...]


@dataclass(frozen=True)
class Link:
    is_up: bool
    gbps: float  # 0 if the driver does not say.
    mac: str | None


def complaints(answer: str) -> list[str]:
    """Return the lines of an answer to configuration commands that are no acknowledgement."""
    lines = map(str.strip, re.sub(r"\x1b\[\d+m", "", answer).splitlines())
    return [line for line in lines if line and not _ACKNOWLEDGEMENT.fullmatch(line)]


def parse_threads(shown: str) -> Threads | None:
    """Read `show threads`."""
    main = re.search(r"^0 +vpp_main +(\d+)", shown, re.MULTILINE)
    workers = re.findall(r"^\d+ +vpp_wk_\d+ +workers +(\d+)", shown, re.MULTILINE)
    return Threads(main=int(main[1]), workers=tuple(map(int, workers))) if main else None


def parse_rx_placement(shown: str, interface: str) -> list[int]:
    """Read `show interface rx-placement`, and return the thread of each of an interface's queues."""
    threads, thread = [], MAIN_THREAD
    for line in shown.splitlines():
        if heading := re.match(r"Thread (\d+) ", line):
            thread = int(heading[1])
        elif line.split()[:2] == [interface, "queue"]:
            threads.append(thread)
    return threads


def parse_link(shown: str, interface: str) -> Link:
    """Read `show hardware-interfaces` for one interface."""
    speed = re.search(r"Link speed: ([\d.]+) ([GM])bps", shown)
    mac = re.search(r"Ethernet address (\S+)", shown)
    return Link(
        is_up=bool(re.search(rf"^{interface} +\d+ +up ", shown, re.MULTILINE)),
        gbps=float(speed[1]) / {"G": 1, "M": 1000}[speed[2]] if speed else 0,
        mac=mac[1] if mac else None,
    )


def parse_counters(shown: str) -> dict[str, int]:
    """Read `show interface` for one interface. It leaves out a counter that is 0."""
    return {way: sum(map(int, re.findall(rf"{way} packets +(\d+)", shown))) for way in ("rx", "tx")}


def parse_runtime(shown: str) -> dict[str, Any]:
    """Read `show runtime`: the frames that each of the `workers` received, and their `metrics`."""
    workers, clocks, calls, vectors = [], 0.0, 0, 0
    for thread in re.split(r"^Thread \d+ vpp_wk_", shown, flags=re.MULTILINE)[1:]:
        nodes = [(name, int(called), int(count), float(each)) for name, called, count, each in _NODE.findall(thread)]
        workers.append(sum(count for name, _, count, _ in nodes if name in _INPUT_NODES))
        clocks += sum(count * each for _, _, count, each in nodes)
        # Input nodes are also called when there is nothing to read.
        calls += sum(called for name, called, count, _ in nodes if count and name not in _INPUT_NODES)
        vectors += sum(count for name, _, count, _ in nodes if name not in _INPUT_NODES)
    metrics = {}
    if sum(workers) and calls:
        metrics = {"clocks_per_packet": clocks / sum(workers), "vectors_per_call": vectors / calls}
    return {"workers": workers, "metrics": metrics}
