"""A host's CPUs and memory, from sysfs and procfs under a given root."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ..values import cpu_list
from .shell import read

_VENDORS = {"GenuineIntel": "intel", "AuthenticAMD": "amd", "HygonGenuine": "amd"}
_BIG_CAPACITY = 0.9  # Of the fastest core's. Cores of one design differ by less.


def cpu_threads(root: Path) -> list[dict[str, Any]]:
    """List the online CPUs. A core is named by its first thread, since `core_id` repeats."""
    base = root / "sys/devices/system"
    online = cpu_list(read(base / "cpu/online"), "online CPUs")
    nodes = {
        cpu: int(node.name[4:])
        for node in base.glob("node/node[0-9]*")
        for cpu in cpu_list(read(node / "cpulist"), "CPUs")
    }
    threads: list[dict[str, Any]] = []
    for cpu in online:
        topology = base / f"cpu/cpu{cpu}/topology"
        siblings = set(cpu_list(read(topology / "thread_siblings_list", str(cpu)), "siblings")) & set(online)
        socket = int(read(topology / "physical_package_id", "0"))
        threads.append({"id": cpu, "core": min(siblings), "socket": socket, "numa": nodes.get(cpu, 0)})
    if little := _little_cpus(root, online):
        for thread in threads:
            thread["kind"] = "little" if thread["id"] in little else "big"
    return threads


def _little_cpus(root: Path, online: list[int]) -> set[int]:
    """Intel's efficiency cores have performance counters of their own. Arm and AMD give each CPU a capacity."""
    devices = root / "sys/devices"
    if (devices / "cpu_core/cpus").exists():
        return set(online) - set(cpu_list(read(devices / "cpu_core/cpus"), "performance CPUs"))
    capacities = {cpu: int(read(devices / f"system/cpu/cpu{cpu}/cpu_capacity") or 0) for cpu in online}
    least_big = _BIG_CAPACITY * max(capacities.values())
    return {cpu for cpu, capacity in capacities.items() if capacity < least_big}


def cpu_facts(root: Path) -> dict[str, Any]:
    base = root / "sys/devices/system/cpu"
    info = dict(re.findall(r"^(.+?)\s*: (.*)$", read(root / "proc/cpuinfo").split("\n\n")[0], re.MULTILINE))
    threads = cpu_threads(root)
    last = base / f"cpu{threads[-1]['id']}"  # The first CPU is the least like those that do the work.
    no_turbo, boost = read(base / "intel_pstate/no_turbo"), read(base / "cpufreq/boost")
    return {
        "vendor": _VENDORS.get(info.get("vendor_id", ""), "arm" if "CPU implementer" in info else "other"),
        "model": info.get("model name") or f"{info.get('CPU implementer')}:{info.get('CPU part')}",
        "microcode": info.get("microcode"),
        "sockets": len({thread["socket"] for thread in threads}),
        "cores": len({thread["core"] for thread in threads}),
        "threads": threads,
        "isolated": cpu_list(read(base / "isolated"), "isolated CPUs"),
        "turbo": no_turbo == "0" if no_turbo else boost == "1" if boost else None,
        "governor": read(last / "cpufreq/scaling_governor") or None,
        "c_states": [
            read(state / "name") for state in sorted(last.glob("cpuidle/state*")) if read(state / "disable") != "1"
        ],
    }


def numa_facts(root: Path) -> list[dict[str, Any]]:
    nodes = sorted((root / "sys/devices/system/node").glob("node[0-9]*"), key=lambda path: int(path.name[4:]))
    # A kernel built without NUMA keeps the same files elsewhere.
    places = [(int(n.name[4:]), n / "meminfo", n) for n in nodes] or [
        (0, root / "proc/meminfo", root / "sys/kernel/mm")
    ]
    return [
        {
            "id": node,
            "memory_mb": sum(int(kb) for kb in re.findall(r"MemTotal:\s+(\d+)", read(meminfo))) // 1024,
            "hugepages": {
                page_name(int(pool.name[len("hugepages-") : -len("kB")])): {
                    "total": int(read(pool / "nr_hugepages", "0")),
                    "free": int(read(pool / "free_hugepages", "0")),
                }
                for pool in folder.glob("hugepages/hugepages-*kB")
            },
        }
        for node, meminfo, folder in places
    ]


def page_name(size_kb: int) -> str:
    return f"{size_kb >> 20}G" if size_kb >= 1 << 20 else f"{size_kb >> 10}M" if size_kb >= 1 << 10 else f"{size_kb}K"


def page_mb(name: str) -> float:
    return int(name[:-1]) * {"K": 1 / 1024, "M": 1, "G": 1024}[name[-1]]
