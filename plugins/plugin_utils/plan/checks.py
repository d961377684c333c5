"""What must be true of a host before its first test."""

from __future__ import annotations

from typing import Any

from ...module_utils.errors import BenchError
from ...module_utils.host.cpu_facts import page_mb
from ...module_utils.host.pci import refuse_if_needed_by_host
from .inventory import Node, Port
from .placement import Facts, find_nic
from .plan import Plan


def nic_of(facts: Facts, port: Port) -> dict[str, Any]:
    try:
        return find_nic(facts, vars(port))
    except BenchError as error:
        raise BenchError(f"{port}: {error}") from None


def check_untouched(plan: Plan, node: Node, facts: Facts) -> None:
    """Refuse a host before anything on it is changed."""
    if facts["uid"] != 0:
        raise BenchError(f"{node.name}: a benchmark needs root there; set ansible_become: true in the inventory")
    if missing := set(node.cpus) - {thread["id"] for thread in facts["cpu"]["threads"]}:
        raise BenchError(f"{node.name}: testbed_cpus names CPU {min(missing)}, which is not online")
    for port in (port for port in node.ports if port in plan.used_ports()):
        nic = nic_of(facts, port)
        try:
            # The builtin generator leaves a port's addresses alone.
            refuse_if_needed_by_host(
                {**nic, "in_use": nic["in_use"] and (node.role, plan.generator) != ("tg", "builtin")}
            )
        except BenchError as error:
            raise BenchError(f"{port}: {error}") from None
        if 0 < nic.get("pcie_width", 0) < nic["pcie_max_width"]:
            raise BenchError(
                f"{port}: {port.pci} runs on {nic['pcie_width']} of its {nic['pcie_max_width']} PCIe lanes;"
                " move it to a wider slot"
            )
        if problem := nic.get("missing"):
            raise BenchError(f"{port}: {problem}")


def check_claimed(plan: Plan, node: Node, facts: Facts, heard: dict[str, str]) -> None:
    """Check the ports that the kernel can see. Those on vfio are checked by the programs that drive them."""
    for port in node.ports:
        peer, source = plan.testbed.peer(port), heard.get(str(port))
        if source not in (None, str(peer)):
            raise BenchError(f"frames from {source} arrive at {port}, which the inventory cables to {peer}")
    for port in (port for port in node.ports if port in plan.used_ports()):
        nic = nic_of(facts, port)
        if not nic["interface"]:
            continue
        if not nic["link"]:
            raise BenchError(f"{port} ({nic['interface']}) has no link; check the cable to {plan.testbed.peer(port)}")
        expected = min(end.limits.link_gbps for end in plan.testbed.links[port.link])
        if nic["speed_mbps"] and nic["speed_mbps"] < expected * 1000:
            raise BenchError(
                f"{port} came up at {nic['speed_mbps'] / 1000:g} Gbps, not {expected:g}; check the cable,"
                " or set the port's gbps"
            )
        if nic["flow_control"]:
            raise BenchError(
                f"{port} ({nic['interface']}) will not turn flow control off, and pause frames would hide loss"
            )
        if nic["mtu"] < plan.mtu:
            raise BenchError(f"{port} has an MTU of {nic['mtu']}, and the largest frame needs {plan.mtu}")


def check_hugepages(host: str, facts: Facts, numa: int, needed_mb: float, user: str) -> None:
    pools = next(node["hugepages"] for node in facts["numa"] if node["id"] == numa)
    free_mb = sum(page_mb(size) * pool["free"] for size, pool in pools.items())
    if free_mb < needed_mb:
        raise BenchError(
            f"{host}: {user} needs {needed_mb:,.0f} MB of hugepages on NUMA node {numa},"
            f" and {free_mb:,.0f} MB are free; run provision.yml"
        )
