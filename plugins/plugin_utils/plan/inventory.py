"""A testbed, as the inventory describes it."""

from __future__ import annotations

import ipaddress
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...module_utils import values
from ...module_utils.errors import BenchError, suggestion, unknown
from ...module_utils.host.cards import CARDS, FAMILIES, UNKNOWN, Card, card_named, family_of, family_of_vfs, nic_name
from ...module_utils.host.daemon import RUN_ROOT
from .octal import refuse_octal_numbers

Variables = Callable[[str, str], dict[str, Any]]
"""Given a host and a prefix, return its variables that start with the prefix."""

VARIABLES = ("role", "ports", "name", "cpus", "embedded", "dut", "generator", "generator_options", "build", "qat")
_PORT_KEYS = (
    "pci",
    "interface",
    "nic",
    "driver",
    "link",
    "mac",
    "gbps",
    "mpps",
    "vf",
    "address",
    "gateway",
    "gateway_mac",
    "vlan",
    "prefixes",
)
Interface = ipaddress.IPv4Interface | ipaddress.IPv6Interface
Network = ipaddress.IPv4Network | ipaddress.IPv6Network


@dataclass(frozen=True)
class Port:
    host: str
    name: str
    link: str
    nic: str
    limits: Card = field(compare=False)  # Discovery may tell more than the inventory did.
    pci: str | None = None
    interface: str | None = None
    mac: str | None = None
    vf: bool = False
    # Only on a TG's ports. Each mapping is by IP version.
    address: dict[int, Interface] = field(default_factory=dict, compare=False)
    gateway: dict[int, Interface] = field(default_factory=dict, compare=False)
    prefixes: dict[int, Network] = field(default_factory=dict, compare=False)
    gateway_mac: str | None = None
    vlan: int | None = None

    def __str__(self) -> str:
        return f"{self.host} port {self.name}"


@dataclass(frozen=True)
class Node:
    name: str
    role: str
    ports: tuple[Port, ...]
    cpus: tuple[int, ...] = ()
    build: str = "unknown"
    qat: tuple[str, ...] = ()  # The PCI addresses of its QuickAssist VFs.
    ring: int | None = None  # Which ring of VFs it is cut down to, in a run that shares the machine.

    @property
    def run_dir(self) -> str:
        return str(RUN_ROOT / re.sub(r"[^\w-]", "_", self.name)) + ("" if self.ring is None else f".{self.ring}")


@dataclass(frozen=True)
class Testbed:
    name: str
    tg: Node
    duts: tuple[Node, ...]
    dut: str = "vpp"
    generator: str = "trex"
    generator_options: dict[str, Any] = field(default_factory=dict)
    embedded: bool = False
    rehearsal: bool = False

    @property
    def nodes(self) -> tuple[Node, ...]:
        return (self.tg, *self.duts)

    @property
    def links(self) -> dict[str, list[Port]]:
        ends = defaultdict(list)
        for node in self.nodes:
            for port in node.ports:
                ends[port.link].append(port)
        return ends

    def peer(self, port: Port) -> Port:
        return next(end for end in self.links[port.link] if end != port)

    def in_namespaces(self) -> Testbed:
        """Return the same nodes and links, made of veth pairs."""

        def virtual(node: Node) -> Node:
            ports = tuple(
                replace(port, pci=None, interface=port.interface or f"port{i}", mac=None, limits=CARDS["veth"])
                for i, port in enumerate(node.ports)
            )
            return replace(node, ports=ports, cpus=node.cpus if self.embedded else ())

        made = replace(self, tg=virtual(self.tg), duts=tuple(map(virtual, self.duts)), embedded=True)
        if self.embedded:
            return made
        return replace(
            made, name=f"{self.name}-rehearsal", rehearsal=True, dut="linux", generator="builtin", generator_options={}
        )


def find_testbeds(groups: Mapping[str, list[str]], variables: Variables) -> dict[str, list[str]]:
    """Return each testbed's hosts, the TG first. A testbed is the group with one TG in which every link ends."""
    found = {host: variables(host, "testbed_") for host in groups["all"]}
    for host, each in found.items():
        if "testbed_ports" in each and "testbed_role" not in each:
            raise BenchError(f"{host} has testbed_ports but no testbed_role; set it to tg or dut")
    roles = {
        h: values.choice(v["testbed_role"], f"testbed_role of {h}", ("tg", "dut"))
        for h, v in found.items()
        if "testbed_role" in v
    }
    testbeds = {}
    for tg in (host for host, role in roles.items() if role == "tg"):
        members = {
            name: [h for h in hosts if h in roles] for name, hosts in groups.items() if name not in ("all", "ungrouped")
        }
        own = {name: hosts for name, hosts in members.items() if [h for h in hosts if roles[h] == "tg"] == [tg]}
        if "testbed_name" in found[tg]:
            own = {name: hosts for name, hosts in own.items() if name == str(found[tg]["testbed_name"])}
        largest = [name for name, hosts in own.items() if len(hosts) == max(map(len, own.values()))]
        if not largest:
            raise BenchError(f"{tg} is in no testbed; put it and its DUTs in a group that has no other TG")
        if len(largest) > 1:
            raise BenchError(
                f"{tg} could belong to {' or '.join(largest)}; set testbed_name, or give a shared machine two names"
            )
        testbeds[largest[0]] = [tg, *(host for host in own[largest[0]] if host != tg)]
    return testbeds


