"""The description of test traffic that every generator reads."""

from __future__ import annotations

import ipaddress
import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

from ..errors import BenchError
from ..values import choice, flag, frame_size, integer, listed, mac_address, mapping
from .transactions import Transactions, parse_transactions

# 28 x 64, 16 x 570 and 4 x 1518, reduced and interleaved.
IMIX = (64, 570, 64, 64, 570, 64, 1518, 64, 570, 64, 570, 64)
FCS_BYTES = 4
VLAN_BYTES = 4
MIN_PAYLOAD_BYTES = 8
UDP, ESP = 17, 50
TUNNEL_BYTES = 50
TUNNELS = ("geneve", "vxlan")
VXLAN_SOURCE_PORTS = 251  # A prime, so that each VNI meets them all.
MAX_FLOWS = 1 << 25


@dataclass(frozen=True)
class Span:
    first: int
    count: int = 1


@dataclass(frozen=True)
class Tunnel:
    """Tunnels that the generator itself ends.

    GENEVE's VNI and inner destination MAC step every 256 frames. VXLAN's VNI and source port step with every frame.
    """

    kind: str
    src_ip: int
    dst_ip: int
    vni: Span
    inner_mac: int


@dataclass(frozen=True)
class Direction:
    """Frames from one port to the other.

    Addresses and tags step with every frame. Each end's UDP port steps when that end's address wraps.
    """

    version: int
    src_ip: Span
    dst_ip: Span
    src_mac: Span | None = None
    dst_mac: Span | None = None
    protocol: int = 61
    src_port: Span = Span(1024)
    dst_port: Span = Span(1024)
    vlans: tuple[Span, ...] = ()
    tunnel: Tunnel | None = None
    random: bool = False  # IP addresses are drawn, the same way each time, and do not step.
    opens_sessions: bool = False  # The other direction passes only for flows that this one has sent.
    encrypted: bool = False  # It arrives as ESP, so a frame's payload cannot be read.
    address: str | None = None  # The port's own, for ARP and neighbour discovery.
    gateway: str | None = None

    @property
    def flows(self) -> int:
        macs = (span.count for span in (self.src_mac, self.dst_mac, *self.vlans) if span)
        return math.lcm(self.src_ip.count * self.src_port.count, self.dst_ip.count * self.dst_port.count, *macs)

    @property
    def added_bytes(self) -> int:
        """Tags and a tunnel add to the frame size."""
        return VLAN_BYTES * len(self.vlans) + (TUNNEL_BYTES if self.tunnel else 0)

    @property
    def header_bytes(self) -> int:
        return 14 + (20 if self.version == 4 else 40) + (8 if self.protocol == UDP else 0)


@dataclass(frozen=True)
class Traffic:
    frame: str
    directions: tuple[Direction, ...]
    profile: str | None = None  # A TRex stream profile, in place of directions.
    transactions: Transactions | None = None  # If so, the first direction is the clients'.

    @property
    def sizes(self) -> tuple[int, ...]:
        return frame_sizes(self.frame)

    @property
    def flows(self) -> int:
        return max((direction.flows for direction in self.directions), default=1)


def frame_sizes(frame: str) -> tuple[int, ...]:
    return IMIX if frame == "imix" else (int(frame),)


def parse_traffic(value: object) -> Traffic:
    spec = mapping(value, "traffic", ("frame", "directions", "profile", "transactions"))
    frame = frame_size(spec.get("frame", 64), "traffic.frame")
    items = listed(spec.get("directions"))
    if "profile" in spec and not items:
        return Traffic(frame, (), str(spec["profile"]))
    if "profile" in spec or len(items) not in (1, 2):
        raise BenchError("traffic takes either one or two directions, or a profile")
    traffic = Traffic(frame, tuple(parse_direction(item, f"traffic.directions[{i}]") for i, item in enumerate(items)))
    if "transactions" in spec:
        shape, forward = parse_transactions(spec["transactions"], "traffic.transactions"), traffic.directions[0]
        if forward.version != 4 or forward.added_bytes:
            raise BenchError("transactions run over untagged IPv4 only")
        shape.check(frame, forward.src_ip.count)
        return Traffic(frame, traffic.directions, transactions=shape)
    needed = max(direction.header_bytes for direction in traffic.directions) + MIN_PAYLOAD_BYTES + FCS_BYTES
    if min(traffic.sizes) < needed:
        raise BenchError(
            f"a frame of {min(traffic.sizes)} bytes cannot hold this traffic's headers, which need {needed}"
        )
    if traffic.flows > MAX_FLOWS:
        raise BenchError(f"the traffic has {traffic.flows:,} flows in a direction; the limit is {MAX_FLOWS:,}")
    return traffic


