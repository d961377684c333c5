"""A functional test: the frames to send, and what must become of each."""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scapy.layers.l2 import Ether

from ...module_utils.errors import BenchError
from ...module_utils.generators.frames import Frames
from ...module_utils.generators.traffic import Direction, Span, parse_traffic
from ...module_utils.values import flag, integer, listed, mapping, number
from .packets import Esp, Layer, Packet, build, difference, dissect, octets, read_layers

WAYS = ("forward", "back")
_WAY_KEYS = ("change", "rewritten", "inside", "sent_inside")
_PROBE_KEYS = ("what", "back", "change", "send", "dropped", "arrives", "expect", "holds", "wait_s")


@dataclass(frozen=True)
class Probe:
    what: str
    port: int
    frame: Packet | None
    arrives: int | None  # The port, or None if it must be dropped.
    expected: list[Layer] = field(default_factory=list)
    marker: bytes = b""  # Its payload, if it has one of its own.
    holds: tuple[bytes, ...] = ()
    esp: Esp | None = None
    forwarded: bool = False  # It is one of the test's own frames.
    wait_s: float = 0.0
    copies: int = 1  # The most frames that may come of it.

    def fault(self, captured: list[tuple[int, Packet]]) -> str | None:
        if self.arrives is None:
            # An ICMP error to its sender may quote it.
            through = any(self.marker in bytes(frame) for port, frame in captured if port != self.port)
            return "it came through" if through else None
        here = [frame for port, frame in captured if port == self.arrives]
        if self.esp and any(self.marker in bytes(frame) and not self.esp.open(frame) for frame in here):
            return "it came through without valid ESP"
        opened = filter(None, map(self.esp.open, here)) if self.esp else here
        faults = [self._difference(frame) for frame in opened if self.marker in bytes(frame)]
        if self.marker and len(faults) > self.copies:
            return f"it came {len(faults)} times"
        return None if None in faults else faults[-1] if faults else "nothing came"

    def _difference(self, frame: Packet) -> str | None:
        lacking = (f"it lacks the bytes {part.hex(' ')}" for part in self.holds if part not in bytes(frame))
        return difference(frame, self.expected) or next(lacking, None)


