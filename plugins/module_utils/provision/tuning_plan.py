"""From a host's topology and the options of `host_tuning` to the exact state that is wanted."""

from __future__ import annotations

import re
from typing import Any

from .. import values
from ..errors import BenchError
from ..host.cores import cpus_of, housekeeping_cores, list_text, whole_cores
from .hugepages import Pools, plan_hugepages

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


def name_of(argument: str) -> str:
    return argument.partition("=")[0].replace("-", "_")  # The kernel reads both alike.


def plan_tuning(
    params: dict[str, Any], cpu: dict[str, Any], numa: list[dict[str, Any]], hosts_own: Pools
) -> dict[str, Any]:
    isolated = isolated_cpus(params["isolated_cpus"], cpu["threads"])
    housekeeping = [thread["id"] for thread in cpu["threads"] if thread["id"] not in isolated]
    pages = plan_hugepages(params["hugepages"], numa, {thread["numa"] for thread in cpu["threads"]}, hosts_own)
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
