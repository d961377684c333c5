"""What the provisioning modules share: their preconditions, and making a list of changes."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from ..errors import BenchError
from ..host import pci
from ..host.daemon import RUN_ROOT, Daemon
from ..host.leases import refuse_if_reserved
from ..host.nic_facts import nic_facts
from ..host.shell import run, wait_until
from .change import Change, as_diff
from .service import UNIT
from .state import ROOT, exclusive

Work = Callable[[dict[str, Any], bool], dict[str, Any]]
BOOT_PATIENCE_S = 600


def provisioning(work: Work) -> Work:
    def guarded(params: dict[str, Any], check_mode: bool) -> dict[str, Any]:
        if os.geteuid():
            raise BenchError("provisioning needs root; set ansible_become: true in the inventory")
        if not (ROOT / "run/systemd/system").is_dir():
            raise BenchError("provisioning needs a host that runs systemd, which restores its state at boot")
        # SSH can answer before the boot service has had its turn.
        if not wait_until(lambda: UNIT not in run("systemctl", "list-jobs", UNIT), BOOT_PATIENCE_S, 1):
            raise BenchError(f"{UNIT} has not finished in {BOOT_PATIENCE_S} s; see systemctl list-jobs")
        if not check_mode:  # Even with nothing to change, a reboot may follow.
            refuse_if_reserved()
        with exclusive():
            return work(params, check_mode)

    return guarded


def refuse_if_busy() -> None:
    refuse_if_reserved()
    for record in (ROOT / RUN_ROOT.relative_to("/")).glob("*/*.pid"):
        if pid := Daemon(record.parent, record.stem).pid:
            raise BenchError(f"a benchmark's {record.stem} is running here as process {pid}; wait until it has ended")


def carry_out(changes: list[Change], check_mode: bool) -> dict[str, Any]:
    if changes and not check_mode:
        refuse_if_busy()
    if disturbed := {address for change in changes for address in change.disturbs}:
        for nic in nic_facts():
            if nic["pci"] in disturbed:
                pci.refuse_if_needed_by_host(nic)
        for address in disturbed:
            pci.refuse_if_open(address)
    for change in changes if not check_mode else ():
        change.make()
    return {"changed": bool(changes), "diff": as_diff(changes)}


def iommu_is_coming(params: dict[str, Any]) -> bool:
    """Say whether the firmware offers an IOMMU that the kernel will use only after the reboot that is due."""
    offered = any((ROOT / "sys/firmware/acpi/tables" / table).exists() for table in ("DMAR", "IVRS", "IORT"))
    return params["reboot_due"] and offered and not any(ROOT.glob("sys/kernel/iommu_groups/*"))
