"""The module `vfio`."""

from __future__ import annotations

from typing import Any

from .. import values
from ..errors import BenchError
from ..host import pci
from ..host.nic_facts import device_id, link_name, nic_facts
from ..host.nic_needs import need_of
from .bindings import driver_changes, management_macs, noiommu_changes
from .converge import carry_out, iommu_is_coming, provisioning
from .service import remember
from .state import ROOT, load

# vfio takes a group only when each other member has one of these drivers, or none.
_HARMLESS = (None, pci.VFIO, "pci-stub", "pcieport")


def check_devices(addresses: list[str], nics: list[dict[str, Any]], needs_iommu: bool) -> list[str]:
    """Return the devices to bind, which leaves out those that DPDK shares with the kernel."""
    for address in addresses:
        pci.require(address, nics)
        if addresses.count(address) > 1:
            raise BenchError(f"{address} is listed twice")
    chosen = [address for address in addresses if pci.driver_of(address) not in pci.BIFURCATED]
    for address in chosen:
        if parent := link_name(pci.PCI / address / "physfn"):
            raise BenchError(f"{address} is a VF of {parent}; set its driver in sriov_devices")
        pci.check_vfio(address, nics, needs_iommu)
        for other in sorted(path.name for path in (pci.PCI / address).glob("iommu_group/devices/*")):
            if other not in chosen and pci.driver_of(other) not in _HARMLESS:
                raise BenchError(
                    f"{address} shares its IOMMU group with {other}, which {pci.driver_of(other)} drives;"
                    " vfio takes a whole group, so list both or use another slot"
                )
    return chosen


@provisioning
def bind_devices(params: dict[str, Any], check_mode: bool) -> dict[str, Any]:
    listed = [values.pci_address(item, "a vfio device") for item in values.listed(params["devices"])]
    ports = [values.pci_address(item, "a NIC") for item in values.listed(params["nics"])]
    old, nics, present = load("vfio"), nic_facts(), params["state"] == "present"
    unsafe = present and params["unsafe_noiommu"]
    waits = iommu_is_coming(params)
    chosen = check_devices(listed, nics, not (unsafe or waits)) if present else []
    needs = [(a, need) for a in sorted({*listed, *ports}) if present and (need := need_of(ROOT, device_id(a)))]
    report = {
        "bifurcated": [address for address in listed if present and address not in chosen],
        "missing": [{"pci": address, **vars(need)} for address, need in needs],
        "deferred": bool(waits and chosen),
    }
    if report["deferred"]:
        return report

    for address in listed if not present else ():
        pci.require(address, nics)
    devices = [{"pci": address, "device_id": device_id(address), "unsafe_noiommu": unsafe} for address in chosen]
    state = {"devices": devices, "unsafe_noiommu": unsafe, "management": management_macs(nics)}
    dropped = {*listed, *(device["pci"] for device in old.get("devices", []))} - set(chosen)
    changes = [c for a in sorted(dropped) if pci.driver_of(a) == pci.VFIO for c in driver_changes(a, pci.KERNEL)]
    changes += noiommu_changes(unsafe) if unsafe or old.get("unsafe_noiommu") else []
    changes += [change for address in chosen for change in driver_changes(address, pci.VFIO)]
    # Last, so that a binding that hangs the host is not made again at boot.
    changes += remember("vfio", state if chosen or unsafe else {})
    return {**carry_out(changes, check_mode), **report}
