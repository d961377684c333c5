"""The part of the tuning that a running kernel takes: hugepages, affinities, governor and sysctls."""

from __future__ import annotations

import errno
import os
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import BenchError
from ..host.cores import list_text, mask_text
from ..host.cpu_facts import page_mb
from ..host.shell import read, run
from ..values import cpu_list
from .bootloader import lacking
from .change import Change, file_change, write
from .hugepages import Pools

GIGABYTE_MOUNT = "/dev/hugepages-1G"
_MASKS = (
    "proc/irq/default_smp_affinity",
    "sys/devices/virtual/workqueue/cpumask",
    "sys/bus/workqueue/devices/writeback/cpumask",
)


def settings(root: Path, wanted: dict[str, Any]) -> dict[str, str]:
    """Return the value that each file of sysfs and procfs should hold, by its path under the root."""
    found = {
        path: mask_text(wanted["housekeeping"]) for path in _MASKS if wanted["isolated"] and (root / path).exists()
    }
    for policy in sorted(root.glob("sys/devices/system/cpu/cpufreq/policy*")) if wanted["governor"] else ():
        if read(policy / "scaling_governor"):  # An offline CPU's policy does not answer.
            found[str(policy.relative_to(root) / "scaling_governor")] = wanted["governor"]
    found.update({"proc/sys/" + name.replace(".", "/"): value for name, value in wanted["sysctls"].items()})
    for size, counts in sorted(wanted["hugepages"].items()):
        for node, count in counts.items():
            found[pool_path(root, size, node)] = str(count)
    return found


def pool_path(root: Path, size: str, node: str) -> str:
    folder = f"sys/devices/system/node/node{node}"
    folder = folder if (root / folder).exists() else "sys/kernel/mm"
    return f"{folder}/hugepages/hugepages-{int(page_mb(size) * 1024)}kB/nr_hugepages"


def count_keeper_changes(root: Path, hugepages: Pools) -> list[Change]:
    """Outlast a package's own count when the sysctl files are read again, since the last file wins.

    The file is in /run. At boot it would be applied before anything had checked that there is still room.
    """
    text = ""
    # The sysctl counts pages of the default size, whatever that is.
    if "2M" in hugepages and re.search(r"Hugepagesize:\s+2048 kB", read(root / "proc/meminfo")):
        text = f"# Written by dataplane.bench.host_tuning.\nvm.nr_hugepages = {sum(hugepages['2M'].values())}\n"
    return file_change(root / "run/sysctl.d/zz-dataplane-bench-hugepages.conf", text)


def check_settings(root: Path, wanted: dict[str, Any]) -> None:
    for path, value in settings(root, wanted).items():
        if not (root / path).is_file():
            raise BenchError(f"this kernel has no /{path}")
        offered = read((root / path).with_name("scaling_available_governors")).split()
        if offered and value not in offered:
            raise BenchError(f"this host has no governor '{value}' (it has: {', '.join(offered)})")


def setting_changes(root: Path, values: dict[str, str]) -> list[Change]:
    def same(path: str, found: str, value: str) -> bool:
        if path in _MASKS:
            return int(found.replace(",", ""), 16) == int(value.replace(",", ""), 16)
        return found.split() == value.split()

    return [
        Change(f"/{path}", found, value, partial(write, root / path, value))
        for path, value in values.items()
        if (root / path).exists() and not same(path, found := read(root / path), value)
    ]


def kernel_changes(root: Path, wanted: dict[str, Any]) -> list[Change]:
    changes = setting_changes(root, settings(root, wanted))
    if strays := _stray_interrupts(root, set(wanted["isolated"])):
        target = list_text(wanted["housekeeping"])

        def move() -> None:
            for path in strays:
                with suppress(OSError):  # It went with its device, or no vector is free. Drift shows what stays.
                    path.write_text(target)

        numbers = list_text(int(path.parent.name) for path in strays)
        changes.append(Change(f"the affinity of IRQ {numbers}", "on isolated CPUs", target, move))
    return changes + mount_changes(root, any(wanted["hugepages"].get("1G", {}).values()))


def mount_changes(root: Path, needed: bool) -> list[Change]:
    """DPDK uses only the page sizes that are mounted, and systemd mounts only the default one."""
    mounts = re.findall(r"^\S+ (\S+) hugetlbfs \S*pagesize=1024M", read(root / "proc/mounts"), re.MULTILINE)

    def mount() -> None:
        Path(GIGABYTE_MOUNT).mkdir(exist_ok=True)
        run("mount", "-t", "hugetlbfs", "-o", "pagesize=1G", "hugetlbfs", GIGABYTE_MOUNT)

    if needed and not mounts:
        return [Change(GIGABYTE_MOUNT, "not mounted", "mounted", mount)]
    if not needed and GIGABYTE_MOUNT in mounts:
        return [Change(GIGABYTE_MOUNT, "mounted", "not mounted", partial(run, "umount", "--lazy", GIGABYTE_MOUNT))]
    return []


def _stray_interrupts(root: Path, isolated: set[int]) -> list[Path]:
    return [
        path
        for path in root.glob("proc/irq/*/smp_affinity_list")
        if isolated & set(cpu_list(read(path), "an IRQ's CPUs")) and _has_handler(path.parent) and _movable(path)
    ]


def _has_handler(irq: Path) -> bool:
    return any(entry.is_dir() for entry in irq.glob("*"))


def _movable(path: Path) -> bool:
    """The kernel keeps some interrupts to itself. It says so before it parses a value, so nonsense asks harmlessly."""
    try:
        with path.open("r+b", 0) as file:
            os.write(file.fileno(), b"?")
    except OSError as error:
        return error.errno == errno.EINVAL
    return True


def hugepage_shortfalls(root: Path, wanted: dict[str, Any]) -> list[str]:
    return [
        f"the kernel granted {change.found} of the {change.wanted} hugepages asked for in {change.what}"
        for change in setting_changes(root, settings(root, wanted))
        if change.what.endswith("/nr_hugepages")
    ]


def running_line(root: Path) -> list[str]:
    return read(root / "proc/cmdline").partition(" -- ")[0].split()


def boot_faults(root: Path, wanted: dict[str, Any]) -> list[str]:
    """Say what the running kernel was not given, or did not act on."""
    faults = [f"the running kernel lacks {argument}" for argument in lacking(running_line(root), wanted["arguments"])]
    isolated = cpu_list(read(root / "sys/devices/system/cpu/isolated"), "isolated CPUs")
    if wanted["isolated"] and isolated != wanted["isolated"]:
        faults.append(f"the isolated CPUs are {list_text(isolated) or 'none'}, not {list_text(wanted['isolated'])}")
    return faults
