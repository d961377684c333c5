"""Following an interface's frames down to the ports that carry them."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .namespaces import Namespace
from .shell import read
from .user_switches import OvsPort, ovs_ports, packet_socket_indexes

_PAIRS = ("veth", "netkit")
_TUNNELS = (
    *("vxlan", "geneve", "bareudp", "gtp", "gre", "gretap", "erspan", "ip6gre", "ip6gretap", "ip6erspan"),
    *("ipip", "sit", "ip6tnl", "vti", "vti6", "xfrm", "wireguard", "ovpn", "ovpn-dco", "tun"),
)
_NO_REMOTE = (None, "any", "flow", "0.0.0.0", "::")


@dataclass(frozen=True)
class Interface:
    """An interface, or with its PCI address for a name, a port that DPDK drives."""

    namespace: Namespace
    name: str

    @property
    def link(self) -> dict[str, Any]:
        return self.namespace.links.get(self.name, {})

    @property
    def kind(self) -> str | None:
        return self._settings.partition(" ")[0] or None

    def setting(self, name: str) -> str | None:
        """Return a setting of a virtual link's kind, such as a tunnel's `remote`."""
        match = re.search(rf" {name} (\S+)", self._settings)
        return match[1] if match else None

    @property
    def pci(self) -> str | None:
        match = re.search(r" parentbus pci parentdev (\S+)", " ".join(self.namespace.details.get(self.name, [])))
        return match[1] if match else None

    @property
    def _settings(self) -> str:
        """They follow the line of the link's flags and that of its address."""
        return "".join(self.namespace.details.get(self.name, [])[2:3])


class Carriers:
    """Each private method gives the next step down, for one way in which a host can pass frames on."""

    def __init__(self, namespaces: list[Namespace]) -> None:
        self._home, self._namespaces = namespaces[0], namespaces
        self._next: dict[Interface, list[Interface]] = {}

    def names_under(self, interfaces: Iterable[Interface]) -> frozenset[str]:
        """Name these and all that carry their frames. A port in another namespace goes by its PCI address."""
        reached: set[Interface] = set()
        waiting = list(interfaces)
        while waiting:
            interface = waiting.pop()
            if interface not in reached:
                reached.add(interface)
                waiting += self._steps_from(interface)
        names = {each.name if each.namespace is self._home else each.pci for each in reached}
        return frozenset(filter(None, names))

    def lent_to_other_namespaces(self) -> list[Interface]:
        """List the ports here that a container uses through a macvlan, VLAN or the like."""
        lent = []
        for namespace in self._namespaces[1:]:
            if namespace.id_of(self._home) is not None:
                for name in namespace.links:
                    lent += self._parent(Interface(namespace, name))
        return [interface for interface in lent if interface.namespace is self._home]

    def _steps_from(self, interface: Interface) -> list[Interface]:
        if interface not in self._next:
            steps = [*_members(interface), *self._parent(interface), *self._beyond_pair(interface)]
            if interface.namespace is self._home:
                steps += [*self._ovs_neighbours(interface), *self._redirects(interface), *self._pppoe_ports(interface)]
            if interface.kind in _TUNNELS and not self._is_ovs_bridge(interface):
                steps += self._underlay(interface)
            self._next[interface] = steps
        return self._next[interface]

    def _linked_namespace(self, interface: Interface) -> Namespace | None:
        """Return where a link's parent, peer or underlay is."""
        if "link_netnsid" not in interface.link:
            return interface.namespace
        wanted = interface.link["link_netnsid"]
        return next((each for each in self._namespaces if interface.namespace.id_of(each) == wanted), None)

    def _linked(self, interface: Interface) -> list[Interface]:
        if name := interface.link.get("link"):
            return [Interface(interface.namespace, name)]
        if "link_index" in interface.link and (namespace := self._linked_namespace(interface)):
            return _with_indexes(namespace, {interface.link["link_index"]})
        return []

    def _parent(self, interface: Interface) -> list[Interface]:
        return [] if interface.kind in _PAIRS else self._linked(interface)

    def _beyond_pair(self, interface: Interface) -> list[Interface]:
        """The far end of a veth passes frames on if it is in a switch, or in a namespace that routes."""
        steps = []
        for peer in self._linked(interface) if interface.kind in _PAIRS else ():
            if peer.link.get("master") not in (None, "ovs-system"):
                steps.append(Interface(peer.namespace, peer.link["master"]))
            elif peer.namespace is not self._home and peer.namespace.links.keys() - {"lo", peer.name}:
                steps += [Interface(peer.namespace, name) for name in default_route_devices(peer.namespace)]
            if peer.namespace is self._home:
                steps += [*self._ovs_neighbours(peer), *self._redirects(peer)]
        return steps

    def _underlay(self, tunnel: Interface) -> list[Interface]:
        namespace = self._linked_namespace(tunnel)
        if not namespace:
            return []
        if device := tunnel.setting("dev"):  # It is tied to that one, which `_parent` may not know.
            return [Interface(namespace, device)]
        remotes = [tunnel.setting("remote")]
        if tunnel.kind == "vxlan":
            listed = re.findall(r"\bdst (\S+)", tunnel.namespace.run("bridge", "fdb", "show", "dev", tunnel.name))
            remotes = [*set(listed)] or remotes
        steps = [] if _is_a_guests_tap(tunnel) else _towards(namespace, remotes, source=tunnel.setting("local"))
        if tunnel.kind == "tun" and namespace is self._home:
            steps += _with_indexes(namespace, packet_socket_indexes(tunnel.name))
        return steps

    @cached_property
    def _ovs(self) -> dict[str, OvsPort]:
        return ovs_ports()

    def _is_ovs_bridge(self, interface: Interface) -> bool:
        return interface.namespace is self._home and interface.kind == "tun" and interface.name in self._ovs

    def _ovs_neighbours(self, interface: Interface) -> list[Interface]:
        """The kernel shows all of Open vSwitch as one switch, or with its userspace datapath as none."""
        in_kernel = interface.kind == "openvswitch" or interface.link.get("master") == "ovs-system"
        if interface.link and not in_kernel and interface.kind not in ("tun", *_PAIRS):
            return []  # Spare the question where it cannot be a bridge's own port.
        if interface.name not in self._ovs:  # Its database may be in a container, out of our reach.
            return _members(Interface(self._home, "ovs-system")) if in_kernel else []
        port = self._ovs[interface.name]
        names = [name for name, other in self._ovs.items() if other.bridge == port.bridge]
        steps = [Interface(self._home, name) for name in (*names, port.patch_peer, port.pci) if name]
        if port.remote_ip:
            steps += _towards(self._home, [port.remote_ip])
        return steps

    @cached_property
    def _with_tc_filters(self) -> set[str]:
        shown = self._home.run("tc", "qdisc", "show") if shutil.which("tc") else ""
        plain = ("noqueue", "mq", "pfifo_fast", "fq_codel", "fq")
        return {name for kind, name in re.findall(r"^qdisc (\S+) \S+ dev (\S+)", shown, re.M) if kind not in plain}

    def _redirects(self, interface: Interface) -> list[Interface]:
        if interface.name not in self._with_tc_filters:
            return []
        hooks = ("root", "egress", "ingress")
        filters = "".join(self._home.run("tc", "filter", "show", "dev", interface.name, hook) for hook in hooks)
        return [Interface(self._home, name) for name in re.findall(r"Redirect to device (\S+)\)", filters)]

    def _pppoe_ports(self, interface: Interface) -> list[Interface]:
        if interface.link.get("link_type") != "ppp":
            return []
        sessions = read(Path("/proc/thread-self/net/pppoe")).splitlines()[1:]
        return [Interface(self._home, session.split()[-1]) for session in sessions]


