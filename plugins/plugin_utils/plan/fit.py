"""Fitting a planned test to the hosts as they were found: cores, addresses, loads and configuration."""

from __future__ import annotations

import hashlib
import math
import statistics
from dataclasses import dataclass, field
from typing import Any

from ...module_utils.generators.traffic import frame_sizes, parse_traffic
from ...module_utils.host.cores import Core
from ...module_utils.host.pci import VFIO
from ...module_utils.values import number
from .addresses import dut_sides
from .checks import check_hugepages, nic_of
from .connections import errands_of, transaction_loads
from .functions import CAVEATS, fit_functions
from .generators import fit_generator
from .inventory import Port
from .kinds import KINDS
from .nics import max_pps
from .placement import Facts, Placement, place_dut, usable_cores, with_spare_core
from .plan import Case, Plan
from .templates import functional_spec, render_blocks, render_role_template, traffic_for

MIN_LOAD_PPS = 9001.0
HOLD_S = 10.0
SHARED_WAIT_S = 0.3  # On a shared CPU a frame waits for each function's turn.
STANDARD_MTU = 1500
ONE_BUFFER_BYTES = 1818  # A frame up to this size, tunnel and all, needs no chain of buffers.
FLOWS_A_QUEUE = 8  # With fewer, a hash may well leave a queue empty.


@dataclass
class Host:
    """What was learnt of a node while preparing it."""

    facts: Facts
    cpus: list[int]  # Those that it may use, if they are restricted.
    setup: dict[str, Any] = field(default_factory=dict)  # What each of its roles left.
    turn_lock: str | None = None


@dataclass(frozen=True)
class Fitted:
    cores: str
    arguments: dict[str, Any]  # Of the measuring module.
    duts: dict[str, dict[str, Any]]  # The `dut` module's spec, by host.
    trex: dict[str, Any] | None  # The arguments of `trex_server`.
    frame_bytes: float  # The mean on the TG's links.
    functional: dict[str, Any]  # What should become of frames, for that method.

    @property
    def circumstances(self) -> dict[str, bool]:
        """Say what makes its figures no measure of the DUT. They are part of the result's identity."""
        functions = [spec["startup"].get("functions", {}) for spec in self.duts.values()]
        return {key: True for key in CAVEATS if any(each.get(key) for each in functions)}


def fit(plan: Plan, case: Case, hosts: dict[str, Host]) -> Fitted:
    macs = {port: _mac(port, hosts) for port in case.path.ports}
    traffic = traffic_for(case.test, case.path, case.frame, macs, case.dut == "external")
    generator, trex, tg_cpus = fit_generator(plan, case, hosts[plan.testbed.tg.name], macs)
    duts, cores = {}, ""
    # One machine under several names has one set of CPUs.
    busy = {hosts[plan.testbed.tg.name].facts["boot_id"]: tg_cpus}
    for index, node in enumerate(case.managed_nodes):
        host = hosts[node.name]
        taken = busy.setdefault(host.facts["boot_id"], [])
        numa = nic_of(host.facts, case.path.hops[index].ports[0]).get("numa")
        usable = usable_cores(host.facts, host.cpus, numa, () if host.cpus else taken)
        placement = place_dut(node.name, host.facts, usable, case.cores, taken)
        if case.test.most("spare_cores"):
            placement = with_spare_core(node.name, placement, usable[case.cores :], plan.testbed.embedded)
        left = usable[case.cores + bool(placement.spare) :]
        duts[node.name], cores = _dut(plan, case, index, host, placement, left, macs), placement.label(case.cores)
        functions = duts[node.name]["startup"].get("functions", {}).get("each", ())
        busy[host.facts["boot_id"]] = [
            *taken,
            *placement.workers,
            *placement.spare,
            *(c for f in functions for c in f["cpus"]),
        ]

    relayed = sorted({errand for spec in duts.values() for errand in errands_of(spec)})
    arguments = {**case.options, "relayed": relayed, "turn_lock": hosts[plan.testbed.tg.name].turn_lock}
    if case.test.runs_programs:
        programs = {"generator": generator, "traffic": traffic} if generator else {}
        return Fitted(cores, arguments | programs, duts, None, 0, {})

    added = (direction.added_bytes for direction in parse_traffic(traffic).directions)
    # The PF adds and strips this tag, so neither end sees it, but the wire carries it.
    unseen = 4 * (any(port.vf and port.vlan for port in case.path.ports) and case.dut != "external")
    frame_bytes = statistics.fmean(frame_sizes(case.frame)) + max(added, default=0) + unseen
    widest = max(frame_bytes, statistics.fmean(case.test.wire_sizes(case.frame)) + unseen)
    directions = 1 if case.test.traffic.one_way else 2
    line_rate = directions * min(max_pps(port.limits.gbps, port.limits.mpps, widest) for port in case.path.ports)
    min_load = directions * MIN_LOAD_PPS
    if shape := case.test.traffic.transactions:
        min_load, line_rate, frame_bytes = transaction_loads(shape, case.path, int(case.frame), widest - frame_bytes)
    max_load = min(line_rate, number(case.options.get("max_load_pps", line_rate), "max_load_pps", "pps"))
    arguments = {"min_load_pps": min(min_load, max_load), **arguments, "max_load_pps": max_load}
    arguments |= {"generator": generator, "traffic": traffic}
    functional = functional_spec(case.test, case.path, macs) if case.method == "functional" else {}
    if any(spec["startup"].get("functions", {}).get("shared_cpus") for spec in duts.values()):
        arguments = {"late_wait_s": SHARED_WAIT_S, **arguments}
    if _is_held(case):
        arguments["hold_s"] = HOLD_S
    return Fitted(cores, arguments, duts, trex, frame_bytes, functional)


def _is_held(case: Case) -> bool:
    """Say whether a load is left running, under which VPP's statistics are read."""
    frames = not (case.method == "functional" or case.test.runs_programs or case.test.traffic.transactions)
    return case.dut == "vpp" and frames


def _mac(port: Port, hosts: dict[str, Host]) -> str:
    """Take the inventory's, else the one found, else make one up for the port's driver to set."""
    key, device = ("pci", port.pci) if port.pci else ("interface", port.interface)
    nics = hosts[port.host].facts["nics"] if device and port.host in hosts else []
    return port.mac or next((nic.get("mac") for nic in nics if nic[key] == device), None) or made_up_mac(port)


def made_up_mac(port: object) -> str:
    return "02:" + hashlib.sha256(str(port).encode()).digest()[:5].hex(":")


def _dut(
    plan: Plan, case: Case, index: int, host: Host, placement: Placement, left: list[Core], macs: dict[Port, str]
) -> dict[str, Any]:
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
    return {**spec, "busy_workers": _busy_workers(case, io_workers, queues), "held": _is_held(case)}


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
