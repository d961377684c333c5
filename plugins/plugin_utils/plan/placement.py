"""Which CPUs a DUT's and a generator's threads run on."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...module_utils.errors import BenchError
from ...module_utils.host.cores import Core, cpus_of, housekeeping_cores, list_text, whole_cores

Facts = dict[str, Any]


@dataclass
class Host:
    """What was learnt of a node while preparing it."""

    facts: Facts
    cpus: list[int]  # Those that it may use, if they are restricted.
    setup: dict[str, Any] = field(default_factory=dict)  # What each of its roles left.
    turn_lock: str | None = None


class DoesNotFitError(BenchError):
    """A host is too small for a test, which is left out and has not failed."""


@dataclass(frozen=True)
class Placement:
    workers: list[int]  # Siblings together.
    main_cpu: int
    numa: int
    spare: tuple[int, ...] = ()  # The CPUs of a core for a program beside the DUT.

    def label(self, cores: int) -> str:
        return f"{len(self.workers)}t{cores}c"


def usable_cores(facts: Facts, allowed: Collection[int], numa: int | None, taken: Collection[int] = ()) -> list[Core]:
    """List the cores for busy threads: those allowed, else the isolated ones, else all but each socket's first."""
    threads = facts["cpu"]["threads"]
    if allowed:
        cores = whole_cores([thread for thread in threads if thread["id"] in allowed])
    elif facts["cpu"]["isolated"]:
        cores = whole_cores(threads, facts["cpu"]["isolated"])
    else:
        cores = [core for core in whole_cores(threads) if core not in housekeeping_cores(whole_cores(threads))]
    return [core for core in cores if numa in (None, core.numa) and not set(core.cpus) & set(taken)]


def place_dut(host: str, facts: Facts, usable: Sequence[Core], count: int, taken: Collection[int] = ()) -> Placement:
    if len(usable) < count:
        cpus = list_text(cpus_of(usable)) or "none"
        raise BenchError(
            f"{host}: {count} cores were asked for,"
            f" and it has {len(usable)} for workers on its NIC's NUMA node (CPUs: {cpus})"
        )
    workers, numa = cpus_of(usable[:count]), usable[0].numa
    others = [thread for thread in facts["cpu"]["threads"] if thread["id"] not in workers] or facts["cpu"]["threads"]
    main = min(
        others, key=lambda t: (t["id"] in facts["cpu"]["isolated"], t["id"] in taken, t["numa"] != numa, t["id"])
    )
    return Placement(workers, main["id"], numa)


def with_spare_core(host: str, placement: Placement, left: Sequence[Core], may_share: bool) -> Placement:
    if not left and not may_share:
        raise BenchError(f"{host}: this test needs one more core on its NIC's NUMA node, for its service function")
    return replace(placement, spare=tuple(cpus_of(left[:1])))


def place_functions(left: Sequence[Core], count: int, cores: int) -> list[list[int]]:
    """Return each function's CPUs, its main thread's first.

    Two main threads share a core. A function's data threads fill `cores` cores, or with 0 it has one thread, and
    shares that core with one other function's.
    """
    main_cores, data_cores = -(-count // 2), count * cores or -(-count // 2)
    if len(left) < main_cores + data_cores:
        raise DoesNotFitError(
            f"its functions need {main_cores + data_cores} cores, and the NIC's NUMA node has {len(left)} to spare"
        )
    data = left[main_cores : main_cores + data_cores]
    if not cores and any(len(core.cpus) < 2 for core in data):
        raise DoesNotFitError("two functions can poll on one core only with SMT")
    return [
        [
            left[n // 2].cpus[n % 2 % len(left[n // 2].cpus)],
            *(cpus_of(data[n * cores : (n + 1) * cores]) if cores else [data[n // 2].cpus[n % 2]]),
        ]
        for n in range(count)
    ]


def share_cpus(left: Sequence[Core], vswitch: Placement, count: int) -> list[list[int]]:
    """Spread functions over what a small machine has, for a test that shows that they work and not how fast."""
    cpus = cpus_of(left) or vswitch.workers
    return [[cpus[n % len(cpus)]] * 2 for n in range(count)]


def place_trex(
    facts: Facts, ports: Sequence[dict[str, Any]], allowed: Collection[int], most_cores: int
) -> dict[str, Any]:
    """Return what `trex_cfg.yaml` needs: one thread on each of its cores, beside the first port."""
    nics = [find_nic(facts, port) for port in ports]
    usable = usable_cores(facts, allowed, nics[0].get("numa"))
    if not usable:
        raise BenchError("TRex has no core on its NIC's NUMA node; check testbed_cpus and the isolated CPUs")
    threads = [core.cpus[0] for core in usable[: most_cores + 2]]
    # Control and latency each want a core. With fewer, or on kernel ports, TRex's low-end mode shares one.
    low_end = len(threads) < 3 or not ports[0].get("pci")
    return {
        "low_end": low_end,
        "master": threads[0],
        "latency": threads[0 if low_end else 1],
        "workers": [] if low_end else threads[2:],
        "numa": usable[0].numa,
        "cpus": cpus_of(usable[: 1 if low_end else len(threads)]),
    }


def find_nic(facts: Facts, port: dict[str, Any]) -> dict[str, Any]:
    key = "pci" if port.get("pci") else "interface"
    for nic in facts["nics"]:
        if nic[key] == port[key]:
            return dict(nic)
    present = ", ".join(sorted({nic[key] for nic in facts["nics"] if nic[key]})) or "none"
    raise BenchError(f"there is no network port {port[key]} (found: {present})")
