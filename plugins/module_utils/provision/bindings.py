"""Keeping whole PCI devices on vfio, and knowing them again after a reboot."""

from __future__ import annotations

from functools import partial
from typing import Any

from ..errors import BenchError
from ..host import pci
from ..host.nic_facts import NET, device_id, interfaces_of
from ..host.shell import read, run
from .change import Change, write


def management_macs(nics: list[dict[str, Any]]) -> list[str]:
    return sorted({nic["mac"] for nic in nics if nic["management"] and nic["pci"] and nic.get("mac")})


def recognise(device: dict[str, Any], management: list[str]) -> None:
    """A new card or firmware can renumber the bus, and at boot no route shows yet which port is the way in."""
    address = device["pci"]
    if not (pci.PCI / address).exists():
        raise BenchError(f"{address} is gone")
    if device_id(address) != device["device_id"]:
        raise BenchError(f"{address} is now a {device_id(address)}, and was provisioned as a {device['device_id']}")
    if any(read(NET / name / "address") in management for name in interfaces_of(address)):
        raise BenchError(f"{address} is now the management port")


def driver_changes(address: str, driver: str) -> list[Change]:
    if pci.is_bound(address, driver):
        return []
    found = pci.driver_of(address) or "none"
    return [Change(f"the driver of {address}", found, driver, partial(pci.bind, address, driver), (address,))]


def binding_changes(device: dict[str, Any], management: list[str]) -> list[Change]:
    recognise(device, management)
    if not (pci.PCI / device["pci"] / "iommu_group").exists() and not device["unsafe_noiommu"]:
        raise BenchError(f"{device['pci']} has no IOMMU group, so it stays with its kernel driver")
    return driver_changes(device["pci"], pci.VFIO)


def noiommu_changes(wanted: bool) -> list[Change]:
    found, value = read(pci.NOIOMMU, "N"), "Y" if wanted else "N"

    def make() -> None:
        run("modprobe", "vfio")
        write(pci.NOIOMMU, value)

    return [Change(str(pci.NOIOMMU), found, value, make)] if found != value else []
