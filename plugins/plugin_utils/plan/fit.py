"""Fitting a planned test to the hosts as they were found: cores, addresses and loads."""

from __future__ import annotations

import hashlib
import statistics
from dataclasses import dataclass, replace
from typing import Any

from ...module_utils.duts.registry import KINDS
from ...module_utils.generators.traffic import VLAN_BYTES, frame_sizes, parse_traffic
from ...module_utils.host.cores import cpus_of
from ...module_utils.values import number
from .arrival import planned_arrival
from .checks import nic_of
from .connections import errands_of, transaction_loads
from .dut_spec import dut_spec, is_held, rx_queues
from .found import path_as_found
from .functions import CAVEATS
from .generators import fit_generator
from .inventory import Port
from .latency import has_latency_goal, latency_obstacle
from .memory import without_pages
from .placement import DoesNotFitError, Host, Placement, place_dut, usable_cores, with_interrupt_cores, with_spare_core
from .plan import Case, Plan
from .spread import draws_key_at_start
from .templates import functional_spec, traffic_for

MIN_LOAD_PPS = 9001.0
HOLD_S = 10.0
SMALLEST_FRAME_BYTES = 64
SHARED_WAIT_S = 0.3  # On a shared CPU a frame waits for each function's turn.


@dataclass(frozen=True)
class Fitted:
    cores: str
    arguments: dict[str, Any]  # Of the measuring module.
    duts: dict[str, dict[str, Any]]  # The `dut` module's spec, by host.
    trex: dict[str, Any] | None  # The arguments of `trex_server`.
    frame_bytes: float  # The mean on the TG's links.
    functional: dict[str, Any]  # What should become of frames, for that method.
    line_rate_pps: float = 0  # What the path's ports carry in all directions, whatever `max_load_pps` was asked for.
    core_kind: str | None = None  # That of the DUT's workers, on a hybrid CPU.
    trex_cores: int | None = None  # How many of TRex's cores send.
    latency_left_out: str | None = None  # Why latency is not measured, though it was asked for.
    draws_rss_key: bool = False  # A DUT's cards get a new random key for their hash whenever it starts.

    @property
    def circumstances(self) -> dict[str, bool]:
        """Say what makes its figures no measure of the DUT. They are part of the result's identity."""
        functions = [spec["startup"].get("functions", {}) for spec in self.duts.values()]
        return {key: True for key in CAVEATS if any(each.get(key) for each in functions)}


def fit(plan: Plan, case: Case, hosts: dict[str, Host]) -> Fitted:
    if not plan.testbed.embedded:
        case = replace(case, path=path_as_found(case.path, hosts))
    macs = {port: _mac(port, hosts) for port in case.path.ports}
    traffic = traffic_for(case.test, case.path, case.frame, macs, case.dut == "external")
    tg = hosts[plan.testbed.tg.name]
    beside = [name for name, host in hosts.items() if host is not tg and host.facts["boot_id"] == tg.facts["boot_id"]]
    generator = fit_generator(plan, case, replace(tg, shared_with=tuple(beside)), macs)
    # One machine under several names has one set of CPUs, and one of hugepages.
    if taken_mb := generator.hugepages_mb:
        hosts = hosts | {
            name: replace(hosts[name], facts=without_pages(hosts[name].facts, taken_mb)) for name in beside
        }
    duts, placement = _fit_duts(plan, case, hosts, macs, traffic, busy={tg.facts["boot_id"]: generator.cpus})
    relayed = sorted({errand for spec in duts.values() for errand in errands_of(spec)})
    fitted = Fitted(
        cores=placement.label(case.cores) if placement else "",
        core_kind=placement.core_kind if placement else None,
        arguments={**case.options, "relayed": relayed, "turn_lock": tg.turn_lock},
        duts=duts,
        trex=generator.trex,
        trex_cores=generator.trex_cores,
        draws_rss_key=draws_key_at_start(case),
        frame_bytes=0,
        functional=functional_spec(case.test, case.path, macs) if case.method == "functional" else {},
    )
    if generator.options or not case.test.runs_programs:
        fitted.arguments.update(generator=generator.options, traffic=traffic)
    if case.test.runs_programs:
        return fitted
    return _with_latency(case, _with_loads(case, fitted))


