"""What the module `dut` is given for one test: how to start, what to configure, and what to prove."""

from __future__ import annotations

import math
from typing import Any

from ...module_utils.duts.registry import KINDS
from ...module_utils.generators.traffic import frame_sizes
from ...module_utils.host.cores import Core
from ...module_utils.host.pci import VFIO
from .addresses import dut_sides
from .card_obstacles import is_jumbo, mtu_for
from .functions import fit_functions
from .inventory import Port
from .memory import check_hugepages, fit_pages, size_memory
from .paths import Hop
from .placement import DoesNotFitError, Host, Placement
from .plan import Case, Plan
from .spread import busy_workers
from .stanzas import Stanzas
from .templates import render_blocks, render_role_template

DRIVERS_WITH_HUGEPAGES = (VFIO, "iavf", "rdma", "mlx5")


def dut_spec(
    plan: Plan,
    case: Case,
    index: int,
    host: Host,
    placement: Placement,
    left: list[Core],
    macs: dict[Port, str],
    traffic: dict[str, Any],
) -> dict[str, Any]:
    """`left` are the cores that the DUT's own threads leave for functions."""
    kind, hop = KINDS[case.dut], case.path.hops[index]
    sides = dut_sides(case.test, case.path, index, macs)
    workers = len(placement.workers)
    io_workers, queues = _io_workers(case, placement), rx_queues(case, hop, placement)
    mtu = mtu_for(case.largest_frame)
    found = {
        "workers": workers,
        "io_workers": io_workers,
        "rx_queues": queues,
        "spare_core": bool(placement.spare),
        "largest_frame": case.largest_frame,
        "mtu": mtu,
        "run_dir": hop.node.run_dir,
        "qat": list(hop.node.qat),
        "frame": max(frame_sizes(case.frame)),
        "gbps": min(port.limits.gbps for port in hop.ports),
    }
    blocks = render_blocks(case.test, case.dut, case.path, index, macs, found)
    startup: dict[str, Any] = {
        "driver": case.driver,
        "ports": [
            {
                "pci": port.pci,
                "interface": port.interface,
                "mac": side["mac"],
                "peer_mac": side["peer_mac"],
                "gbps": _link_gbps(case, port),
            }
            for port, side in zip(hop.ports, sides, strict=True)
        ],
        "workers": placement.workers,
        "mtu": mtu,
        # A configuration that cannot be undone is part of the start, so that the next one brings a restart.
        **({"only_for": case.test.name} if blocks["restart"] else {}),
    }
    if kind.polls:
        setup = host.setup[kind.role or ""]
        startup |= {
            **setup.get(case.dut, setup),
            "main_cpu": placement.main_cpu,
            "spare_cpu": (placement.spare or [placement.main_cpu])[0],
            "rx_queues": queues,
            "jumbo": is_jumbo(case.test, case.frame),
            "hugepages": case.driver in DRIVERS_WITH_HUGEPAGES,
            "devices": blocks["devices"],
        }
        if placement.interrupts:
            startup["irq_cpus"] = list(placement.interrupts)
        startup |= size_memory(startup, blocks["memory_mb"], kind.buffer_kb)
        if service := case.test.service:
            context = {
                "embedded": plan.testbed.embedded,
                "dut": case.dut,
                "cores": case.cores,
                "sides": sides,
                "mtu": mtu,
                "jumbo": startup["jumbo"],
                "pci": [port.pci for port in hop.ports],
            }
            startup["functions"] = fit_functions(service, host.facts, host.setup, placement, left, context)
        pages = fit_pages(host.facts, placement.numa, startup, kind.buffer_kb)
        _check_hugepages(case, hop, host, placement, startup, pages.needed_mb)
        if kind.role and kind.template:
            if startup["hugepages"]:
                check_hugepages(hop.node.name, host.facts, placement.numa, pages.needed_mb, case.dut, pages.size)
            context = {**startup, "plugins": blocks["plugins"], "run_dir": hop.node.run_dir, "pages": pages}
            context["stanzas"] = Stanzas(of_blocks=blocks["stanzas"], of_user=startup["stanzas"])
            startup["file"] = render_role_template(kind.role, kind.template, context)
    startup |= case.turn.startup(case.dut)
    proofs = [proof for proof in blocks["proofs"] if not (proof.get("learnt") and case.method == "functional")]
    return {
        "kind": case.dut,
        "startup": startup,
        "config": blocks["config"],
        "proofs": proofs,
        "busy_workers": busy_workers(case, index, traffic, workers=io_workers, queues=queues),
        "held": is_held(case),
    }


def _check_hugepages(
    case: Case, hop: Hop, host: Host, placement: Placement, startup: dict[str, Any], own_mb: float
) -> None:
    users = {}
    if startup["hugepages"] and case.dut != "pod":
        users[case.dut] = own_mb
    if case.test.service and startup["functions"]["hugepages"]:
        users["its functions"] = case.test.service.count * startup["functions"]["memory_mb"]
    if users:
        check_hugepages(hop.node.name, host.facts, placement.numa, sum(users.values()), " with ".join(users))


def _io_workers(case: Case, placement: Placement) -> int:
    """Count the workers that read ports. A block may keep the others for work of its own."""
    threads_a_core = len(placement.workers) // case.cores
    return threads_a_core * min(case.cores, case.test.most("io_cores") or case.cores)


def rx_queues(case: Case, hop: Hop, placement: Placement) -> int:
    """Count the receive queues of each port."""
    if not KINDS[case.dut].polls:
        return len(placement.workers)
    io_workers = _io_workers(case, placement)
    queues = io_workers // math.gcd(io_workers, 2)  # The fewest on each of two ports that share out evenly.
    for port in hop.ports:
        most = port.limits.family.max_rx_queues
        if most and queues > most:
            raise DoesNotFitError(
                f"{case.cores} cores need {queues} receive queues, and {port} has {most};"
                " ask for fewer with benchmark_cores"
            )
    return queues


def _link_gbps(case: Case, port: Port) -> float:
    return min(port.limits.link_gbps, case.path.peer(port).limits.link_gbps) if port.pci else 0


def is_held(case: Case) -> bool:
    """Say whether a load is left running, under which VPP's statistics are read."""
    frames = not (case.method == "functional" or case.test.runs_programs or case.test.traffic.transactions)
    return case.dut == "vpp" and frames
