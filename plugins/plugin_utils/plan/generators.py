"""Fitting a test's generator to the TG: its options, ports and CPUs."""

from __future__ import annotations

from typing import Any, NamedTuple

from ...module_utils.errors import BenchError
from ...module_utils.generators.paced import PacedGenerator
from ...module_utils.generators.pcap import frames_of
from ...module_utils.generators.registry import GENERATORS
from ...module_utils.generators.traffic import parse_traffic
from ...module_utils.host.cores import cpus_of
from ...module_utils.host.siblings import check_siblings
from .checks import nic_of
from .connections import wrk_generator
from .inventory import Port
from .memory import check_hugepages
from .placement import Host, usable_cores
from .plan import Case, Plan
from .templates import traffic_for
from .trex import JUMBO_MTU, trex_server

SHARED_CPU_TOLERANCE_S = 0.01  # A generator that shares its core with its own control slips by a few milliseconds.


class FittedGenerator(NamedTuple):
    options: dict[str, Any]  # The measuring module's `generator`.
    trex: dict[str, Any] | None  # How to start TRex, if that is the one.
    cpus: list[int]  # Those that it takes.
    trex_cores: int | None = None  # How many of TRex's cores send.
    hugepages_mb: dict[int, float] | None = None  # What it takes, by NUMA node.


def fit_generator(plan: Plan, case: Case, host: Host, macs: dict[Port, str]) -> FittedGenerator:
    if case.method == "http":
        return FittedGenerator(*wrk_generator(host.facts, host.cpus, case.path.tg_ports))
    if case.test.runs_programs:
        return FittedGenerator({}, None, [])
    if plan.generator_is_elsewhere:
        return FittedGenerator(plan.generator_options, None, [])
    usual = _paced if issubclass(GENERATORS[plan.generator], PacedGenerator) else _on_interfaces
    fitted = _OWN_FITS.get(plan.generator, usual)(plan, case, host, macs)
    return fitted._replace(options={**fitted.options, **plan.generator_options})


def _paced(plan: Plan, case: Case, host: Host, macs: dict[Port, str]) -> FittedGenerator:
    """Fit any program that its generator starts itself, by what that class declares."""
    kind, ports, tg = GENERATORS[plan.generator], case.path.tg_ports, plan.testbed.tg.name
    assert issubclass(kind, PacedGenerator)
    setup = host.setup[str(kind.role)]
    usable = usable_cores(host.facts, host.cpus, nic_of(host.facts, ports[0]).get("numa"))
    if not usable:
        raise BenchError(f"{kind.title} has no core on its NIC's NUMA node; check testbed_cpus and the isolated CPUs")
    # On kernel ports the kernel does most of the work, and more cores would only spin.
    most = min(int(setup["cores"]), len(usable) - 1) if ports[0].pci else 1
    count = max((each for each in kind.worker_counts if each <= most), default=1)
    cores = usable[: count + 1]
    options = {
        "dir": setup["dir"],
        "ports": [port.pci or port.interface for port in ports],
        "cpus": [core.cpus[0] for core in cores[-count:]],
        "main_cpu": cores[0].cpus[0],
        "link_gbps": _link_gbps(case),
        **({} if ports[0].pci and len(cores) > count else {"tolerance_s": SHARED_CPU_TOLERANCE_S}),
    }
    hugepages_mb = {}
    if ports[0].pci:
        traffic = parse_traffic(traffic_for(case.test, case.path, case.frame, macs, case.dut == "external"))
        hugepages_mb[cores[0].numa] = float(kind.memory_mb(frames_of(traffic)))
        check_hugepages(tg, host.facts, cores[0].numa, hugepages_mb[cores[0].numa], kind.title)
    return FittedGenerator(options, None, cpus_of(cores), hugepages_mb=hugepages_mb)


def _on_interfaces(_plan: Plan, case: Case, host: Host, _macs: dict[Port, str]) -> FittedGenerator:
    """Fit a generator that takes two kernel `ports` and a `cpu`, as the builtin one does."""
    nics = [nic_of(host.facts, port) for port in case.path.tg_ports]
    cpus = cpus_of(usable_cores(host.facts, host.cpus, nics[0].get("numa"))[:1])
    return FittedGenerator({"ports": [nic["interface"] for nic in nics], "cpu": cpus[0] if cpus else None}, None, cpus)


def _trex(plan: Plan, case: Case, host: Host, macs: dict[Port, str]) -> FittedGenerator:
    setup, ports = host.setup["trex"], case.path.tg_ports
    if case.test.traffic.transactions:
        setup = {**setup, "arguments": [*setup["arguments"], "--astf"]}
    wires = [
        {"pci": port.pci, "interface": port.interface, "mac": macs[port], "gbps": port.limits.link_gbps}
        for port in ports
    ]
    # A profile's frames may be of any size.
    mtu = JUMBO_MTU if case.test.traffic.profile and ports[0].pci else plan.mtu
    server, layout = trex_server(setup, host.facts, wires, host.cpus, max(mtu, plan.mtu), bool(host.shared_with))
    duts_ports = [port.pci for port in case.path.dut_ports if port.pci and port.host in host.shared_with]
    check_siblings(host.facts["nics"], server["pci"], for_trex=True, kernel_ports=duts_ports)
    for node, needed_mb in layout.hugepages_mb.items():
        check_hugepages(plan.testbed.tg.name, host.facts, node, needed_mb, "TRex")
    options: dict[str, Any] = {"dir": setup["dir"], "link_gbps": _link_gbps(case)}
    if case.test.traffic.profile:
        options |= {"dst_macs": _next_hop_macs(case, macs), "one_way": case.test.traffic.one_way}
    if layout.low_end:
        options["tolerance_s"] = SHARED_CPU_TOLERANCE_S
    server = {**server, "run_dir": plan.testbed.tg.run_dir}
    return FittedGenerator(
        options, server, layout.cpus, trex_cores=len(layout.workers) or 1, hugepages_mb=dict(layout.hugepages_mb)
    )


def _next_hop_macs(case: Case, macs: dict[Port, str]) -> list[str]:
    """Return where each TG port sends a frame for which a profile names no address."""
    ports = case.path.tg_ports
    if not (case.test.routed and case.path.hops):
        return [macs[ports[1]], macs[ports[0]]]
    return [(case.dut == "external" and port.gateway_mac) or macs[case.path.peer(port)] for port in ports]


def _link_gbps(case: Case) -> float:
    ends = (*case.path.ports[:2], *case.path.ports[-2:])
    return min(port.limits.link_gbps for port in ends) if case.path.tg_ports[0].pci else 0


_OWN_FITS = {"trex": _trex}
