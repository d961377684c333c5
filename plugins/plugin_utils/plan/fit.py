"""Fitting a planned test to the hosts as they were found: cores, addresses and loads."""

from __future__ import annotations

import hashlib
import statistics
from dataclasses import dataclass
from typing import Any

from ...module_utils.generators.traffic import frame_sizes, parse_traffic
from ...module_utils.values import number
from .checks import nic_of
from .connections import errands_of, transaction_loads
from .dut_spec import dut_spec, is_held
from .functions import CAVEATS
from .generators import fit_generator
from .inventory import Port
from .placement import Host, place_dut, usable_cores, with_spare_core
from .plan import Case, Plan
from .templates import functional_spec, traffic_for

MIN_LOAD_PPS = 9001.0
HOLD_S = 10.0
SHARED_WAIT_S = 0.3  # On a shared CPU a frame waits for each function's turn.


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
        duts[node.name], cores = dut_spec(plan, case, index, host, placement, left, macs), placement.label(case.cores)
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
    line_rate = directions * min(port.limits.max_pps(widest) for port in case.path.ports)
    min_load = directions * MIN_LOAD_PPS
    if shape := case.test.traffic.transactions:
        min_load, line_rate, frame_bytes = transaction_loads(shape, case.path, int(case.frame), widest - frame_bytes)
    max_load = min(line_rate, number(case.options.get("max_load_pps", line_rate), "max_load_pps", "pps"))
    arguments = {"min_load_pps": min(min_load, max_load), **arguments, "max_load_pps": max_load}
    arguments |= {"generator": generator, "traffic": traffic}
    functional = functional_spec(case.test, case.path, macs) if case.method == "functional" else {}
    if any(spec["startup"].get("functions", {}).get("shared_cpus") for spec in duts.values()):
        arguments = {"late_wait_s": SHARED_WAIT_S, **arguments}
    if is_held(case):
        arguments["hold_s"] = HOLD_S
    return Fitted(cores, arguments, duts, trex, frame_bytes, functional)


def _mac(port: Port, hosts: dict[str, Host]) -> str:
    """Take the inventory's, else the one found, else make one up for the port's driver to set."""
    key, device = ("pci", port.pci) if port.pci else ("interface", port.interface)
    nics = hosts[port.host].facts["nics"] if device and port.host in hosts else []
    return port.mac or next((nic.get("mac") for nic in nics if nic[key] == device), None) or made_up_mac(port)


def made_up_mac(port: object) -> str:
    return "02:" + hashlib.sha256(str(port).encode()).digest()[:5].hex(":")
