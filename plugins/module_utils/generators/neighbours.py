"""ARP and IPv6 neighbour discovery for a port that faces a router."""

from __future__ import annotations

import ipaddress
import socket
import struct
import threading
from contextlib import ExitStack, suppress

import numpy as np

from ..errors import BenchError
from .frames import checksums, ethernet_header
from .ring import ACCEPT, REJECT, Tap
from .traffic import Direction

ARP, IPV6, ICMPV6, SOLICIT, ADVERTISE = 0x0806, 0x86DD, 58, 135, 136
BROADCAST = (1 << 48) - 1
# The kernel removes one VLAN tag before a socket sees the frame.
_ARP_OR_ICMPV6 = [
    (0x28, 0, 0, 12),
    (0x15, 3, 0, ARP),
    (0x15, 0, 3, IPV6),
    (0x30, 0, 0, 20),
    (0x15, 0, 1, ICMPV6),
    ACCEPT,
    REJECT,
]


class Neighbour:
    """Finds the gateway's MAC address, and answers for the port's own address until it is closed."""

    def __init__(self, interface: str, mac: int, direction: Direction, cleanup: ExitStack) -> None:
        if len(direction.vlans) > 1:
            raise BenchError(f"{interface}: ARP and neighbour discovery work under one VLAN tag at most; set dst_mac")
        self._interface, self._mac, self._direction = interface, mac, direction
        self._address = ipaddress.ip_address(direction.address or "").packed
        self._gateway = ipaddress.ip_address(direction.gateway).packed if direction.gateway else b""
        self._gateway_mac = 0
        self._resolved, self._closed = threading.Event(), threading.Event()
        tap = Tap(interface, 1 << 16, cleanup)
        tap.attach(_ARP_OR_ICMPV6)
        self._socket = tap.socket
        self._socket.settimeout(0.05)
        listener = threading.Thread(target=self._listen, daemon=True)
        listener.start()
        cleanup.callback(listener.join)
        cleanup.callback(self._closed.set)

    def resolve(self) -> int:
        for _ in range(20):
            if self._direction.version == 4:
                self._send_arp(1, BROADCAST, bytes(6), self._gateway)
            else:
                group = socket.inet_pton(socket.AF_INET6, "ff02::1:ff00:0")[:13] + self._gateway[13:]
                group_mac = int.from_bytes(b"\x33\x33" + group[12:], "big")
                self._send_icmp(group_mac, group, struct.pack("!B7x16sBB", SOLICIT, self._gateway, 1, 1))
            if self._resolved.wait(0.25):
                return self._gateway_mac
        raise BenchError(
            f"{self._interface}: gateway {self._direction.gateway} did not answer {self._direction.address} in 5 s;"
            " check the cable, the VLAN and the gateway's address"
        )

    def _listen(self) -> None:
        while not self._closed.is_set():
            with suppress(OSError):
                self._handle(self._socket.recv(256))

    def _handle(self, frame: bytes) -> None:
        peer_mac, body = int.from_bytes(frame[6:12], "big"), frame[14:]
        if frame[12:14] == struct.pack("!H", ARP):
            if body[14:18] == self._gateway:
                self._learn(body[8:14])
            if body[6:8] == b"\0\1" and body[24:28] == self._address:
                self._send_arp(2, peer_mac, body[8:14], body[14:18])
        elif body[40:41] == bytes([ADVERTISE]) and body[48:64] == self._gateway:
            self._learn(body[66:72] if body[64:66] == b"\2\1" else frame[6:12])
        elif body[40:41] == bytes([SOLICIT]) and body[48:64] == self._address and any(body[8:24]):
            solicited_override = 0x60
            message = struct.pack("!B3xB3x16sBB", ADVERTISE, solicited_override, self._address, 2, 1)
            self._send_icmp(peer_mac, body[8:24], message)

    def _learn(self, mac: bytes) -> None:
        self._gateway_mac = int.from_bytes(mac, "big")
        self._resolved.set()

    def _send_arp(self, operation: int, to_mac: int, target_mac: bytes, target: bytes) -> None:
        own = self._mac.to_bytes(6, "big") + self._address
        self._send(to_mac, ARP, struct.pack("!HHBBH", 1, 0x0800, 6, 4, operation) + own + target_mac + target)

    def _send_icmp(self, to_mac: int, to_address: bytes, message: bytes) -> None:
        """Send a message that ends with an option's type and length, adding our MAC address as its value."""
        message += self._mac.to_bytes(6, "big")
        addresses = self._address + to_address
        checksum = checksums(np.frombuffer(addresses + message, np.uint8)[None], len(message) + ICMPV6).tobytes()
        header = struct.pack("!IHBB", 6 << 28, len(message), ICMPV6, 255)
        self._send(to_mac, IPV6, header + addresses + message[:2] + checksum + message[4:])

    def _send(self, to_mac: int, ethertype: int, body: bytes) -> None:
        self._socket.send(
            (ethernet_header(to_mac, self._mac, self._direction.vlans, ethertype) + body).ljust(60, b"\0")
        )
