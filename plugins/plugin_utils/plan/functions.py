"""Fitting a service's functions to a host: their cores, memory and scripts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ...module_utils.host.cores import Core
from ...module_utils.host.cpu_facts import page_mb
from .placement import DoesNotFitError, Facts, Placement, place_functions, share_cpus
from .services import LINKS, Service
from .templates import render_role_template

CAVEATS = {"emulated": "the guests were emulated", "shared_cpus": "the functions shared CPUs"}
MOST_SHARING = {"vm": 4}
"""How many functions may share an embedded lab's CPUs, if not ten."""


@dataclass(frozen=True)
class Program:
    """What a function runs. Its script is a template of the role `functions`."""

    role: str | None  # Installs it on the host, from where it is copied into the function's image.
    ready: str  # It prints this when it forwards.
    pages_mb: int
    other_mb: int


PROGRAMS = {
    "testpmd": Program("dpdk", "packet forwarding packets/burst", 192, 320),
    "l3fwd": Program("dpdk", "entering main loop", 448, 320),
    "vpp": Program("vpp", "function ready", 192, 832),
    "iperf3": Program(None, "function ready", 0, 512),
}


def needs_of(service: Service) -> set[str]:
    """Return what the role `functions` must install for."""
    return {service.runtime, service.program} & {*LINKS, "iperf3"}


def roles_of(service: Service) -> list[str]:
    """A pod's program comes in its image."""
    role = PROGRAMS[service.program].role
    return ["functions", role] if role and not service.runtime.endswith("pod") else ["functions"]


def fit_functions(
    service: Service,
    facts: Facts,
    setup: dict[str, Any],
    vswitch: Placement,
    left: Sequence[Core],
    context: dict[str, Any],
) -> dict[str, Any]:
    """Return what the DUT needs to start them. `context` has `embedded`, `dut`, `cores`, `sides`, `mtu` and `jumbo`."""
    program, own = PROGRAMS[service.program], setup["functions"]
    cpus, shared = _cpus(service, facts, vswitch, left, context)
    if service.runtime == "vm" and facts["arch"] != "x86_64":
        raise DoesNotFitError("the guest is built for x86-64 only")
    workers = len(cpus[0]) - 1
    # Open vSwitch sends on a queue for each of its threads, and memif has only those that the function reads.
    every_thread = context["dut"] == "ovs" and service.link == "memif"
    pools = next(node["hugepages"] for node in facts["numa"] if node["id"] == vswitch.numa)
    page = max(pools, key=lambda size: page_mb(size) * pools[size]["free"], default="2M")
    hugepages = not context["embedded"] if own["hugepages"] == "auto" else own["hugepages"] == "always"
    queues = len(vswitch.workers) + 1 if every_thread else workers // math.gcd(workers, 2)
    pages_mb = program.pages_mb and program.pages_mb + (queues - 1) * (48 if context["jumbo"] else 16)
    wanted_mb = pages_mb + program.other_mb * (service.runtime == "vm")
    spec = {
        **own,
        **asdict(service),
        **asdict(program),
        "link": service.link,
        "path": _path(service.program, setup) if roles_of(service)[1:] else service.program,
        "queues": queues,
        "pages_mb": pages_mb,
        "workers": workers,
        "hugepages": hugepages,
        "page_mb": int(page_mb(page)),
        "memory_mb": math.ceil(wanted_mb / page_mb(page)) * int(page_mb(page)) if hugepages else wanted_mb,
        "numa": vswitch.numa,
        "reserved_cpus": [] if service.link == "vf" else [vswitch.main_cpu, *vswitch.workers],
        "listens": context["dut"] == "ovs",  # Which has deprecated the other way round.
        "shared_cpus": shared,
        "emulated": service.runtime == "vm" and not facts["kvm"],
        "mtu": context["mtu"],
    }
    functions = service.layout([side["peer_mac"] for side in context["sides"]])["functions"]
    spec["each"] = [
        {
            **asdict(function),
            "cpus": own_cpus,
            "script": render_role_template(
                "functions", f"{service.program}.sh.j2", {**context, **spec, **vars(function), "index": index}
            ),
        }
        for index, (function, own_cpus) in enumerate(zip(functions, cpus, strict=True))
    ]
    return spec


def _cpus(
    service: Service, facts: Facts, vswitch: Placement, left: Sequence[Core], context: dict[str, Any]
) -> tuple[list[list[int]], bool]:
    """Return each function's CPUs with its main thread's first, and whether they are shared."""
    if service.link == "vf":  # It is the DUT itself.
        return [[vswitch.main_cpu, *vswitch.workers]], False
    cores = {"auto": context["cores"], "core": 1, "thread": 0}[service.threads]
    try:
        cpus, shared = place_functions(left, service.count, cores), False
    except DoesNotFitError:
        if not context["embedded"] or service.count > MOST_SHARING.get(service.runtime, 10):
            raise
        cpus, shared = share_cpus(left, vswitch, service.count), True
    busy = {*vswitch.workers, *(cpu for own in cpus for cpu in own[1:])}
    if service.cfsrr1 and (shared or not busy <= set(facts["cpu"]["isolated"])):
        raise DoesNotFitError("cfsrr1 would starve all else on its CPUs, so they must be isolated ones")
    return cpus, shared


def _path(program: str, setup: dict[str, Any]) -> str:
    if program == "vpp":
        return f"{setup['vpp']['prefix']}/bin/vpp"
    return str(setup["dpdk"][program]["program"])
