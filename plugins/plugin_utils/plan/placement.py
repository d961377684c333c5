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
    shared_with: tuple[str, ...] = ()  # The testbed's other nodes that are the same machine.


class DoesNotFitError(BenchError):
    """A host is too small for a test, which is left out and has not failed."""


@dataclass(frozen=True)
class Placement:
    workers: list[int]  # Siblings together.
    main_cpu: int
    numa: int
    spare: tuple[int, ...] = ()  # The CPUs of a core for a program beside the DUT.
    core_kind: str | None = None
    interrupts: tuple[int, ...] = ()  # CPUs for the interrupts of its ports' queues.

    def label(self, cores: int) -> str:
        return f"{len(self.workers)}t{cores}c"

    def leaves(self, cores: Sequence[Core]) -> list[Core]:
        """Return those of these cores on which it has no thread."""
        own = {*self.workers, *self.spare, *self.interrupts, self.main_cpu}
        return [core for core in cores if not own & set(core.cpus)]


def usable_cores(facts: Facts, allowed: Collection[int], numa: int | None, taken: Collection[int] = ()) -> list[Core]:
    """List the cores for busy threads: of one kind, and on one NUMA node if the NIC is on one."""
    cores = _cores_for_work(facts, allowed)
    if numa is not None:
        cores = _on_nearest_node(facts, cores, numa, chosen_by_user=bool(allowed))
    cores = [core for core in cores if core.kind != "little"] or cores
    return [core for core in cores if not set(core.cpus) & set(taken)]


def _cores_for_work(facts: Facts, allowed: Collection[int]) -> list[Core]:
    """Take those allowed, else the isolated ones, else all but each socket's first."""
    threads = facts["cpu"]["threads"]
    if allowed:
        return whole_cores([thread for thread in threads if thread["id"] in allowed])
    if facts["cpu"]["isolated"]:
        return whole_cores(threads, facts["cpu"]["isolated"])
    cores = whole_cores(threads)
    housekeeping = housekeeping_cores(cores)
    return [core for core in cores if core not in housekeeping]


def _on_nearest_node(facts: Facts, cores: list[Core], nic_node: int, chosen_by_user: bool) -> list[Core]:
    """Leave the NIC's node only if it has no memory or no CPU, or if the user has named no CPU on it."""
    without_memory = {node["id"] for node in facts.get("numa", ()) if node.get("memory_mb") == 0}
    cores = [core for core in cores if core.numa not in without_memory]
    nic_sockets = {thread["socket"] for thread in facts["cpu"]["threads"] if thread["numa"] == nic_node}
    node = nic_node
    if cores and (chosen_by_user or nic_node in without_memory or not nic_sockets):
        node = min(cores, key=lambda core: (core.numa != nic_node, core.socket not in nic_sockets, core.numa)).numa
    return [core for core in cores if core.numa == node]


def place_dut(
    host: str, facts: Facts, usable: Sequence[Core], count: int, taken: Collection[int] = (), has_main: bool = True
) -> Placement:
    """`has_main` says that it has a main thread beside its workers."""
    if len(usable) < count:
        cpus = list_text(cpus_of(usable)) or "none"
        raise DoesNotFitError(
            f"{host}: {count} cores were asked for, and it has {len(usable)} for workers on its NIC's NUMA node"
            f" (CPUs: {cpus}); ask for fewer with benchmark_cores, or name others in testbed_cpus"
        )
    workers = cpus_of(usable[:count])
    main_cpu = _main_cpu(host, facts, usable, count, taken) if has_main else workers[0]
    return Placement(workers=workers, main_cpu=main_cpu, numa=usable[0].numa, core_kind=usable[0].kind)


def _main_cpu(host: str, facts: Facts, usable: Sequence[Core], count: int, taken: Collection[int]) -> int:
    """Keep the main thread on the workers' node, since VPP's heap and its FIB are on the main thread's node."""
    numa, threads, isolated = usable[0].numa, facts["cpu"]["threads"], set(facts["cpu"]["isolated"])
    workers, for_work = cpus_of(usable[:count]), cpus_of(usable)
    on_node = [thread["id"] for thread in threads if thread["numa"] == numa and thread["id"] not in workers]
    free = [cpu for cpu in on_node if cpu not in taken]
    in_order_of_choice = [
        *(cpu for cpu in free if cpu not in isolated and cpu not in for_work),
        *(core.cpus[0] for core in reversed(usable[count:])),
        *free,
        *(cpu for cpu in on_node if cpu not in isolated),
    ]
    if in_order_of_choice:
        return int(in_order_of_choice[0])
    if all(thread["numa"] == numa for thread in threads):  # A small machine, on which it has to share.
        return int((on_node or workers)[0])
    raise DoesNotFitError(
        f"{host}: {count} cores for workers leave none on NUMA node {numa} for the main thread, and its tables would be"
        " in another node's memory; ask for fewer with benchmark_cores, or turn SNC or NPS off in the firmware"
    )


def with_spare_core(host: str, placement: Placement, left: Sequence[Core], may_share: bool) -> Placement:
    if not left and not may_share:
        raise DoesNotFitError(f"{host}: this test needs one more core on its NIC's NUMA node, for its service function")
    return replace(placement, spare=tuple(cpus_of(left[:1])))


def with_interrupt_cores(host: str, placement: Placement, left: Sequence[Core], queues: int) -> Placement:
    """A worker that polls would starve the kernel's half of AF_XDP on its CPU."""
    if not left:
        raise DoesNotFitError(
            f"{host}: af_xdp needs one more core on the NIC's NUMA node, for interrupts;"
            " ask for fewer with benchmark_cores"
        )
    return replace(placement, interrupts=tuple(core.cpus[0] for core in left[:queues]))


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


def find_nic(facts: Facts, port: dict[str, Any]) -> dict[str, Any]:
    key = "pci" if port.get("pci") else "interface"
    for nic in facts["nics"]:
        if nic[key] == port[key]:
            return dict(nic)
    present = ", ".join(sorted({nic[key] for nic in facts["nics"] if nic[key]})) or "none"
    raise BenchError(f"there is no network port {port[key]} (found: {present})")
