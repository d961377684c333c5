"""A host's network ports, and which of them the host itself depends on."""

from __future__ import annotations

import ctypes
import fcntl
import json
import socket
import struct
from pathlib import Path
from typing import Any

from .nic_needs import need_of
from .pcie import pcie_facts
from .shell import read, run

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
    addresses = _addresses()
    management = _with_lower(_management(addresses))
    in_use = _with_lower(set(addresses))
    devices = [path.name for path in sorted(PCI.glob("*")) if read(path / "class").startswith("0x02")]
    owners = {name: address for address in devices for name in interfaces_of(address)}
    pairs: list[tuple[str | None, str | None]] = [(a, n) for a in devices for n in interfaces_of(a) or [None]]  # type: ignore[list-item]
    pairs += [(None, path.name) for path in sorted(NET.iterdir()) if path.is_dir() and path.name not in {*owners, "lo"}]
    # A PF cannot be touched without taking its VFs down, and one function may own several interfaces.
    vital = {owners[name] for name in management & owners.keys()}
    vital |= {parent for address in vital if (parent := link_name(PCI / address / "physfn"))}
    return [
        {
            "pci": address,
            "interface": name,
            **(_pci_facts(address) if address else {}),
            **(_interface_facts(name) if name else {}),
            "in_use": name in in_use,
            "management": name in management or address in vital,
        }
        for address, name in pairs
    ]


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


def _addresses() -> dict[str, list[str]]:
    links = json.loads(run("ip", "-j", "address", "show", "scope", "global"))
    found = {link.get("ifname"): [entry["local"] for entry in link.get("addr_info", []) if entry] for link in links}
    return {name: addresses for name, addresses in found.items() if addresses}


def _management(addresses: dict[str, list[str]]) -> set[str]:
    """Find the interfaces that carry a default route or either end of an open TCP connection."""
    routes = [
        route
        for family in ("-4", "-6")
        for route in json.loads(run("ip", "-j", family, "route", "show", "default") or "[]")
    ]
    connections = [line.split()[2:4] for line in run("ss", "-Htn", "state", "established").splitlines()]
    own, peers = ({_host(ends[end]) for ends in connections} for end in (0, 1))
    for peer in sorted(peers)[:64]:
        routes += json.loads(run("ip", "-j", "route", "get", peer, check=False) or "[]")
    names = {hop["dev"] for route in routes for hop in route.get("nexthops", [route]) if "dev" in hop}
    names |= {ends[0].rpartition(":")[0].partition("%")[2] for ends in connections}
    return (names | {name for name, held in addresses.items() if own & set(held)}) - {"", "lo"}


def _host(endpoint: str) -> str:
    return endpoint.rpartition(":")[0].partition("%")[0].strip("[]").removeprefix("::ffff:")


def _with_lower(names: set[str]) -> set[str]:
    """Add the ports under bonds, bridges and VLANs."""
    lower = {path.name[len("lower_") :] for name in names for path in (NET / name).glob("lower_*")}
    return names | _with_lower(lower) if lower else names
