"""How much memory a DUT that polls needs, and in which hugepages."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ...module_utils.errors import BenchError
from ...module_utils.host.cpu_facts import page_mb
from .placement import DoesNotFitError, Facts
from .stanzas import buffers_asked_for, heap_mb_asked_for

DPDK_MB = 64  # For its rings and its own tables.
USUAL_PAGE = "2M"


@dataclass(frozen=True)
class Pages:
    size: str
    needed_mb: float
    # VPP makes buffers on every NUMA node, and adds hugepages to a node that has too few. These nodes must have none.
    nodes_without_buffers: list[int]


def hugepages_mb(facts: Facts, numa: int, count: str, size: str | None = None) -> float:
    """Add up a node's pools, or take that of one size. `count` is `free` or `total`."""
    pools = _pools(facts, numa)
    return float(sum(page_mb(each) * pool[count] for each, pool in pools.items() if size in (None, each)))


def _pools(facts: Facts, numa: int) -> dict[str, dict[str, int]]:
    return next(dict(node["hugepages"]) for node in facts["numa"] if node["id"] == numa)


def without_pages(facts: Facts, taken_mb: dict[int, float]) -> Facts:
    """Return a machine's facts as they are once another program has these hugepages, by node.

    DPDK takes the largest pages first.
    """
    nodes = []
    for node in facts["numa"]:
        pools, left_mb = dict(node["hugepages"]), taken_mb.get(node["id"], 0)
        for size in sorted(pools, key=page_mb, reverse=True):
            pages = min(pools[size]["free"], max(0, math.ceil(left_mb / page_mb(size))))
            pools[size] = {count: pools[size][count] - pages for count in ("total", "free")}
            left_mb -= pages * page_mb(size)
        nodes.append({**node, "hugepages": pools})
    return {**facts, "numa": nodes, "hugepages_taken_mb": taken_mb}


def size_memory(startup: dict[str, Any], tables_mb: int, buffer_kb: float) -> dict[str, Any]:
    """Size buffers from the rings that hold them, and heaps from what the blocks say their tables need."""
    threads, stanzas = len(startup["workers"]) + 1, startup.get("stanzas")
    rings = 2 * (startup["rx_queues"] + threads)
    buffers = max(16384, 2 * rings * startup.get("descriptors", 0)) * (3 if startup["jumbo"] else 1)
    buffers = buffers_asked_for(stanzas) or buffers
    # In steps, so that most tests share one startup file and need no restart for it.
    heap_mb = heap_mb_asked_for(stanzas) or 512 * (1 + (tables_mb + 255) // 512)
    return {
        "buffers": buffers,
        "heap_mb": heap_mb,
        "stats_mb": 64 + heap_mb // 16 * threads,  # Counters are kept for each thread.
        "hugepages_mb": buffers * buffer_kb / 1024 + DPDK_MB + (heap_mb if _is_vpp(startup) else tables_mb),
    }


def fit_pages(facts: Facts, numa: int, startup: dict[str, Any], buffer_kb: float) -> Pages:
    """Choose the smallest page size of which the node has enough, or else the one of which it has most."""
    if not (startup["hugepages"] and _is_vpp(startup)):  # DPDK takes pages of any size.
        return Pages(size=USUAL_PAGE, needed_mb=startup["hugepages_mb"], nodes_without_buffers=[])
    buffers_mb = startup["buffers"] * buffer_kb / 1024

    def needed_mb(size: str) -> float:
        """VPP's heap, its buffers and DPDK each take whole pages."""
        parts = (startup["heap_mb"], buffers_mb, DPDK_MB)
        return sum(math.ceil(part / page_mb(size)) * page_mb(size) for part in parts)

    sizes = sorted({USUAL_PAGE, *(size for size in _pools(facts, numa) if page_mb(size) >= 2)}, key=page_mb)
    enough = [size for size in sizes if hugepages_mb(facts, numa, "free", size) >= needed_mb(size)]
    size = enough[0] if enough else max(sizes, key=lambda each: hugepages_mb(facts, numa, "total", each))
    others = (node["id"] for node in facts["numa"] if node["id"] != numa and node.get("memory_mb") != 0)
    short = [node for node in others if hugepages_mb(facts, node, "free", size) < buffers_mb + DPDK_MB]
    return Pages(size=size, needed_mb=needed_mb(size), nodes_without_buffers=short)


def check_hugepages(host: str, facts: Facts, numa: int, needed_mb: float, user: str, size: str | None = None) -> None:
    """A pool that is too small leaves a test out. One that is missing, or in other hands, is a fault of the host.

    `size` is given for a program that cannot add up pages of two sizes.
    """
    total_mb, free_mb = (hugepages_mb(facts, numa, count, size) for count in ("total", "free"))
    need = f"{host}: {user} needs {needed_mb:,.0f} MB of {f'{size} ' if size else ''}hugepages on NUMA node {numa}"
    generators_mb = facts.get("hugepages_taken_mb", {}).get(numa, 0)
    if total_mb < needed_mb and (total_mb or generators_mb):
        beside = f" beside the generator's {generators_mb:,.0f} MB" if generators_mb else ""
        raise DoesNotFitError(
            f"{need}, which has {total_mb:,.0f} MB{beside}; raise host_tuning_hugepages and run provision.yml"
        )
    if free_mb < needed_mb:
        remedy = "stop the program that holds the others" if total_mb else "run provision.yml"
        raise BenchError(f"{need}, and {free_mb:,.0f} MB are free; {remedy}")


def _is_vpp(startup: dict[str, Any]) -> bool:
    return "prefix" in startup
