"""The one place that assigns addresses, for the traffic and for the DUTs' templates."""

from __future__ import annotations

import ipaddress
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

from ...module_utils.errors import BenchError
from ...module_utils.values import mac_address
from .catalogue import Test
from .inventory import Interface, Network, Port
from .jinja import span
from .paths import Path

_DEFAULT_PREFIXES = {4: ("198.18.128.0/17", "198.19.128.0/17"), 6: ("2001:2:0:100::/64", "2001:2:0:200::/64")}
_LARGE_PREFIXES = ("240.0.0.0/6", "244.0.0.0/6")
UNUSED = {4: ("198.18.64.1", "198.19.64.1"), 6: ("2001:2:0:300::1", "2001:2:0:400::1")}
"""Sources and destinations that no frame has, for rules that must not match."""
SPARE = {
    "endpoints": ("248.0.0.1", "252.0.0.1"),  # Of each DUT's tunnels, when there are many.
    "locators": ("2001:2:0:500::", "2001:2:0:600::"),  # Each DUT's SRv6 locator.
    "pool": "198.19.1.0",  # A /24 of translated and virtual addresses.
    "macs": ("02:ca:00:00:00:00", "02:fa:00:00:00:00"),  # The first behind each TG port, when there are many.
}
FIRST_HOST = 2
FIRST_PORT = 1001


@dataclass(frozen=True)
class End:
    """One of the TG's ports, and the hosts that it stands for."""

    address: Interface
    gateway: Interface
    prefix: Network

    @property
    def first(self) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
        return self.prefix[FIRST_HOST]


@cache
def _link_address(version: int, link: int, host: int) -> Interface:
    return ipaddress.ip_interface(f"198.18.{link}.{host}/24" if version == 4 else f"2001:2:0:{link}::{host}/64")


def tg_ends(test: Test, path: Path) -> list[End]:
    shape, ends = test.traffic, []
    version, hosts = shape.ip, FIRST_HOST + max(shape.sources, shape.destinations) + 1
    for side, port in enumerate(path.tg_ports):
        prefix = port.prefixes.get(version) or ipaddress.ip_network(_DEFAULT_PREFIXES[version][side])
        if prefix.num_addresses < hosts:
            if version in port.prefixes:
                raise BenchError(f"it needs {hosts:,} addresses, and the prefix {prefix} of {port} is too small")
            prefix = ipaddress.ip_network(_LARGE_PREFIXES[side])
        if (version in port.address) != (version in port.gateway):
            raise BenchError(f"{port} needs both an IPv{version} address and a gateway, or neither")
        link = side * max(1, len(path.hops))
        address = port.address.get(version) or _link_address(version, link, 2)
        gateway = port.gateway.get(version) or _link_address(version, link, 1)
        if gateway.ip not in address.network:
            raise BenchError(f"the gateway {gateway.ip} is outside {address}, the address of {port}")
        ends.append(End(address, ipaddress.ip_interface(f"{gateway.ip}/{address.network.prefixlen}"), prefix))
    return ends


def _link(address: Interface, peer: Interface) -> dict[str, str]:
    return {"address": str(address), "ip": str(address.ip), "peer": str(peer.ip)}


def dut_sides(test: Test, path: Path, index: int, macs: dict[Port, str]) -> list[dict[str, Any]]:
    """Describe a DUT's two sides for its templates. Each has the hosts of one TG port behind it."""
    ends, version, sides = tg_ends(test, path), test.traffic.ip, []
    for side, (port, end) in enumerate(zip(path.hops[index].ports, ends, strict=True)):
        link = index + side
        faces_tg = link in (0, len(path.hops))
        address, peer = (
            (end.gateway, end.address) if faces_tg else (_link_address(version, link, h) for h in (2 - side, 1 + side))
        )
        links = {
            f"v{each}": _link(*(_link_address(each, link, host) for host in (2 - side, 1 + side))) for each in (4, 6)
        }
        sides.append(
            {
                "name": f"side{side}",
                "index": side,
                "link": link,
                "faces_tg": faces_tg,
                "via": None,
                "each": None,
                "forwards": True,
                **links,
            }
            | {"mac": macs[port], "peer_mac": macs[path.ports[2 * link + side]], **_link(address, peer)}
            | {"prefix": str(end.prefix), "network": str(end.prefix[0]), "first": str(end.first)}
        )
    return sides


def plain_traffic(test: Test, path: Path, frame: str, macs: dict[Port, str], external: bool) -> dict[str, Any]:
    """Return the `traffic` option of the measuring modules, before any block has changed it."""
    shape, ends = test.traffic, tg_ends(test, path)
    if shape.profile:
        return {"frame": frame, "profile": shape.profile}
    directions = []
    for side, port in enumerate(path.tg_ports[: 1 if shape.one_way else 2]):
        own, other = ends[side], ends[1 - side]
        direction: dict[str, Any] = {
            "src_mac": macs[port],
            "dst_mac": macs[path.dut_ports[-side] if test.routed and not external else path.tg_ports[1 - side]],
            "src_ip": span(own.first, shape.sources),
            "dst_ip": span(other.first, shape.destinations),
            "protocol": shape.protocol,
        }
        if shape.source_macs > 1:
            direction["src_mac"] = _mac_span(SPARE["macs"][side], shape.source_macs)
        if shape.destination_macs > 1:
            direction["dst_mac"] = _mac_span(SPARE["macs"][1 - side], shape.destination_macs)
        if shape.random:
            direction["random"] = True
        if shape.protocol == "udp":
            ports = span(FIRST_PORT, shape.ports), span(FIRST_PORT + 1000, shape.ports)
            direction |= {"src_port": ports[side], "dst_port": ports[1 - side]}
        if external and test.routed:
            direction |= {"address": str(own.address.ip), "gateway": str(own.gateway.ip), "dst_mac": port.gateway_mac}
        if external and port.vlan:
            direction["vlans"] = [port.vlan]
        directions.append(direction)
    traffic: dict[str, Any] = {"frame": frame, "directions": directions}
    if shape.transactions:
        traffic["transactions"] = asdict(shape.transactions)
    return {**traffic, "http": list(shape.http)} if shape.http else traffic


def external_needs(test: Test, path: Path) -> list[str]:
    """Say what a box that we do not configure must do for this test."""
    vlans = [f" in VLAN {port.vlan}" if port.vlan else "" for port in path.tg_ports]
    box = path.dut_ports[0], path.dut_ports[-1]
    if not test.routed:
        return [f"bridge {box[0]}{vlans[0]} with {box[1]}{vlans[1]}"]
    return [
        f"{port}{vlan}: address {end.gateway}, route {end.prefix} via {end.address.ip}"
        for port, vlan, end in zip(box, vlans, tg_ends(test, path), strict=True)
    ]


def _mac_span(first: str, count: int) -> str:
    return f"{first}-" + mac_address(f"{int(first.replace(':', ''), 16) + count - 1:012x}", "the last MAC address")
