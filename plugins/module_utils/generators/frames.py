"""A direction's frames as bytes, and where the fields that vary lie in them."""

from __future__ import annotations

import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .traffic import FCS_BYTES, TUNNEL_BYTES, UDP, VXLAN_SOURCE_PORTS, Direction, Span

FRAMES_A_TUNNEL, FIRST_TUNNEL_PORT = 256, 1024
_PORT_AND_FLAGS = {"geneve": (6081, 0x6558), "vxlan": (4789, 0x08000000)}


@dataclass(frozen=True)
class Field:
    """A value that takes `first + (frame number // every) % count`, or is drawn from that range."""

    name: str
    offset: int
    width: int
    first: int
    count: int
    every: int = 1
    random: bool = False

    def values(self, numbers: NDArray[np.int64]) -> NDArray[np.int64]:
        if self.random:  # SplitMix64, which needs no state, so that any frame can be made again.
            mixed = (numbers.astype(np.uint64) + np.uint64(self.offset << 40)) * np.uint64(0x9E3779B97F4A7C15)
            for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
                mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
            numbers = (mixed >> np.uint64(16)).astype(np.int64)
        return self.first + numbers // self.every % self.count


def ethernet_header(dst_mac: int, src_mac: int, vlans: tuple[Span, ...], ethertype: int) -> bytes:
    tpids = (0x88A8, 0x8100)[2 - len(vlans) :]
    tags = b"".join(struct.pack("!HH", tpid, tag.first) for tpid, tag in zip(tpids, vlans))
    return dst_mac.to_bytes(6, "big") + src_mac.to_bytes(6, "big") + tags + struct.pack("!H", ethertype)


def checksums(words: NDArray[np.uint8], extra: NDArray[np.uint32] | int = 0) -> NDArray[np.uint8]:
    """Return the Internet checksum of each row, as two bytes."""
    total = np.asarray(extra, np.uint32) + sum(column.astype(np.uint32) for column in words.view(">u2").T)
    for _ in range(2):
        total = (total & 0xFFFF) + (total >> 16)
    # All ones means the same as zero, which UDP reserves for "no checksum".
    return np.where(total == 0xFFFF, total, ~total).astype(">u2").view(np.uint8).reshape(-1, 2)


class Frames:
    """Checksums cover a payload of zeros, or anything that sums to the same."""

    def __init__(self, direction: Direction, sizes: tuple[int, ...], src_mac: Span, dst_mac: Span) -> None:
        self.direction, self._src_mac, self._dst_mac = direction, src_mac, dst_mac
        self.l3_offset = 14 + direction.added_bytes
        self.l4_offset = self.l3_offset + (20 if direction.version == 4 else 40)
        self.header_bytes = direction.header_bytes + direction.added_bytes
        self.lengths = tuple(size + direction.added_bytes - FCS_BYTES for size in sizes)
        self._templates = np.array([list(self._header(length)) for length in self.lengths], np.uint8)
        self.fields = self._fields()

    def headers(self, numbers: NDArray[np.int64]) -> NDArray[np.uint8]:
        """Return the headers of the frames with these numbers, one in each row."""
        rows = self._templates.take(numbers % len(self.lengths), axis=0)
        for field in self.fields:
            values = field.values(numbers).astype(f">u{field.width}")
            rows[:, field.offset : field.offset + field.width].view(values.dtype)[:, 0] = values
        return self._with_checksums(rows)

    def _with_checksums(self, rows: NDArray[np.uint8]) -> NDArray[np.uint8]:
        l3, l4 = self.l3_offset, self.l4_offset
        if self.direction.version == 4:
            rows[:, l3 + 10 : l3 + 12] = checksums(rows[:, l3:l4])
        elif self.direction.protocol == UDP:
            length = rows[:, l3 + 4 : l3 + 6].view(">u2")[:, 0].astype(np.uint32)
            rows[:, l4 + 6 : l4 + 8] = checksums(rows[:, l3 + 8 :], length + UDP)
        return rows

    def first_frame(self, length: int | None = None) -> bytes:
        """Return the first flow's frame, in the first of the sizes or in another."""
        length = length or self.lengths[0]
        rows = self._templates[[self.lengths.index(length)]]
        return self._with_checksums(rows).tobytes().ljust(length, b"\0")

    def _header(self, length: int) -> bytes:
        flow, l4_bytes = self.direction, length - self.l4_offset
        if flow.version == 4:
            ethertype, size = 0x0800, 4
            ip = struct.pack("!BBHHHBBH", 0x45, 0, 20 + l4_bytes, 1, 0, 64, flow.protocol, 0)
        else:
            ethertype, size = 0x86DD, 16
            ip = struct.pack("!IHBB", 6 << 28, l4_bytes, flow.protocol, 64)
        ip += flow.src_ip.first.to_bytes(size, "big") + flow.dst_ip.first.to_bytes(size, "big")
        udp = struct.pack("!4H", flow.src_port.first, flow.dst_port.first, l4_bytes, 0) if flow.protocol == UDP else b""
        outer = ethernet_header(self._dst_mac.first, self._src_mac.first, flow.vlans, ethertype)
        return outer + self._tunnel_header(length - len(outer)) + ip + udp

    def _tunnel_header(self, size: int) -> bytes:
        tunnel = self.direction.tunnel
        if not tunnel:
            return b""
        ip = struct.pack("!BBHHHBBHII", 0x45, 0, size, 1, 0, 64, UDP, 0, tunnel.src_ip, tunnel.dst_ip)
        ip = ip[:10] + checksums(np.frombuffer(ip, np.uint8)[None]).tobytes() + ip[12:]
        port, flags = _PORT_AND_FLAGS[tunnel.kind]
        rest = struct.pack("!4HII", FIRST_TUNNEL_PORT, port, size - 20, 0, flags, tunnel.vni.first << 8)
        return ip + rest + ethernet_header(tunnel.inner_mac, self._src_mac.first, (), 0x0800)

    def _fields(self) -> list[Field]:
        flow, l4 = self.direction, self.l4_offset
        places = [
            ("dst_mac", self._dst_mac, 2, 4, 1),
            ("src_mac", self._src_mac, 8, 4, 1),
            ("src_ip", flow.src_ip, l4 - (8 if flow.version == 4 else 20), 4, 1),
            ("dst_ip", flow.dst_ip, l4 - 4, 4, 1),
            ("src_port", flow.src_port, l4, 2, flow.src_ip.count),
            ("dst_port", flow.dst_port, l4 + 2, 2, flow.dst_ip.count),
            *((f"vlan{index}", tags, 14 + 4 * index, 2, 1) for index, tags in enumerate(flow.vlans)),
        ]
        tunnel, udp = flow.tunnel, self.l3_offset - TUNNEL_BYTES + 20
        if tunnel and tunnel.kind == "vxlan":
            places += [
                ("tunnel_port", Span(FIRST_TUNNEL_PORT, VXLAN_SOURCE_PORTS), udp, 2, 1),
                ("vni", tunnel.vni, udp + 13, 2, 1),
            ]
        elif tunnel:
            count = tunnel.vni.count
            places += [
                ("tunnel_port", Span(FIRST_TUNNEL_PORT, count), udp, 2, FRAMES_A_TUNNEL),
                ("vni", tunnel.vni, udp + 13, 2, FRAMES_A_TUNNEL),
                ("inner_mac", Span(tunnel.inner_mac, count), udp + 20, 2, FRAMES_A_TUNNEL),
            ]
        return [
            Field(name, offset, width, span.first % 256**width, span.count, every, flow.random and name[-3:] == "_ip")
            for name, span, offset, width, every in places
            if span.count > 1
        ]
