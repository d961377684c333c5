"""From the options of `sriov` to every VF's exact settings."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from .. import values
from ..errors import BenchError
from ..host import pci
from ..host.nic_facts import device_id, interfaces_of
from ..host.shell import read

DEFAULTS = {"mac": None, "vlan": 0, "trust": False, "spoofchk": True, "max_tx_rate_mbps": 0}
_SETTINGS = (*DEFAULTS, "driver")
_PF_KEYS = ("pci", "count", "mode", "scheme", "each", "vfs")
FIRST_VLAN, VLANS_PER_PF = 1100, 100


def plan_vfs(
    devices: list[Any], mac_prefix: object, nics: list[dict[str, Any]], needs_iommu: bool
) -> list[dict[str, Any]]:
    specs = [values.mapping(device, "an SR-IOV device", _PF_KEYS) for device in devices]
    addresses = [address_of(spec) for spec in specs]
    schemed = [a for a, spec in zip(addresses, specs) if values.flag(spec.get("scheme", False), f"{a}: scheme")]
    if len(schemed) > 1 and len(schemed) % 2:
        raise BenchError(f"the scheme pairs the first half of its ports with the second, and {len(schemed)} is odd")
    plan = []
    for address, spec in zip(addresses, specs):
        if addresses.count(address) > 1:
            raise BenchError(f"{address} is listed twice")
        generated = _scheme(schemed.index(address), len(schemed), mac_prefix) if address in schemed else lambda _: {}
        plan.append(_pf(address, spec, generated, nics))
        if needs_iommu and any(vf["driver"] == pci.VFIO for vf in plan[-1]["vfs"]):
            pci.require_iommu(address)
    _refuse_duplicate_macs(plan, nics)
    return plan


def address_of(device: object) -> str:
    spec = values.mapping(device, "an SR-IOV device", _PF_KEYS)
    if "pci" not in spec:
        raise BenchError("each SR-IOV device needs its pci address")
    return values.pci_address(spec["pci"], "an SR-IOV device's pci")


def _scheme(index: int, ports: int, mac_prefix: object) -> Callable[[int], dict[str, Any]]:
    """CSIT's: each port of the first half is cabled to its twin in the second, and they share VLANs."""
    if not re.fullmatch(r"[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){3}", str(mac_prefix)):
        raise BenchError(f"the MAC prefix must be four bytes in quotes, such as \"ba:dc:0f:fe\", not '{mac_prefix}'")
    first = FIRST_VLAN + VLANS_PER_PF * (index % max(1, ports // 2))
    return lambda vf: {
        "vlan": first + vf,
        "mac": f"{mac_prefix}:{index:02x}:{vf:02x}",
        "trust": True,
        "spoofchk": False,
    }


def _pf(
    address: str, spec: dict[str, Any], generated: Callable[[int], dict[str, Any]], nics: list[dict[str, Any]]
) -> dict[str, Any]:
    pci.require(address, nics)
    if any(nic["pci"] == address and nic["management"] for nic in nics):
        raise BenchError(f"{address} carries the management connection, and making VFs resets it; use another port")
    total, driver = int(read(pci.PCI / address / "sriov_totalvfs", "0")), pci.driver_of(address)
    if not total:
        raise BenchError(f"{address} offers no VFs; it lacks SR-IOV, or that is off in its firmware")
    if not pci.is_bound(address, pci.KERNEL):
        raise BenchError(f"{address} needs its kernel driver to make VFs, and has {driver or 'none'}")

    listed: dict[int, dict[str, Any]] = {}
    for position, item in enumerate(values.listed(spec.get("vfs"))):
        given = values.mapping(item, f"a VF of {address}", ("id", *_SETTINGS))
        number = values.integer(given.pop("id", position), f"{address}: a VF's id")
        if listed.setdefault(number, given) is not given:
            raise BenchError(f"{address}: VF {number} is listed twice")
    asked = spec.get("count", max(listed) + 1 if listed else "max")
    count = total if str(asked).lower() == "max" else values.integer(asked, f"{address}: count")
    if count > total:
        raise BenchError(f"{count} VFs were asked of {address}, which has at most {total}")
    if listed and max(listed) >= count:
        raise BenchError(f"{address}: VF {max(listed)} is listed, but a count of {count} ends at VF {count - 1}")

    each = values.mapping(spec.get("each"), f"{address}: each", _SETTINGS)
    vfs = [_vf(f"{address} VF {n}", {**generated(n), **each, **listed.get(n, {})}) for n in range(count)]
    if driver in pci.BIFURCATED:
        vfs = [{**vf, "driver": pci.KERNEL} for vf in vfs]
    mode = values.choice(spec.get("mode", "legacy"), f"mode of {address}", ("legacy", "switchdev"))
    changed = {key for vf in vfs for key in DEFAULTS if vf[key] != DEFAULTS[key]}
    if not read(pci.PCI / address / "class").startswith("0x02"):
        if changed or mode != "legacy":
            raise BenchError(f"{address} is not a NIC, so its VFs take a driver and no {min(changed or {mode})}")
        if read(pci.PCI / address / "class").startswith("0x0b40") and count not in (0, total):
            raise BenchError(f"{address} is a QuickAssist device, which makes all of its {total} VFs or none")
    elif not interfaces_of(address):
        raise BenchError(f"{address} has no network interface here; is it in another namespace?")
    if mode == "switchdev" and (legacy := changed & {"vlan", "trust", "spoofchk"}):
        raise BenchError(f"{address}: in switchdev mode a VF's {min(legacy)} is up to the rules on its representor")
    return {"pci": address, "device_id": device_id(address), "mode": mode, "vfs": vfs}


def _vf(what: str, given: dict[str, Any]) -> dict[str, Any]:
    spec: dict[str, Any] = {**DEFAULTS, "driver": pci.KERNEL, **given}
    mac = None if spec["mac"] is None else values.mac_address(spec["mac"], f"{what}: mac")
    if mac and (int(mac[:2], 16) & 1 or mac == "00:00:00:00:00:00"):
        raise BenchError(f"{what}: {mac} is not a unicast MAC address")
    driver = str(spec["driver"]).strip().lower().replace("vfio_pci", pci.VFIO)
    return {
        "mac": mac,
        "vlan": values.integer(spec["vlan"], f"{what}: vlan", high=4094),
        "trust": values.flag(spec["trust"], f"{what}: trust"),
        "spoofchk": values.flag(spec["spoofchk"], f"{what}: spoofchk"),
        "max_tx_rate_mbps": values.integer(spec["max_tx_rate_mbps"], f"{what}: max_tx_rate_mbps"),
        "driver": values.choice(driver, f"driver of {what}", (pci.KERNEL, pci.VFIO)),
    }


def _refuse_duplicate_macs(plan: list[dict[str, Any]], nics: list[dict[str, Any]]) -> None:
    ours = {pf["pci"] for pf in plan}
    owners = {
        nic["mac"]: nic["interface"] for nic in nics if nic["pci"] and nic.get("mac") and nic["physfn"] not in ours
    }
    for pf in plan:
        for number, vf in enumerate(pf["vfs"]):
            name = f"{pf['pci']} VF {number}"
            if vf["mac"] and owners.setdefault(vf["mac"], name) != name:
                raise BenchError(f"duplicate MAC address: {owners[vf['mac']]} and {name} both have {vf['mac']}")
