"""What the module `dut` is given for one test: how to start, what to configure, and what to prove."""

from __future__ import annotations

import math
from typing import Any

from ...module_utils.duts.registry import KINDS
from ...module_utils.generators.traffic import frame_sizes
from ...module_utils.host.cores import Core
from ...module_utils.host.pci import VFIO
from .addresses import dut_sides
from .checks import check_hugepages
from .functions import fit_functions
from .inventory import Port
from .placement import Host, Placement
from .plan import Case, Plan
from .templates import render_blocks, render_role_template

STANDARD_MTU = 1500
ONE_BUFFER_BYTES = 1818  # A frame up to this size, tunnel and all, needs no chain of buffers.
FLOWS_A_QUEUE = 8  # With fewer, a hash may well leave a queue empty.


def dut_spec(
    plan: Plan, case: Case, index: int, host: Host, placement: Placement, left: list[Core], macs: dict[Port, str]
) -> dict[str, Any]:
    """`left` are the cores that the DUT's own threads leave for functions."""
    kind, hop = KINDS[case.dut], case.path.hops[index]
    sides = dut_sides(case.test, case.path, index, macs)
    workers = len(placement.workers)
    io_workers = workers // case.cores * min(case.cores, case.test.most("io_cores") or case.cores)
    # The fewest queues on each of two ports that share out evenly.
    queues = io_workers // math.gcd(io_workers, 2) if kind.polls else workers
    found: dict[str, Any] = {
        "workers": workers,
        "io_workers": io_workers,
        "rx_queues": queues,
        "spare_core": bool(placement.spare),
    }
    found |= {
        "largest_frame": case.largest_frame,
        "mtu": plan.mtu,
        "run_dir": hop.node.run_dir,
        "qat": list(hop.node.qat),
    }
    found |= {"frame": max(frame_sizes(case.frame)), "gbps": min(port.limits.gbps for port in hop.ports)}
    blocks = render_blocks(case.test, case.dut, case.path, index, macs, found)
    startup: dict[str, Any] = {
        "driver": case.driver,
        "ports": [
            {
                "pci": port.pci,
                "interface": port.interface,
                "mac": side["mac"],
                "peer_mac": side["peer_mac"],
                "gbps": _link_gbps(plan, port),
            }
            for port, side in zip(hop.ports, sides, strict=True)
        ],
        "workers": placement.workers,
        "mtu": plan.mtu,
        # A configuration that cannot be undone is part of the start, so that the next one brings a restart.
        **({"only_for": case.test.name} if blocks["restart"] else {}),
    }
    if kind.polls:
        setup, jumbo = host.setup[kind.role or ""], case.largest_frame > ONE_BUFFER_BYTES
        jumbo |= max(frame_sizes(case.frame)) > STANDARD_MTU + 18 and not case.test.runs_programs
        startup |= {**setup.get(case.dut, setup), "main_cpu": placement.main_cpu, "rx_queues": queues, "jumbo": jumbo}
        startup |= {"mtu": plan.mtu if jumbo else max(STANDARD_MTU, case.largest_frame - 18)}
        startup |= {"hugepages": case.driver in (VFIO, "iavf", "rdma"), "devices": blocks["devices"]}
        startup |= {"spare_cpu": (placement.spare or [placement.main_cpu])[0]}
        startup |= _memory(startup, blocks["memory_mb"], kind.buffer_kb)
        users = {case.dut: startup["hugepages_mb"]} if startup["hugepages"] and case.dut != "pod" else {}
        if service := case.test.service:
            context = {"embedded": plan.testbed.embedded, "dut": case.dut, "cores": case.cores, "sides": sides}
            context |= {"mtu": startup["mtu"], "jumbo": jumbo, "pci": [port.pci for port in hop.ports]}
            functions = startup["functions"] = fit_functions(service, host.facts, host.setup, placement, left, context)
            users |= {"its functions": service.count * functions["memory_mb"]} if functions["hugepages"] else {}
        if users:
            check_hugepages(hop.node.name, host.facts, placement.numa, sum(users.values()), " with ".join(users))
    if kind.role and kind.template:
        context = {**startup, "plugins": blocks["plugins"], "run_dir": hop.node.run_dir}
        context["stanzas"] = {**blocks["stanzas"], **startup["stanzas"]}
        startup["file"] = render_role_template(kind.role, kind.template, context)
    startup |= case.turn.startup(case.dut)
    proofs = [proof for proof in blocks["proofs"] if not (proof.get("learnt") and case.method == "functional")]
    spec = {"kind": case.dut, "startup": startup, "config": blocks["config"], "proofs": proofs}
    return {**spec, "busy_workers": _busy_workers(case, io_workers, queues), "held": is_held(case)}


def _busy_workers(case: Case, workers: int, queues: int) -> int:
    """Return how many workers must receive frames. A tunnel may be one flow, and a port that only sends has none."""
    shape = case.test.traffic
    flows = [shape.flows] if shape.one_way else [shape.flows, min(shape.flows, case.test.most("flows") or shape.flows)]
    busy = [queues if count >= FLOWS_A_QUEUE * queues or shape.profile else 1 for count in flows]
    return sum(busy) if 2 * queues == workers else max(busy)


def _link_gbps(plan: Plan, port: Port) -> float:
    return min(end.limits.link_gbps for end in plan.testbed.links[port.link]) if port.pci else 0


def _memory(startup: dict[str, Any], tables_mb: int, buffer_kb: float) -> dict[str, Any]:
    """Size buffers from the rings that hold them, and heaps from what the blocks say their tables need."""
    rings = 2 * (startup["rx_queues"] + len(startup["workers"]) + 1)
    buffers = max(16384, 2 * rings * startup.get("descriptors", 0)) * (3 if startup["jumbo"] else 1)
    # In steps, so that most tests share one startup file and need no restart for it.
    heap_mb = 512 * (1 + (tables_mb + 255) // 512)
    # Counters are kept for each thread.
    stats_mb = 64 + heap_mb // 16 * (len(startup["workers"]) + 1)
    return {
        "buffers": buffers,
        "heap_mb": heap_mb,
        "stats_mb": stats_mb,
        "hugepages_mb": buffers * buffer_kb / 1024 + 64 + (heap_mb if "prefix" in startup else tables_mb),
    }


def is_held(case: Case) -> bool:
    """Say whether a load is left running, under which VPP's statistics are read."""
    frames = not (case.method == "functional" or case.test.runs_programs or case.test.traffic.transactions)
    return case.dut == "vpp" and frames
