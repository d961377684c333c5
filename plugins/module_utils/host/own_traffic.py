"""Which interfaces the host itself depends on."""

from __future__ import annotations

import ipaddress
import re
from dataclasses import dataclass
from typing import Any

from .carriers import Carriers, Interface, addresses_of, default_route_devices, devices_of, devices_towards
from .namespaces import Namespace, open_namespaces
from .shell import run

_USUAL_TABLES = {"local", "main"}


@dataclass(frozen=True)
class OwnTraffic:
    """Both hold the names of interfaces, and the PCI addresses of ports that have none in this namespace."""

    management: frozenset[str]  # They carry a default route or an open connection.
    in_use: frozenset[str]  # They carry the traffic of some address.


@dataclass(frozen=True)
class _Connection:
    local: str
    peer: str
    device: str  # Where the socket is tied to one.


def own_traffic() -> OwnTraffic:
    with open_namespaces() as namespaces:
        home, carriers = namespaces[0], Carriers(namespaces)
        vital = [Interface(home, name) for name in _management_interfaces(home)]
        addressed = [Interface(home, name) for name, link in home.links.items() if addresses_of(link)]
        return OwnTraffic(
            management=carriers.names_under(vital),
            in_use=carriers.names_under([*addressed, *carriers.lent_to_other_namespaces()]),
        )


def _management_interfaces(home: Namespace) -> set[str]:
    connections = _connections()
    own = {connection.local for connection in connections}
    peers = {connection.peer for connection in connections}
    names = default_route_devices(home)
    names |= {connection.device for connection in connections}
    names |= {name for name, link in home.links.items() if own & addresses_of(link)}
    for connection in connections:
        names |= devices_towards(home, connection.peer, source=connection.local)
    names |= _policy_route_devices(home, peers)
    for gateway in _ipsec_gateways(home, peers):
        names |= devices_towards(home, gateway)
    return names - {"", "lo"}


def _connections() -> set[_Connection]:
    found = set()
    for line in run("ss", "-Htn", "state", "established").splitlines():
        local, peer = (end.rpartition(":")[0] for end in line.split()[2:4])
        found.add(_Connection(local=_address(local), peer=_address(peer), device=local.partition("%")[2]))
    return found


def _address(host: str) -> str:
    return host.partition("%")[0].strip("[]").removeprefix("::ffff:")


def _policy_route_devices(home: Namespace, peers: set[str]) -> set[str]:
    """A rule may choose its table by a mark, user or port, so any table's way to a peer may be the one in use."""
    routes: list[dict[str, Any]] = []
    for family in ("-4", "-6"):
        for table in {rule["table"] for rule in home.ip(family, "rule") if "table" in rule} - _USUAL_TABLES:
            routes += home.ip(family, "route", "show", "table", table)
    return devices_of(home, [route for route in routes if route["dst"] != "default" and _covers(route["dst"], peers)])


def _ipsec_gateways(home: Namespace, peers: set[str]) -> set[str]:
    """An IPsec policy sends a peer's traffic to a gateway, by a route that no lookup of the peer shows."""
    gateways = set()
    for policy in re.split(r"^(?=src )", home.run("ip", "xfrm", "policy", "list", "dir", "out"), flags=re.MULTILINE):
        selector = re.match(r"src \S+ dst (\S+)", policy)
        if selector and _covers(selector[1], peers):
            gateways |= set(re.findall(r"tmpl src \S+ dst (\S+)", policy))
    return gateways - {"0.0.0.0", "::"}


def _covers(prefix: str, addresses: set[str]) -> bool:
    network = ipaddress.ip_network(prefix, strict=False)
    return any(ipaddress.ip_address(address) in network for address in addresses)