def _fit_duts(
    plan: Plan,
    case: Case,
    hosts: dict[str, Host],
    macs: dict[Port, str],
    traffic: dict[str, Any],
    busy: dict[str, list[int]],
) -> tuple[dict[str, dict[str, Any]], Placement | None]:
    """Return each DUT's spec, and where the last one runs. `busy` holds the CPUs that are taken, by machine."""
    duts, placement = {}, None
    for index, node in enumerate(case.managed_nodes):
        host = hosts[node.name]
        taken = busy.get(host.facts["boot_id"], [])
        numa = nic_of(host.facts, case.path.hops[index].ports[0]).get("numa")
        usable = usable_cores(host.facts, host.cpus, numa, () if host.cpus else taken)
        placement = place_dut(node.name, host.facts, usable, case.cores, taken, has_main=KINDS[case.dut].polls)
        if case.test.most("spare_cores"):
            placement = with_spare_core(node.name, placement, placement.leaves(usable), plan.testbed.embedded)
        if case.driver == "af_xdp" and case.path.hops[index].ports[0].pci:
            queues = 2 * rx_queues(case, case.path.hops[index], placement)
            placement = with_interrupt_cores(node.name, placement, placement.leaves(usable), queues)
        left = placement.leaves(usable)
        duts[node.name] = dut_spec(plan, case, index, host, placement, left, macs, traffic)
        functions = duts[node.name]["startup"].get("functions", {}).get("each", ())
        busy[host.facts["boot_id"]] = [
            *taken,
            *cpus_of(core for core in usable if core not in left),
            *(cpu for function in functions for cpu in function["cpus"]),
        ]
    return duts, placement


def _with_loads(case: Case, fitted: Fitted) -> Fitted:
    """Add the range of loads, and what the frames should be like when they come back."""
    shape, ports, traffic = case.test.traffic, case.path.ports, fitted.arguments["traffic"]
    external = case.dut == "external"
    added = max((direction.added_bytes for direction in parse_traffic(traffic).directions), default=0)
    # The PF adds and strips this tag, so neither end sees it, but the wire carries it.
    unseen = VLAN_BYTES if any(port.vf and port.vlan for port in ports) and not external else 0
    frame_bytes = statistics.fmean(frame_sizes(case.frame)) + added + unseen
    widest = max(frame_bytes, statistics.fmean(case.test.wire_sizes(case.frame)) + unseen)
    usual: dict[str, Any] = {"arrival": planned_arrival(case.test, case.path, traffic, external)}
    if shape.profile:  # Its frames are not known until they are sent, and then the module lowers the load to suit.
        widest = SMALLEST_FRAME_BYTES
        usual["line_rate_gbps"] = min(port.limits.gbps for port in ports)
    directions = 1 if shape.one_way else 2
    line_rate = directions * min(port.limits.max_pps(widest) for port in ports)
    min_load = directions * MIN_LOAD_PPS
    if shape.transactions:
        overhead = widest - frame_bytes
        min_load, line_rate, frame_bytes = transaction_loads(shape.transactions, case.path, int(case.frame), overhead)
    max_load = min(line_rate, number(case.options.get("max_load_pps", line_rate), "max_load_pps", "pps"))
    usual["min_load_pps"] = min(min_load, max_load)
    if any(spec["startup"].get("functions", {}).get("shared_cpus") for spec in fitted.duts.values()):
        usual["late_wait_s"] = SHARED_WAIT_S
    arguments = {**usual, **fitted.arguments, "max_load_pps": max_load}
    arguments["port_names"] = [str(port) for port in case.path.tg_ports]
    if is_held(case):
        arguments["hold_s"] = HOLD_S
    return replace(fitted, arguments=arguments, frame_bytes=frame_bytes, line_rate_pps=line_rate)


def _with_latency(case: Case, fitted: Fitted) -> Fitted:
    """Drop the latency trials that TRex could not see on its cards."""
    if not fitted.trex:
        return fitted
    reason = latency_obstacle(case, fitted.arguments["traffic"], fitted.trex["arguments"])
    if reason and has_latency_goal(case.options):
        raise DoesNotFitError(f"its goal limits latency, and {reason}")
    if not reason or "latency" not in fitted.arguments:
        return fitted
    arguments = {name: value for name, value in fitted.arguments.items() if name != "latency"}
    return replace(fitted, arguments=arguments, latency_left_out=reason)


def _mac(port: Port, hosts: dict[str, Host]) -> str:
    """Take the inventory's, else the one found, else make one up for the port's driver to set."""
    key, device = ("pci", port.pci) if port.pci else ("interface", port.interface)
    nics = hosts[port.host].facts["nics"] if device and port.host in hosts else []
    return port.mac or next((nic.get("mac") for nic in nics if nic[key] == device), None) or made_up_mac(port)


def made_up_mac(port: object) -> str:
    return "02:" + hashlib.sha256(str(port).encode()).digest()[:5].hex(":")