class Probes:
    """`spec` is what the blocks' `functional.j2` say, with the `sides` that face the TG and the `hops` that route."""

    def __init__(self, traffic: dict[str, Any], spec: dict[str, Any]) -> None:
        self._traffic, self._spec = parse_traffic(traffic), spec
        self._esp = Esp(spec["esp"]) if "esp" in spec else None
        self._ways = [mapping(spec.get(way), f"{way}", _WAY_KEYS) for way in WAYS]
        if "tunnel" in spec:
            self._ways[0]["inside"] = spec["tunnel"]
            self._ways[1]["sent_inside"] = [
                {name: {{"src": "dst", "dst": "src"}.get(key, key): value for key, value in fields.items()}}
                for name, fields in read_layers(spec["tunnel"], "tunnel")
            ]

    def make(self) -> list[Probe]:
        directions = self._traffic.directions if flag(self._spec.get("forwards", True), "forwards") else ()
        probes = []
        for port, direction in enumerate(directions):
            # What a block says of headers holds for the first flow.
            plain = not any(self._ways) and not direction.tunnel
            flows = (0, direction.flows // 2, direction.flows - 1) if plain else (0, 0, 0)
            probes += [self._own(port, flow, size) for flow, size in zip(flows, self._sizes(), strict=True)]
        probes += [self._other(mapping(each, "a probe", _PROBE_KEYS)) for each in self._spec["probes"]]
        return [replace(probe, copies=integer(self._spec.get("copies", 1), "copies")) for probe in probes]

    def _sizes(self) -> list[int]:
        return (sorted(set(self._traffic.sizes)) * 3)[:3]

    def _own(self, port: int, flow: int, size: int) -> Probe:
        way, out = self._ways[port], 1 - port
        frame, inner, marker = self._sent(port, flow, size, way.get("change"))
        routed = {"IP.ttl": 64 - self._spec["hops"]}
        inner = _changed(inner, routed | dict(way.get("rewritten") or {}))
        head = self._facing(out, arriving=True) if self._spec["hops"] else _untyped(inner[0])
        if "inside" in way:
            expected = [self._facing(out, arriving=True), *self._wrapped(way["inside"], inner)]
        else:
            expected = [head, *self._tags(out, flow), *inner[1:]]
        what = f"flow {flow:,} of {size} bytes goes {WAYS[port]} as {'/'.join(name for name, _ in expected[:-1])}"
        esp = self._esp if port == 0 else None
        return Probe(what + " in ESP" * bool(esp), port, frame, out, expected, marker, esp=esp, forwarded=True)

    def _other(self, spec: dict[str, Any]) -> Probe:
        what, port = str(spec.get("what", "a probe")), int(flag(spec.get("back", False), "back"))
        arrives = None if flag(spec.get("dropped", False), "dropped") else integer(spec.get("arrives", 1 - port), what)
        frame, marker, expect = None, b"", spec.get("expect", [])
        if "send" in spec:
            (_, given), *rest = read_layers(spec["send"], f"{what}: send")
            frame = build([("Ether", self._facing(port, arriving=False)[1] | given), *rest])
        elif arrives is None or "change" in spec or expect == "unchanged":
            frame, _, marker = self._sent(port, 0, self._sizes()[0], spec.get("change"))
        if arrives is None and not marker:
            raise BenchError(f"{what}: a probe that is dropped takes 'change', not 'send'")
        expected = dissect(frame) if expect == "unchanged" else [("Ether", {}), *read_layers(expect, f"{what}: expect")]
        holds = tuple(map(octets, listed(spec.get("holds"))))
        wait_s = number(spec.get("wait_s", 0), f"{what}: wait_s", "s", high=60)
        return Probe(what, port, frame, arrives, expected, marker, holds, wait_s=wait_s)

    def _sent(self, port: int, flow: int, size: int, change: object) -> tuple[Packet, list[Layer], bytes]:
        """Return a frame as the generator would send it, its layers within any tags or tunnel, and its payload."""
        if port >= len(self._traffic.directions):
            raise BenchError("a probe goes back, and this test's traffic is one-way")
        direction, way = self._traffic.directions[port], self._ways[port]
        whole = _layers_of(direction, flow, size)
        inner = _changed(_layers_of(replace(direction, vlans=(), tunnel=None), flow, size), mapping(change, "change"))
        marker = secrets.token_bytes(len(inner[-1][1]["load"]))
        inner[-1] = ("Raw", {"load": marker})
        if "sent_inside" not in way:
            return _built([_untyped(inner[0]), *whole[1 : 1 + len(whole) - len(inner)], *inner[1:]]), inner, marker
        frame = _built([self._facing(port, arriving=False), *self._wrapped(way["sent_inside"], inner)])
        return self._esp.seal(frame) if self._esp else frame, inner, marker

    def _wrapped(self, outer: object, inner: list[Layer]) -> list[Layer]:
        """A router tunnels the packet, and a switch the whole frame."""
        return [*read_layers(outer, "inside"), *inner[bool(self._spec["hops"]) :]]

    def _facing(self, port: int, *, arriving: bool) -> Layer:
        macs = [self._spec["sides"][port][key] for key in ("peer_mac", "mac")]
        return "Ether", {"src": macs[arriving], "dst": macs[not arriving]}

    def _tags(self, port: int, flow: int) -> list[Layer]:
        tags = self._traffic.directions[port].vlans if port < len(self._traffic.directions) else ()
        return [("Dot1Q", {"vlan": tag.first + flow % tag.count}) for tag in tags]


def _layers_of(direction: Direction, flow: int, size: int) -> list[Layer]:
    frames = Frames(direction, (size,), direction.src_mac or Span(0), direction.dst_mac or Span(0))
    return dissect(Ether(frames.headers(np.array([flow])).tobytes().ljust(frames.lengths[0], b"\0")))


def _built(layers: list[Layer]) -> Packet:
    return Ether(bytes(build(layers)))


def _untyped(ether: Layer) -> Layer:
    return "Ether", {key: ether[1][key] for key in ("src", "dst")}


def _changed(layers: list[Layer], changes: dict[str, Any]) -> list[Layer]:
    """Set fields named as `UDP.dport`. `IP` and its `ttl` stand for IPv6's too."""
    result = [(name, dict(fields)) for name, fields in layers]
    for key, value in changes.items():
        named = key.replace("IP.ttl", "IPv6.hlim").replace("IP.", "IPv6.") if result[1][0] == "IPv6" else key
        name, _, field_name = named.partition(".")
        fields = dict(result).get(name, {})
        if field_name not in fields:
            raise BenchError(f"this test's frames have no field {key}")
        fields[field_name] = value
    return result