def addresses_of(link: dict[str, Any]) -> set[str]:
    return {entry["local"] for entry in link.get("addr_info", []) if entry.get("scope") in ("global", "site")}


def default_route_devices(namespace: Namespace) -> set[str]:
    """Look in every table, since rules and VRFs choose among them."""
    routes = [
        route for family in ("-4", "-6") for route in namespace.ip(family, "route", "show", "table", "all", "default")
    ]
    return devices_of(namespace, routes)


def devices_towards(namespace: Namespace, address: str, source: str | None = None) -> set[str]:
    """Name the devices of every path to an address."""
    if re.match(r"fe[89ab].:", address):  # Every link has a route to these. The socket names the right one.
        return set()
    origin = ("from", source) if source not in _NO_REMOTE else ()
    return devices_of(namespace, namespace.ip("route", "get", "fibmatch", address, *origin))


def devices_of(namespace: Namespace, routes: list[dict[str, Any]]) -> set[str]:
    hops = [hop for route in routes if route.get("type") != "local" for hop in route.get("nexthops", [route])]
    # A route may give only the number of a next hop, or of a group of them.
    numbers = [hop["nhid"] for hop in hops if "nhid" in hop and "dev" not in hop]
    while numbers:
        for hop in namespace.ip("nexthop", "show", "id", numbers.pop()):
            hops.append(hop)
            numbers += [member["id"] for member in hop.get("group", [])]
    return {hop["dev"] for hop in hops if "dev" in hop} - {"lo"}


def _towards(namespace: Namespace, remotes: list[str | None], source: str | None = None) -> list[Interface]:
    """Find the ways to a tunnel's far ends. One that is not known may be behind any neighbour of the host's."""
    names: set[str] = set()
    for remote in remotes:
        if remote in _NO_REMOTE:
            talking = {entry["dev"] for entry in namespace.ip("neighbour", "show") if "lladdr" in entry}
            names |= {name for name in talking if addresses_of(namespace.links.get(name, {}))}
        else:
            names |= devices_towards(namespace, str(remote), source)
    return [Interface(namespace, name) for name in names]


def _is_a_guests_tap(interface: Interface) -> bool:
    """Unlike a VPN's tap, a virtual machine's has virtio's header. Its frames end in the guest."""
    return "master" in interface.link and (interface.setting("type"), interface.setting("vnet_hdr")) == ("tap", "on")


def _members(interface: Interface) -> list[Interface]:
    """List the ports of a bridge, bond, team or VRF, and the two of a redundant pair."""
    namespace = interface.namespace
    names = [name for name, link in namespace.links.items() if link.get("master") == interface.name]
    names += filter(None, map(interface.setting, ("slave1", "slave2")))
    return [Interface(namespace, name) for name in names]


def _with_indexes(namespace: Namespace, indexes: set[int]) -> list[Interface]:
    return [Interface(namespace, name) for name, link in namespace.links.items() if link["ifindex"] in indexes]
