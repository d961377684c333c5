"""From a host's topology and the options of `host_tuning` to the exact state that is wanted."""

from __future__ import annotations

import re
from typing import Any

from .. import values
from ..errors import BenchError
from ..host.cores import cpus_of, housekeeping_cores, list_text, whole_cores
from ..host.cpu_facts import page_mb

ISOLATING = ("isolcpus", "nohz_full", "rcu_nocbs")
COMPUTED = (*ISOLATING, "irqaffinity", "default_hugepagesz", "hugepagesz", "hugepages")
_COMMON = ("numa_balancing=disable", "nmi_watchdog=0", "nosoftlockup")
_X86 = ("iommu=pt", "processor.max_cstate=1", "hpet=disable", "tsc=reliable")
_BY_VENDOR = {
    "intel": ("intel_iommu=on", *_X86, "intel_pstate=disable", "intel_idle.max_cstate=1"),
    "amd": _X86,  # Its IOMMU is on whenever the firmware offers it.
    "arm": ("iommu.passthrough=1", "cpuidle.off=1"),
    "other": (),
}
# A host that loses or misreads one of these does not come back.
_VITAL = ("root", "rootflags", "rootfstype", "init", "ro", "rw", "console")

AUTO_MB = 8192  # TRex's 4 GB and VPP's largest tables, even when they share a node.
AUTO_SHARE = 0.6
SPARE_MB, SPARE_SHARE = 768, 0.1  # What each node keeps as ordinary memory.


def name_of(argument: str) -> str:
    return argument.partition("=")[0].replace("-", "_")  # The kernel reads both alike.


def plan_tuning(params: dict[str, Any], cpu: dict[str, Any], numa: list[dict[str, Any]]) -> dict[str, Any]:
    isolated = isolated_cpus(params["isolated_cpus"], cpu["threads"])
    housekeeping = [thread["id"] for thread in cpu["threads"] if thread["id"] not in isolated]
    pages = hugepages(params["hugepages"], numa, {thread["numa"] for thread in cpu["threads"]})
    arguments = [f"{name}={list_text(isolated)}" for name in ISOLATING if isolated]
    arguments += [f"irqaffinity={list_text(housekeeping)}"] if isolated else []
    arguments += _other_arguments(cpu["vendor"], params["arguments"])
    arguments += ["default_hugepagesz=2M"] if "2M" in pages else []
    # Only at boot is memory sure to hold whole gigabytes. A count applies to the size before it.
    if gigabytes := sum(pages.get("1G", {}).values()):
        arguments += ["hugepagesz=1G", f"hugepages={gigabytes}"]
    return {
        "isolated": isolated,
        "housekeeping": housekeeping,
        "arguments": arguments,
        "hugepages": pages,
        "governor": params["governor"],
        "sysctls": _sysctls(params["sysctls"]),
    }


def isolated_cpus(wanted: object, threads: list[dict[str, int]]) -> list[int]:
    cores = whole_cores(threads)
    keyword = str(wanted).strip().lower()
    if keyword == "auto":
        return sorted(cpus_of(core for core in cores if core not in housekeeping_cores(cores)))
    cpus = set(values.cpu_list(None if keyword == "none" else wanted, "the isolated CPUs"))
    online = set(cpus_of(cores))
    if cpus - online:
        raise BenchError(f"cannot isolate CPU {list_text(cpus - online)}: the online CPUs are {list_text(online)}")
    if cpus == online:
        raise BenchError(f"isolating every CPU ({list_text(cpus)}) leaves none for the system; keep the first core")
    for core in cores:
        if cpus & set(core.cpus) and (left := set(core.cpus) - cpus):
            raise BenchError(
                f"CPU {list_text(set(core.cpus) - left)} would be isolated without its SMT sibling {list_text(left)};"
                " isolate whole cores"
            )
    if min(online) in cpus:
        raise BenchError(f"CPU {min(online)} boots the host and keeps its time, so it cannot be isolated")
    return sorted(cpus)


