"""Comparing a host with what was provisioned: to report drift, and to put it right at boot."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import BenchError
from ..host.cpu_facts import numa_facts
from ..host.shell import run
from . import kernel
from .bindings import binding_changes, noiommu_changes
from .change import Change
from .hugepages import what_fits
from .state import PARTS, ROOT, exclusive, load, state_file
from .vfs import pf_changes


def _audits(at_boot: bool) -> list[Callable[[], list[Change]]]:
    """One for each device, so that a card that has gone does not hold up the others."""
    tuning, sriov, vfio = map(load, PARTS)
    audits: list[Callable[[], list[Change]]] = []
    if tuning:
        audits.append(partial(boot_tuning_changes if at_boot else kernel.kernel_changes, ROOT, tuning))
    audits += [partial(noiommu_changes, True)] if vfio.get("unsafe_noiommu") else []
    audits += [partial(pf_changes, pf, sriov["management"]) for pf in sriov.get("devices", [])]
    return audits + [partial(binding_changes, device, vfio["management"]) for device in vfio.get("devices", [])]


def boot_tuning_changes(root: Path, tuning: dict[str, Any]) -> list[Change]:
    """Reserve no more hugepages than there is room for today. The rest is reported as a shortfall."""
    pages = what_fits(tuning["hugepages"], numa_facts(root))
    return kernel.kernel_changes(root, {**tuning, "hugepages": pages}) + kernel.count_keeper_changes(root, pages)


def drift(borrowed: Collection[str] = ()) -> list[str] | None:
    """List the differences, apart from the drivers of the ports that a run has borrowed."""
    if not any(state_file(part).exists() for part in PARTS):
        return None
    try:
        tuning, audits = load("host_tuning"), _audits(at_boot=False)
    except BenchError as error:
        return [str(error)]
    found = kernel.boot_faults(ROOT, tuning) if tuning else []
    excused = {f"the driver of {address}" for address in borrowed}
    for audit in audits:
        try:
            found += [str(change) for change in audit() if change.what not in excused]
        except BenchError as error:
            found.append(str(error))
    return found


def main() -> int:
    run("udevadm", "settle", check=False)  # Drivers are still finding their cards.
    faults = []
    with exclusive():
        for audit in _audits(at_boot=True):
            try:
                for change in audit():
                    print(f"{change.what}: {change.wanted}", flush=True)
                    change.make()
            except BenchError as error:
                faults.append(str(error))
        if tuning := load("host_tuning"):
            faults += kernel.hugepage_shortfalls(ROOT, tuning)
    print("\n".join(faults), file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
