"""What must be true of a host before its first test."""

from __future__ import annotations

from typing import Any

from ...module_utils.errors import BenchError
from ...module_utils.host.cards import card_with_id
from ...module_utils.host.pci import VFIO, refuse_if_needed_by_host
from ...module_utils.host.pcie import Link
from ...module_utils.host.siblings import check_siblings
from .found import check_model, family_found
from .inventory import Node, Port
from .placement import Facts, find_nic
from .plan import Plan

PCIE_3_GTS = 8
PCIE_EFFICIENCY = 0.85  # What the headers of PCIe's own packets leave for large frames.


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
        check_model(port, nic)
        if problem := nic.get("missing"):
            raise BenchError(f"{port}: {problem}")
    for ports, driver in _pairs_in_use(plan, node):
        _check_pcie(plan, facts, ports)
        if driver in (VFIO, "trex"):
            addresses = [port.pci for port in ports if port.pci]
            check_siblings(facts["nics"], addresses, for_trex=driver == "trex")
        if driver == VFIO and node.role == "dut":
            _refuse_bifurcated(facts, ports)


def _pairs_in_use(plan: Plan, node: Node) -> set[tuple[tuple[Port, Port], str]]:
    """Return each pair of this node's ports that a test uses, with its driver or `trex`."""
    if node.role == "tg":
        drivers = {"trex": "trex", "prox": VFIO, "pktgen": VFIO}
        pairs = {(case.path.tg_ports, drivers.get(plan.generator_of(case), "kernel")) for case in plan.cases}
    else:
        pairs = {
            (hop.ports, case.driver) for case in plan.cases for hop in case.path.hops if hop.node.name == node.name
        }
    used = plan.used_ports()
    return {(ports, driver) for ports, driver in pairs if ports[0] in used}


def _refuse_bifurcated(facts: Facts, ports: tuple[Port, Port]) -> None:
    for port in ports:
        nic = nic_of(facts, port)
        if (family := family_found(nic)).bifurcated:
            found = card_with_id(nic.get("device_id"))
            remedy = f"set nic: {found.name}" if found else f"add driver: {family.kernel_drivers[0]} to the port"
            raise BenchError(f"{port} must stay with its kernel driver, and was planned on vfio-pci; {remedy}")


def _check_pcie(plan: Plan, facts: Facts, ports: tuple[Port, Port]) -> None:
    """Refuse a link that is too slow for the ports behind it, where that is the fault of its slot.

    One that carries as much as the card's full width in PCIe 3 is as good as many servers allow. Results record it.
    """
    nics = [nic_of(facts, port) for port in ports]
    cards = [str(nic.get("physfn") or nic["pci"]).rpartition(".")[0] for nic in nics]
    for port, nic, card in zip(ports, nics, cards, strict=True):
        link = Link(gts=nic.get("pcie_gts", 0), width=nic.get("pcie_width", 0))
        if not link.gbps:
            continue
        best = Link(gts=nic["pcie_max_gts"], width=nic["pcie_max_width"])
        port_gbps = port.limits.gbps or (nic.get("speed_mbps") or 0) / 1000
        port_gbps = min(port_gbps, plan.testbed.peer(port).limits.gbps or port_gbps)
        needed_gbps, usable_gbps = port_gbps * cards.count(card), link.gbps * PCIE_EFFICIENCY
        degraded = link.gbps < Link(gts=min(best.gts, PCIE_3_GTS), width=best.width).gbps
        if degraded and usable_gbps < needed_gbps:
            where = f" at the bridge {nic['pcie_bridge']}" if nic.get("pcie_bridge") else ""
            raise BenchError(
                f"{port}: its PCIe link runs at {link.gts:g} GT/s on {link.width} lanes{where}, and the card can do"
                f" {best.gts:g} GT/s on {best.width}. That carries about {usable_gbps:.0f} Gbps of the {needed_gbps:g}"
                " that a test may send; move the card to a better slot, or lower its ports' gbps"
            )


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