def hugepages(wanted: object, numa: list[dict[str, Any]], with_cpus: set[int]) -> dict[str, dict[str, int]]:
    """Return the count on each node that has memory, by size."""
    sizes = {size.upper().removesuffix("B"): count for size, count in values.mapping(wanted, "hugepages").items()}
    nodes = {str(node["id"]): node for node in numa if node["memory_mb"]}
    plan: dict[str, dict[str, int]] = {}

    def taken_mb(node: str) -> float:
        return sum(page_mb(size) * counts[node] for size, counts in plan.items())

    for size, count in sorted(sizes.items()):  # 1G first, since `auto` takes what that leaves.
        values.choice(size, "hugepage size", ("2m", "1g"))
        what = f"the count of {size} hugepages"
        if not all(size in node["hugepages"] for node in nodes.values()):
            raise BenchError(f"this CPU or kernel has no {size} hugepages")
        counts = dict.fromkeys(nodes, 0)
        # A node without CPUs is expansion memory, which no worker is near.
        near = [name for name, node in nodes.items() if node["id"] in with_cpus] or list(nodes)
        if isinstance(count, dict):
            for name, each in count.items():
                counts[values.choice(name, "NUMA node with memory", nodes)] = values.integer(each, what)
        elif size == "2M" and str(count).lower() == "auto":
            for name in near:
                memory_mb = nodes[name]["memory_mb"]
                # In coarse steps, because a node's total moves a little from boot to boot.
                budget_mb = min(AUTO_MB, AUTO_SHARE * memory_mb, _most_mb(memory_mb)) // 512 * 512
                counts[name] = int(max(0, budget_mb - taken_mb(name)) // 2)
        else:
            counts.update(dict.fromkeys(near, values.integer(count, what)))
        plan[size] = counts
    for name, node in nodes.items():
        if taken_mb(name) > _most_mb(node["memory_mb"]):
            raise BenchError(
                f"{taken_mb(name):,.0f} MB of hugepages were asked for on NUMA node {name}, which has"
                f" {node['memory_mb']:,} MB of memory and can spare {_most_mb(node['memory_mb']):,.0f} MB"
            )
    return plan


def _most_mb(memory_mb: int) -> float:
    return max(0, memory_mb - max(SPARE_MB, SPARE_SHARE * memory_mb))


def _other_arguments(vendor: str, given: object) -> list[str]:
    arguments = {name_of(argument): argument for argument in (*_COMMON, *_BY_VENDOR[vendor])}
    for name, value in values.mapping(given, "the kernel arguments").items():
        argument = name if value is True else f"{name}={value}"
        if not re.fullmatch(r"\w[\w.-]*(=[\w.,:/=+@-]+)?", argument, re.ASCII) or "=" in name:
            raise BenchError(f"'{argument}' is not a kernel argument that can be written safely")
        if name_of(name) in COMPUTED:
            raise BenchError(f"the kernel argument {name} is computed; set the isolated CPUs or the hugepages instead")
        if name in _VITAL:
            raise BenchError(f"the kernel argument {name} decides how the host starts, and is left to its own files")
        if value is False and name_of(name) not in arguments:
            raise BenchError(
                f"the kernel argument {name} is false, which leaves it out, but it is not one of the defaults;"
                ' YAML reads a bare off or no as false, so write "off" in quotes'
            )
        arguments[name_of(name)] = "" if value is False else argument
    return list(filter(None, arguments.values()))


def _sysctls(given: object) -> dict[str, str]:
    sysctls = {}
    for name, value in values.mapping(given, "the sysctls").items():
        if not re.fullmatch(r"\w+(\.[\w-]+)+", name, re.ASCII):
            raise BenchError(f"'{name}' is not the name of a sysctl, such as vm.swappiness")
        if name.startswith("vm.nr_hugepages"):
            raise BenchError(f"the sysctl {name} is computed; set the hugepages instead")
        sysctls[name] = " ".join(str(int(value) if isinstance(value, bool) else value).split())
    return sysctls
