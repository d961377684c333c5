"""All that is discovered about a host."""

from __future__ import annotations

import os
import platform
import re
from pathlib import Path
from typing import Any

from ..provision.calibration import stored_calibration
from ..provision.restore import drift
from .cpu_facts import cpu_facts, numa_facts
from .nic_facts import nic_facts
from .shell import read
from .undo import borrowed_devices


def host_facts() -> dict[str, Any]:
    root = Path("/")
    release = dict(re.findall(r'^(\w+)="?(.*?)"?$', read(root / "etc/os-release"), re.MULTILINE))
    return {
        "os": release.get("PRETTY_NAME"),
        "kernel": platform.release(),
        "arch": platform.machine(),
        "cmdline": read(root / "proc/cmdline").partition(" -- ")[0],
        "boot_id": read(root / "proc/sys/kernel/random/boot_id"),
        "iommu": any(Path("/sys/kernel/iommu_groups").glob("*")),
        "kvm": Path("/dev/kvm").exists() and bool(re.search(r" (vmx|svm)\b", read(root / "proc/cpuinfo"))),
        "cpu": {**cpu_facts(root), "calibration": stored_calibration()},
        "numa": numa_facts(root),
        "nics": nic_facts(),
        "drift": drift(borrowed_devices()),
        "uid": os.geteuid(),
    }