def parse_direction(value: object, what: str) -> Direction:
    own = [field.name for field in fields(Direction) if field.name not in ("version", "tunnel")]
    spec = mapping(value, what, [*own, *TUNNELS])
    versions = set()

    def ip(text: object, name: str) -> int:
        try:
            address = ipaddress.ip_address(str(text).strip())
        except ValueError:
            raise BenchError(f"{name} must be an IP address, not '{text}'") from None
        versions.add(address.version)
        return int(address)

    def mac(text: object, name: str) -> int:
        return int(mac_address(text, name).replace(":", ""), 16)

    def port(text: object, name: str) -> int:
        return integer(text, name, high=65535)

    def tag(text: object, name: str) -> int:
        return integer(text, name, low=1, high=4094)

    readers = {"ip": ip, "mac": mac, "port": port}
    values: dict[str, Any] = {}
    for key, item in spec.items():
        name = f"{what}.{key}"
        if key.startswith(("src_", "dst_")):
            values[key] = _span(item, name, readers[key[4:]])
        elif key == "vlans":
            values[key] = tuple(_span(each, name, tag) for each in listed(item))
        elif key in ("random", "opens_sessions", "encrypted"):
            values[key] = flag(item, name)
        elif key in TUNNELS:
            given = dict.fromkeys(keys := [field.name for field in fields(Tunnel)[1:]]) | mapping(item, name, keys)
            ends = (ip(given[end], f"{name}.{end}") for end in ("src_ip", "dst_ip"))
            vni = _span(given["vni"], f"{name}.vni", port)
            inner_mac = mac(str(given["inner_mac"]), f"{name}.inner_mac")
            values["tunnel"] = Tunnel(key, next(ends), next(ends), vni, inner_mac)
        elif key == "protocol":
            values[key] = (
                integer(item, name, high=255) if str(item).isdigit() else {"udp": UDP}[choice(item, name, ["udp"])]
            )
        else:
            ip(item, name)
            values[key] = str(item).strip()
    if not {"src_ip", "dst_ip"} <= values.keys() or len(versions) > 1:
        raise BenchError(f"{what} needs src_ip and dst_ip, with every address in one IP version")
    if len(values.get("vlans", ())) > 2:
        raise BenchError(f"{what}.vlans takes at most two tags")
    if "tunnel" in values and (versions != {4} or set(TUNNELS) <= spec.keys()):
        raise BenchError(f"{what} takes one tunnel, and for IPv4 only")
    if "gateway" in values and "address" not in values:
        raise BenchError(f"{what} needs an address of its own to resolve its gateway")
    if {"src_port", "dst_port"} & values.keys() and values.setdefault("protocol", UDP) != UDP:
        raise BenchError(f"{what} has ports, so its protocol must be udp")
    return Direction(version=versions.pop(), **values)


def _span(value: object, what: str, read: Callable[[object, str], int]) -> Span:
    """Read one value, or `first-last`."""
    if not isinstance(value, str) or value.count("-") != 1:
        return Span(read(value, what))
    first, last = (read(end, what) for end in value.split("-"))
    # Generators step the low 32 bits only.
    if last < first or first >> 32 != last >> 32:
        raise BenchError(f"{what} must ascend and differ in the last 32 bits only, not '{value}'")
    return Span(first, last - first + 1)
