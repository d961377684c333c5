"""The module `sriov`."""

from __future__ import annotations

from typing import Any

from ..host import pci
from ..host.nic_facts import device_id, interfaces_of, nic_facts
from .bindings import management_macs
from .converge import carry_out, iommu_is_coming, provisioning
from .service import remember
from .state import load
from .vf_plan import address_of, plan_vfs
from .vfs import pf_changes, representors, vf_addresses


@provisioning
def make_vfs(params: dict[str, Any], check_mode: bool) -> dict[str, Any]:
    old, nics, present = load("sriov"), nic_facts(), params["state"] == "present"
    waits = iommu_is_coming(params)
    plan = plan_vfs(params["devices"], params["mac_prefix"], nics, not waits) if present else []
    if waits and any(vf["driver"] == pci.VFIO for pf in plan for vf in pf["vfs"]):
        return {"deferred": True, "vfs": []}

    listed = [address_of(device) for device in params["devices"]]
    for address in listed:
        pci.require(address, nics)
    still_there = [pf["pci"] for pf in old.get("devices", []) if device_id(pf["pci"]) == pf["device_id"]]
    dropped = sorted({*listed, *still_there} - {pf["pci"] for pf in plan})
    emptied: list[dict[str, Any]] = [
        {"pci": address, "device_id": device_id(address), "mode": "legacy", "vfs": []} for address in dropped
    ]
    management = management_macs(nics)
    changes = [change for pf in (*emptied, *plan) for change in pf_changes(pf, management)]
    # Last, so that settings which the NIC refuses are not tried again at every boot.
    changes += remember("sriov", {"devices": plan, "management": management} if plan else {})
    return {**carry_out(changes, check_mode), "deferred": False, "vfs": [vf for pf in plan for vf in _described(pf)]}


def _described(pf: dict[str, Any]) -> list[dict[str, Any]]:
    devices, ports = dict(enumerate(vf_addresses(pf["pci"]))), representors(pf)
    return [
        {
            **vf,
            "pf": pf["pci"],
            "id": number,
            "pci": devices.get(number),
            "interface": next(iter(interfaces_of(devices[number])), None) if number in devices else None,
            "representor": ports.get(number),
        }
        for number, vf in enumerate(pf["vfs"])
    ]
