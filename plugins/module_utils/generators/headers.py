"""Reading a captured frame's headers, through its tags and tunnels."""

from __future__ import annotations

import ipaddress
import struct
from dataclasses import dataclass

from .traffic import ESP, UDP

IPV4, IPV6, ETHERNET = 0x0800, 0x86DD, 0x6558
TAGS = (0x8100, 0x88A8)
TCP, ROUTING_HEADER, GRE = 6, 43, 47
IP_IN_IP = {4: IPV4, 41: IPV6}
VXLAN_PORT, GENEVE_PORT, ESP_PORT = 4789, 6081, 4500
MAX_TUNNELS = 3


@dataclass(frozen=True)
class Flow:
    """The innermost IP header of a frame, and its ports if it has any."""

    version: int
    protocol: int
    src_ip: int
    dst_ip: int
    src_port: int | None = None
    dst_port: int | None = None

    @property
    def is_esp(self) -> bool:
        return self.protocol == ESP or (self.protocol == UDP and self.dst_port == ESP_PORT)

    def address(self, value: int) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
        return ipaddress.IPv4Address(value) if self.version == 4 else ipaddress.IPv6Address(value)

    def __str__(self) -> str:
        ends = ((self.src_ip, self.src_port), (self.dst_ip, self.dst_port))
        return " to ".join(f"{self.address(ip)}{'' if port is None else f' port {port}'}" for ip, port in ends)


@dataclass(frozen=True)
class Headers:
    dst_mac: int
    src_mac: int
    vlans: tuple[int, ...]
    flow: Flow | None  # None if it carries no IP.


def read_headers(frame: bytes) -> Headers:
    vlans, ethertype, payload = _ethernet(frame)
    return Headers(_number(frame[:6]), _number(frame[6:12]), vlans, _flow(ethertype, payload, MAX_TUNNELS))


def mac_text(mac: int) -> str:
    return mac.to_bytes(6, "big").hex(":")


def _number(field: bytes) -> int:
    return int.from_bytes(field, "big")


def _ethernet(frame: bytes) -> tuple[tuple[int, ...], int, bytes]:
    """Return the VLANs, the ethertype and what follows it."""
    vlans, at = [], 12
    while _number(frame[at : at + 2]) in TAGS:
        vlans.append(_number(frame[at + 2 : at + 4]) & 0xFFF)
        at += 4
    return tuple(vlans), _number(frame[at : at + 2]), frame[at + 2 :]


def _flow(ethertype: int, packet: bytes, tunnels_left: int) -> Flow | None:
    if ethertype == ETHERNET:
        _, ethertype, packet = _ethernet(packet)
    if ethertype == IPV4 and len(packet) >= 20:
        version, protocol, source, destination = 4, packet[9], packet[12:16], packet[16:20]
        payload = packet[4 * (packet[0] & 0xF) :]
    elif ethertype == IPV6 and len(packet) >= 40:
        version, protocol, source, destination = 6, packet[6], packet[8:24], packet[24:40]
        payload = packet[40:]
        if protocol == ROUTING_HEADER and len(payload) >= 8:  # Such as SRv6's segments.
            protocol, payload = payload[0], payload[8 + 8 * payload[1] :]
    else:
        return None
    ports = struct.unpack_from("!HH", payload) if protocol in (TCP, UDP) and len(payload) >= 4 else (None, None)
    outer = Flow(version, protocol, _number(source), _number(destination), *ports)
    inner = _flow(*_tunnelled(outer, payload), tunnels_left - 1) if tunnels_left else None
    return inner or outer


def _tunnelled(outer: Flow, payload: bytes) -> tuple[int, bytes]:
    """Return the ethertype and the bytes of what a tunnel carries. What is no tunnel carries nothing."""
    if outer.protocol in IP_IN_IP:
        return IP_IN_IP[outer.protocol], payload
    if outer.protocol == GRE and payload:
        optional_words = bin(payload[0] & 0xB0).count("1")  # A checksum, a key and a sequence number.
        return _number(payload[2:4]), payload[4 + 4 * optional_words :]
    if outer.protocol == UDP and outer.dst_port == VXLAN_PORT:
        return ETHERNET, payload[16:]
    if outer.protocol == UDP and outer.dst_port == GENEVE_PORT and len(payload) >= 16:
        option_words = payload[8] & 0x3F
        return _number(payload[10:12]), payload[16 + 4 * option_words :]
    return 0, b""
