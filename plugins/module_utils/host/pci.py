"""Binding PCI devices to drivers, without ever taking the host off its network."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..errors import BenchError, unknown
from .nic_facts import PCI, interfaces_of, link_name
from .shell import read, run, wait_until

VFIO = "vfio-pci"
KERNEL = "kernel"
# DPDK shares these devices with the kernel's driver, so they must stay bound to it.
BIFURCATED = ("mlx4_core", "mlx5_core", "mana")


def driver_of(address: str) -> str | None:
    return link_name(PCI / address / "driver")


def require(address: str, nics: Iterable[dict[str, Any]]) -> None:
    if not (PCI / address).exists():
        raise unknown("PCI device", address, {nic["pci"] for nic in nics if nic["pci"]})


def refuse_if_needed_by_host(nic: dict[str, Any]) -> None:
    name = " ".join(filter(None, (nic["pci"], nic["interface"])))
    if nic["management"]:
        raise BenchError(f"{name} carries the management connection; use another port")
    if nic["in_use"]:
        raise BenchError(f"{name} has an IP address, so the host is using it; remove the address or use another port")


def check_vfio(address: str, nics: list[dict[str, Any]]) -> None:
    """Refuse a device that vfio cannot take, or whose loss would cut the host off."""
    require(address, nics)
    group = link_name(PCI / address / "iommu_group")
    for nic in nics:
        if nic["pci"] == address:
            refuse_if_needed_by_host(nic)
        elif group and nic.get("iommu_group") == group and nic["management"]:
            raise BenchError(
                f"{address} shares IOMMU group {group} with {nic['pci']}, which carries the management connection"
            )
    if not group and read(Path("/sys/module/vfio/parameters/enable_unsafe_noiommu_mode")) != "Y":
        raise BenchError(f"{address} has no IOMMU group; enable the IOMMU in the firmware, run host_tuning, and reboot")


def is_bound(address: str, driver: str) -> bool:
    current = driver_of(address)
    return current not in (None, VFIO, "igb_uio", "uio_pci_generic") if driver == KERNEL else current == driver


def bind(address: str, driver: str) -> None:
    """Bind a device to a named driver, to `kernel` for its usual one, or to `none`."""
    device = PCI / address
    if is_bound(address, driver):
        return
    if driver not in (KERNEL, "none"):
        run("modprobe", driver)
    if driver_of(address) == VFIO:
        _refuse_if_open(address)
    (device / "driver_override").write_text("\n" if driver in (KERNEL, "none") else driver)
    if driver_of(address):
        (device / "driver/unbind").write_text(address)
    if driver == "none":
        return
    if driver == KERNEL:
        run("modprobe", read(device / "modalias"), check=False)
    if not driver_of(address):
        (PCI.parent / "drivers_probe").write_text(address)
    if not wait_until(lambda: is_bound(address, driver), 10):
        raise BenchError(f"{address} did not bind to the {driver} driver; see dmesg")
    if driver != VFIO:
        run("udevadm", "settle", check=False)  # It renames the new interface.


def kernel_interface(address: str) -> str:
    if not wait_until(lambda: interfaces_of(address), 10):
        raise BenchError(f"{address} has no network interface under its driver {driver_of(address)}; see dmesg")
    return interfaces_of(address)[0]


def _refuse_if_open(address: str) -> None:
    """Unbinding a device from under its user blocks until that user ends."""
    node = f"/dev/vfio/{link_name(PCI / address / 'iommu_group')}"
    holders = run("find", "/proc", "-maxdepth", 3, "-path", "/proc/*/fd/*", "-lname", node, check=False).split()
    for holder in holders:
        pid = holder.split("/")[2]
        raise BenchError(f"{address} is in use by process {pid} ({read(Path(f'/proc/{pid}/comm'))}); stop it first")
