"""A host's network ports, and which of them the host itself depends on."""

from __future__ import annotations

import ctypes
import fcntl
import socket
import struct
from pathlib import Path
from typing import Any

from .nic_needs import need_of
from .own_traffic import own_traffic
from .pcie import pcie_facts
from .shell import read

PCI, NET = Path("/sys/bus/pci/devices"), Path("/sys/class/net")
SIOCETHTOOL, GET_DRIVER_INFO, GET_PAUSE = 0x8946, 0x03, 0x12


def link_name(path: Path) -> str | None:
    return path.resolve().name if path.is_symlink() else None


def device_id(address: str) -> str:
    return ":".join(read(PCI / address / name)[2:] for name in ("vendor", "device"))


def interfaces_of(address: str) -> list[str]:
    """List a PCI device's interfaces, its own before any representors."""
    paths = [*(PCI / address).glob("net/*"), *(PCI / address).glob("virtio*/net/*")]
    return [path.name for path in sorted(paths, key=lambda path: ("vf" in read(path / "phys_port_name"), path.name))]


def nic_facts() -> list[dict[str, Any]]:
    """List every network device on PCI, whatever its driver, and then the other interfaces."""
    traffic = own_traffic()
    devices = [path.name for path in sorted(PCI.glob("*")) if read(path / "class").startswith("0x02")]
    owners = {name: address for address in devices for name in interfaces_of(address)}
    pairs: list[tuple[str | None, str | None]] = [(a, n) for a in devices for n in interfaces_of(a) or [None]]  # type: ignore[list-item]
    pairs += [(None, path.name) for path in sorted(NET.iterdir()) if path.is_dir() and path.name not in {*owners, "lo"}]
    # One function may own several interfaces, and a PF cannot be touched without taking its VFs down.
    vital = _devices_of(traffic.management, devices)
    vital |= {parent for address in vital if (parent := link_name(PCI / address / "physfn"))}
    vital |= {partner for address in vital for partner in _bonded_with(address, owners)}
    busy = _devices_of(traffic.in_use, devices) | set(filter(_is_in_another_namespace, devices))
    return [
        {
            "pci": address,
            "interface": name,
            **(_pci_facts(address) if address else {}),
            **(_interface_facts(name) if name else {}),
            "in_use": name in traffic.in_use or address in busy,
            "management": name in traffic.management or address in vital,
        }
        for address, name in pairs
    ]


def _devices_of(names: frozenset[str], devices: list[str]) -> set[str]:
    """Find the PCI devices behind interfaces. That of a subfunction is further up the tree than its own."""
    above = {part for name in names for part in (NET / name).resolve().parts}
    return set(devices) & {*names, *above}


def _bonded_with(address: str, owners: dict[str, str]) -> set[str]:
    """A card may spread a VF's traffic over the bond that its PF is in."""
    members = [path.name for name in interfaces_of(address) for path in (NET / name).glob("master/lower_*")]
    is_bond = any((NET / name / "master/bonding").exists() for name in interfaces_of(address))
    return {owners.get(member.removeprefix("lower_"), address) for member in members} if is_bond else set()


def _is_in_another_namespace(address: str) -> bool:
    """sysfs keeps the directory of such a device's interfaces, and shows nothing in it."""
    directories = [*(PCI / address).glob("net"), *(PCI / address).glob("virtio*/net")]
    return bool(directories) and not interfaces_of(address)


def _pci_facts(address: str) -> dict[str, Any]:
    device = PCI / address
    identity = device_id(address)
    need = need_of(Path("/"), identity)
    return {
        "driver": link_name(device / "driver"),
        "device_id": identity,
        "missing": need.message if need else None,
        "numa": max(0, int(read(device / "numa_node", "0"))),
        "iommu_group": link_name(device / "iommu_group"),
        **pcie_facts(device),
        "total_vfs": int(read(device / "sriov_totalvfs", "0")),
        "num_vfs": int(read(device / "sriov_numvfs", "0")),
        "physfn": link_name(device / "physfn"),
    }


def _interface_facts(name: str) -> dict[str, Any]:
    driver, version, firmware = (
        text.split(b"\0")[0].decode() for text in struct.unpack_from("4x32s32s32s", _ethtool(name, GET_DRIVER_INFO))
    )
    speed = int(read(NET / name / "speed") or -1)
    return {
        **({"driver": driver} if driver else {}),
        "driver_version": version,
        "firmware": firmware,
        "mac": read(NET / name / "address"),
        "mtu": int(read(NET / name / "mtu", "0")),  # A run on other VFs may have just moved it away.
        "link": read(NET / name / "carrier") == "1",
        "speed_mbps": speed if speed > 0 else None,
        "flow_control": any(struct.unpack_from("8xII", _ethtool(name, GET_PAUSE))),
    }


def _ethtool(name: str, command: int) -> bytes:
    """Ask as ethtool does, since it may not be installed yet. A driver that cannot answer gives zeros."""
    answer = ctypes.create_string_buffer(struct.pack("I", command), 256)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sock:
        try:
            fcntl.ioctl(sock, SIOCETHTOOL, struct.pack("16sP16x", name.encode(), ctypes.addressof(answer)))
        except OSError:
            return bytes(256)
    return answer.raw
