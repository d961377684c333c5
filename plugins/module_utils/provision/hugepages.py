"""Planning hugepages so that each NUMA node keeps ordinary memory, whoever else has pools on it."""

from __future__ import annotations

import math
import re
from typing import Any

from .. import values
from ..errors import BenchError
from ..host.cpu_facts import page_mb, page_name

Numa = list[dict[str, Any]]
Pools = dict[str, dict[str, int]]  # Counts of pages, by size and then by node.

AUTO_LEAST_MB = 8192  # Enough for TRex below 100 Gbps, and for VPP in all but the largest NAT tests.
AUTO_MOST_MB = 16384  # Enough for those too, with TRex on the same node.
AUTO_USUAL_SHARE = 0.4  # Of a node's memory, between those two.
AUTO_MOST_SHARE = 0.6  # For all of a node's pools together.
SPARE_MB, SPARE_SHARE = 768, 0.1  # What each node keeps as ordinary memory.
_STEP_MB = 512  # `auto` goes in coarse steps, because a node's total moves a little from boot to boot.


def plan_hugepages(wanted: object, numa: Numa, with_cpus: set[int], hosts_own: Pools) -> Pools:
    """Return the count on each node that has memory. A size that is asked for replaces the host's own pool of it."""
    sizes = {size.upper().removesuffix("B"): count for size, count in values.mapping(wanted, "hugepages").items()}
    nodes = {str(node["id"]): node for node in numa if node["memory_mb"]}
    others = {size: counts for size, counts in hosts_own.items() if size not in sizes}
    # A node without CPUs is expansion memory, which no worker is near.
    near = [name for name, node in nodes.items() if node["id"] in with_cpus] or list(nodes)
    plan: Pools = {}
    for size, count in sorted(sizes.items()):  # 1G first, since `auto` takes what that leaves.
        values.choice(size, "hugepage size", ("2m", "1g"))
        what = f"the count of {size} hugepages"
        if not all(size in node["hugepages"] for node in nodes.values()):
            raise BenchError(f"this CPU or kernel has no {size} hugepages")
        counts = dict.fromkeys(nodes, 0)
        if isinstance(count, dict):
            for name, each in count.items():
                counts[values.choice(name, "NUMA node with memory", nodes)] = values.integer(each, what)
        elif size == "2M" and str(count).lower() == "auto":
            for name in near:
                counts[name] = _auto_count(
                    nodes[name]["memory_mb"],
                    ours_mb=_taken_mb(plan, name),
                    others_mb=_taken_mb(others, name),
                    hosts_count=hosts_own.get(size, {}).get(name, 0),
                )
        else:
            counts.update(dict.fromkeys(near, values.integer(count, what)))
        plan[size] = counts
    for name, node in nodes.items():
        _check_room(name, node["memory_mb"], ours_mb=_taken_mb(plan, name), others_mb=_taken_mb(others, name))
    return plan


def _auto_count(memory_mb: int, ours_mb: float, others_mb: float, hosts_count: int) -> int:
    """A larger pool that the host has anyway stays as far as it fits, since its guests or programs may need it."""
    usual_mb = AUTO_USUAL_SHARE * memory_mb // _STEP_MB * _STEP_MB
    wanted_mb = min(max(usual_mb, AUTO_LEAST_MB), AUTO_MOST_MB)
    share_mb = min(AUTO_MOST_SHARE * memory_mb, _most_mb(memory_mb)) // _STEP_MB * _STEP_MB
    filled_mb = min(wanted_mb, share_mb - others_mb) - ours_mb
    kept_mb = min(hosts_count * page_mb("2M"), _most_mb(memory_mb) - others_mb - ours_mb)
    return int(max(0, filled_mb, kept_mb) // page_mb("2M"))


def _check_room(node: str, memory_mb: int, ours_mb: float, others_mb: float) -> None:
    if ours_mb and ours_mb + others_mb > _most_mb(memory_mb):
        taken = f", of which the host's own hugepages take {others_mb:,.0f} MB" if others_mb else ""
        raise BenchError(
            f"{ours_mb:,.0f} MB of hugepages were asked for on NUMA node {node}, which has"
            f" {memory_mb:,} MB of memory and can spare {_most_mb(memory_mb):,.0f} MB{taken}"
        )


def what_fits(plan: Pools, numa: Numa) -> Pools:
    """Cut a plan down to the room that there is now. Memory may have gone, or another pool come, since it was made."""
    taken = {size: counts for size, counts in running_pools(numa).items() if size not in plan}
    memory_mb = {str(node["id"]): node["memory_mb"] for node in numa}
    for size, counts in sorted(plan.items()):
        room_mb = {node: _most_mb(memory_mb.get(node, 0)) - _taken_mb(taken, node) for node in counts}
        taken[size] = {node: min(count, int(max(0, room_mb[node]) // page_mb(size))) for node, count in counts.items()}
    return {size: taken[size] for size in plan}


def running_pools(numa: Numa) -> Pools:
    pools: Pools = {}
    for node in numa:
        for size, pool in node["hugepages"].items():
            pools.setdefault(size, {})[str(node["id"])] = pool["total"]
    return pools


def hosts_own_pools(numa: Numa, boot_line: list[str], before_tuning: Pools) -> Pools:
    """Return the pools that a host has without this collection: now or at its next boot, whichever is larger."""
    pools = {**running_pools(numa), **before_tuning}
    nodes = [str(node["id"]) for node in numa if node["memory_mb"]]
    for size, counts in _boot_pools(boot_line, nodes).items():
        now = pools.get(size, {})
        pools[size] = {node: max(now.get(node, 0), counts.get(node, 0)) for node in nodes}
    return pools


def _boot_pools(line: list[str], nodes: list[str]) -> Pools:
    """Read a boot line as the kernel does. A count is for the size before it, or else for the default size."""
    arguments = [argument.partition("=")[::2] for argument in line]
    size = _size_name(dict(arguments).get("default_hugepagesz", "2M"))
    pools: Pools = {}
    for name, value in arguments:
        if name == "hugepagesz":
            size = _size_name(value)
        elif name == "hugepages" and size and value.isdigit():
            pools[size] = dict.fromkeys(nodes, math.ceil(int(value) / len(nodes)))
        elif name == "hugepages" and size:
            pools[size] = {node: int(count) for node, count in re.findall(r"(\d+):(\d+)", value)}
    return pools


def _size_name(text: str) -> str | None:
    match = re.match(r"(\d+)([KMG]?)", text.upper())
    if not match:
        return None
    size_bytes = int(match[1]) * {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}[match[2]]
    return page_name(size_bytes >> 10)


def _taken_mb(pools: Pools, node: str) -> float:
    return sum(page_mb(size) * counts.get(node, 0) for size, counts in pools.items())


def _most_mb(memory_mb: int) -> float:
    return max(0, memory_mb - max(SPARE_MB, SPARE_SHARE * memory_mb))