def parse_testbed(name: str, hosts: list[str], variables: Variables) -> Testbed:
    sources = {variables(host, "inventory_file").get("inventory_file") for host in hosts}
    for source in filter(None, sources):
        refuse_octal_numbers(Path(source))
    found = [
        values.mapping(variables(h, "testbed_"), f"the variables of {h}", [f"testbed_{v}" for v in VARIABLES])
        for h in hosts
    ]
    nodes = [_node(host, each) for host, each in zip(hosts, found, strict=True)]
    merged = {key: value for each in reversed(found) for key, value in each.items()}
    embedded = values.flag(merged.get("testbed_embedded", False), "testbed_embedded")
    testbed = Testbed(
        name,
        nodes[0],
        tuple(nodes[1:]),
        merged.get("testbed_dut", "linux" if embedded else "vpp"),
        merged.get("testbed_generator", "builtin" if embedded else "trex"),
        values.mapping(merged.get("testbed_generator_options"), "testbed_generator_options"),
        embedded,
    )
    for link, ends in testbed.links.items():
        if len(ends) == 1:
            loose = [other for other, its in testbed.links.items() if len(its) == 1 and other != link]
            raise BenchError(f"{name}: link '{link}' has only one end, at {ends[0]}{suggestion(link, loose)}")
        if len(ends) > 2:
            raise BenchError(
                f"{name}: link '{link}' has {len(ends)} ends ({', '.join(map(str, ends))}); a cable has two"
            )
    return testbed


def _node(host: str, found: dict[str, Any]) -> Node:
    specs = values.mapping(found.get("testbed_ports"), f"{host}: testbed_ports")
    if not specs:
        raise BenchError(f"{host} has no testbed_ports")
    ports = tuple(_port(host, name, spec) for name, spec in specs.items())
    devices = [port.pci or port.interface for port in ports]
    for device in filter(None, devices):
        if devices.count(device) > 1:
            raise BenchError(f"{host}: two ports are both {device}")
    cpus = values.cpu_list(found.get("testbed_cpus"), f"{host}: testbed_cpus")
    qat = tuple(values.pci_address(each, f"{host}: testbed_qat") for each in values.listed(found.get("testbed_qat")))
    if isinstance(build := found.get("testbed_build", "unknown"), int | float):
        raise BenchError(
            f"{host}: put testbed_build in quotes; YAML read it as {build}, which may not be as you wrote it"
        )
    return Node(
        host,
        str(found["testbed_role"]).strip().lower(),
        ports,
        tuple(cpus),
        str(build),
        qat,
    )


def _port(host: str, name: str, value: object) -> Port:
    what = f"{host} port {name}"
    spec = values.mapping(value, what, _PORT_KEYS)
    if not {"link", "nic"} <= spec.keys():
        raise BenchError(f"{what} needs a link and a nic")
    if {"pci", "interface"} <= spec.keys():
        raise BenchError(f"{what} has both pci and interface; give one")
    readers: dict[str, Callable[[Any, str], Any]] = {
        "pci": values.pci_address,
        "interface": values.interface_name,
        "mac": values.mac_address,
        "gateway_mac": values.mac_address,
        "vf": values.flag,
        "vlan": lambda item, where: values.integer(item, where, low=1, high=4094),
        "address": lambda item, where: _by_version(item, where, ipaddress.ip_interface),
        "gateway": lambda item, where: _by_version(item, where, ipaddress.ip_interface),
        "prefixes": lambda item, where: _by_version(item, where, ipaddress.ip_network),
    }
    optional = {key: read(spec[key], f"{what}: {key}") for key, read in readers.items() if key in spec}
    nic = nic_name(spec["nic"])
    return Port(host, name, str(spec["link"]).strip().lower(), nic, _limits(what, nic, spec), **optional)


def _limits(what: str, nic: str, spec: dict[str, Any]) -> Card:
    limits = card_named(nic)
    if "driver" in spec:
        drivers = [driver for family in FAMILIES for driver in family.kernel_drivers]
        limits = replace(limits, family=family_of(driver=values.choice(spec["driver"], f"driver of {what}", drivers)))
    if values.flag(spec.get("vf", False), f"{what}: vf"):
        limits = replace(limits, family=family_of_vfs(limits.family))
    if limits.family == UNKNOWN and "gbps" not in spec and suggestion(nic, CARDS):
        raise BenchError(f"{what}: {unknown('nic', spec['nic'], CARDS)}. For another model, set the port's gbps")
    if "gbps" in spec:
        gbps = values.number(spec["gbps"], f"{what}: gbps", "gbps", low=0.001, high=3200)
        limits = limits.at_speed(gbps)
    if "mpps" in spec:
        limits = replace(limits, mpps=values.number(spec["mpps"], f"{what}: mpps", "mpps", low=1e-4, high=1e4))
    return limits


def _by_version(value: object, what: str, read: Callable[[str], Any]) -> dict[int, Any]:
    try:
        items = [read(str(item)) for item in values.listed(value)]
    except ValueError as error:
        raise BenchError(f"{what}: {error}") from None
    if len({item.version for item in items}) < len(items):
        raise BenchError(f"{what} takes one value for each IP version")
    return {item.version: item for item in items}
