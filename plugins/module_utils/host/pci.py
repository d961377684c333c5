"""Binding PCI devices to drivers, without ever taking the host off its network."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..errors import BenchError, unknown
from .cards import FAMILIES
from .nic_facts import PCI as PCI
from .nic_facts import interfaces_of, link_name
from .shell import read, run, wait_until
from .siblings import check_siblings
from .user_switches import open_files

VFIO = "vfio-pci"
KERNEL = "kernel"
# DPDK shares these devices with the kernel's driver, so they must stay bound to it.
BIFURCATED = tuple(driver for family in FAMILIES if family.bifurcated for driver in family.kernel_drivers)
NOIOMMU = Path("/sys/module/vfio/parameters/enable_unsafe_noiommu_mode")
# NICs, co-processors such as QuickAssist, DMA engines, and crypto and other accelerators. Never a disk's controller.
_DATA_PLANE_CLASSES = ("0x02", "0x0b40", "0x0880", "0x10", "0x12")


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
        raise BenchError(
            f"{name} has an IP address, or serves a bridge, a VLAN or another network namespace,"
            " so the host is using it; free it or use another port"
        )


def check_vfio(address: str, nics: list[dict[str, Any]], needs_iommu: bool = True) -> None:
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
    check_siblings(nics, [address], for_trex=False)
    if not (kind := read(PCI / address / "class")).startswith(_DATA_PLANE_CLASSES):
        raise BenchError(f"{address} is neither a NIC nor an accelerator (its PCI class is {kind}); check the address")
    if int(read(PCI / address / "sriov_numvfs", "0")):
        raise BenchError(f"{address} has VFs, which would go with its kernel driver; use one of them, or remove them")
    if needs_iommu:
        require_iommu(address)


def require_iommu(address: str) -> None:
    if not (PCI / address / "iommu_group").exists() and read(NOIOMMU) != "Y":
        raise BenchError(f"{address} has no IOMMU group; enable the IOMMU in the firmware, run host_tuning, and reboot")


def is_bound(address: str, driver: str) -> bool:
    current = driver_of(address)
    return current not in (None, VFIO, "igb_uio", "uio_pci_generic") if driver == KERNEL else current == driver


def bind(address: str, driver: str) -> None:
    """Bind a device to a named driver, to `kernel` for its usual one, or to `none`."""
    if is_bound(address, driver):
        return
    if driver not in (KERNEL, "none") and not (PCI.parent / "drivers" / driver).exists():
        run("modprobe", driver)
    refuse_if_open(address)
    try:
        _rebind(address, driver)
    except OSError as error:
        raise BenchError(f"{address} did not bind to the {driver} driver: {error.strerror}; see dmesg") from None


def _rebind(address: str, driver: str) -> None:
    device = PCI / address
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


def refuse_if_open(address: str) -> None:
    """Unbinding a device from under its user blocks until that user ends."""
    if driver_of(address) != VFIO:
        return
    group = link_name(PCI / address / "iommu_group")
    nodes = {f"/dev/vfio/{group}", f"/dev/vfio/noiommu-{group}"}
    nodes |= {f"/dev/vfio/devices/{path.name}" for path in (PCI / address).glob("vfio-dev/*")}
    for process in Path("/proc").glob("[0-9]*"):
        if nodes & set(open_files(process).values()):
            raise BenchError(f"{address} is in use by process {process.name} ({read(process / 'comm')}); stop it first")
