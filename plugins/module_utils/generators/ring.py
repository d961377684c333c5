"""Sending and counting frames with AF_PACKET, without a Python call for each frame."""

from __future__ import annotations

import ctypes
import errno
import mmap
import os
import socket
import struct
from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from .frames import Frames
from .traffic import ESP, UDP

# From linux/if_packet.h and linux/filter.h.
SOL_PACKET, SO_ATTACH_FILTER, ETH_P_ALL = 263, 26, 3
ADD_MEMBERSHIP, STATISTICS, VERSION, TX_RING, VNET_HDR, QDISC_BYPASS, IGNORE_OUTGOING = 1, 6, 10, 13, 15, 20, 23
TPACKET_V2, MR_PROMISC, SEND_REQUEST = 1, 1, 1
SLOT_HEADER_BYTES, VNET_HEADER_BYTES = 32, 10
DATA = SLOT_HEADER_BYTES + VNET_HEADER_BYTES
CHUNKS = 4

Instruction = tuple[int, int, int, int]
REJECT: Instruction = (0x06, 0, 0, 0)
ACCEPT: Instruction = (0x06, 0, 0, 0xFFFF)


def sending_socket(interface: str, cleanup: ExitStack) -> socket.socket:
    sock = cleanup.enter_context(socket.socket(socket.AF_PACKET, socket.SOCK_RAW | socket.SOCK_NONBLOCK))
    # A NIC's qdisc would drop frames unseen. A virtual port has none, and its tc filters must run.
    sock.setsockopt(SOL_PACKET, QDISC_BYPASS, os.path.exists(f"/sys/class/net/{interface}/device"))
    sock.bind((interface, 0))
    return sock


class Sender:
    """A transmit ring that is filled a chunk at a time and released a few frames at a time."""

    def __init__(self, interface: str, frames: Frames, cleanup: ExitStack) -> None:
        self._frames = frames
        slot_bytes = 1 << (DATA + max(frames.lengths) - 1).bit_length()
        self._chunk = 1024 if slot_bytes <= 2048 else 256
        self._slots = slots = CHUNKS * self._chunk
        self._socket = sock = sending_socket(interface, cleanup)
        sock.setsockopt(SOL_PACKET, VERSION, TPACKET_V2)
        # The virtio header makes the kernel copy a frame, so refilling a slot cannot alter one in flight.
        sock.setsockopt(SOL_PACKET, VNET_HDR, 1)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 22)
        block = 1 << 16
        sock.setsockopt(SOL_PACKET, TX_RING, struct.pack("4I", block, slots * slot_bytes // block, slot_bytes, slots))
        memory = mmap.mmap(sock.fileno(), slots * slot_bytes)
        self._rows = np.frombuffer(memory, np.uint8).reshape(slots, slot_bytes)
        self._status = self._rows.view(np.uint32)[:, 0]
        self._lengths = np.array(frames.lengths)
        self._next = self._filled = 0  # Frame numbers; a frame's slot is its number modulo the ring.

    def sign(self, signature: bytes) -> None:
        """End every frame with these bytes, whichever of the sizes it has."""
        for length in set(self._frames.lengths):
            self._rows[:, DATA + length - len(signature) : DATA + length] = np.frombuffer(signature, np.uint8)

    def send(self, count: int) -> int:
        """Hand up to `count` frames to the kernel, and return how many."""
        if self._next == self._filled:
            self._fill()
        slot = self._next % self._slots
        count = min(count, self._filled - self._next, self._slots - slot)
        self._status[slot : slot + count] = SEND_REQUEST
        self._next += count
        try:
            self._socket.send(b"")
        except OSError as error:
            # The port's queue is full. The kernel resumes at the same slot on the next call.
            if error.errno not in (errno.EAGAIN, errno.ENOBUFS):
                raise
        return count

    @property
    def pending(self) -> int:
        return int(np.count_nonzero(self._status == SEND_REQUEST))

    def withdraw(self) -> int:
        """Take back the frames that the kernel has not sent, and return how many."""
        count = self.pending
        self._status[self._status == SEND_REQUEST] = 0
        self._next -= count
        return count

    def _fill(self) -> None:
        slot = self._filled % self._slots
        rows = self._rows[slot : slot + self._chunk]
        if self._status[slot : slot + self._chunk].any():
            return
        numbers = np.arange(self._filled, self._filled + self._chunk)
        if self._filled < self._slots or len(self._lengths) > 1:
            lengths = self._lengths[numbers % len(self._lengths)]
            rows.view(np.uint32)[:, 1] = VNET_HEADER_BYTES + lengths
            rows.view(np.uint16)[:, SLOT_HEADER_BYTES // 2 + 1] = lengths
        rows[:, DATA : DATA + self._frames.header_bytes] = self._frames.headers(numbers)
        self._filled += self._chunk


class Tap:
    """A socket that sees the incoming frames that its filter accepts. The kernel counts them."""

    def __init__(self, interface: str, buffer_bytes: int, cleanup: ExitStack) -> None:
        self.socket = sock = cleanup.enter_context(socket.socket(socket.AF_PACKET, socket.SOCK_RAW))
        self.attach([REJECT])
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, buffer_bytes)
        sock.setsockopt(SOL_PACKET, IGNORE_OUTGOING, 1)
        membership = struct.pack("iHH8s", socket.if_nametoindex(interface), MR_PROMISC, 0, b"")
        sock.setsockopt(SOL_PACKET, ADD_MEMBERSHIP, membership)
        sock.bind((interface, ETH_P_ALL))
        self._seen = 0

    def attach(self, program: Sequence[Instruction]) -> None:
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
        self.socket.setsockopt(
            socket.SOL_SOCKET, SO_ATTACH_FILTER, struct.pack("HP", len(program), ctypes.addressof(code))
        )

    def expect(self, signature: bytes) -> None:
        """Count from zero the frames that end with these four bytes."""
        length, minus_four, to_index, load = (0x80, 0, 0, 0), (0x14, 0, 0, 4), (0x07, 0, 0, 0), (0x40, 0, 0, 0)
        self._expect([length, minus_four, to_index, load, (0x15, 0, 1, int.from_bytes(signature, "big"))])

    def expect_esp(self) -> None:
        """Count from zero the IPv4 frames that carry ESP, bare or in UDP."""
        ethertype, protocol, udp_port = (0x28, 0, 0, 12), (0x30, 0, 0, 23), (0x28, 0, 0, 36)
        self._expect(
            [
                ethertype,
                (0x15, 0, 6, 0x0800),
                protocol,
                (0x15, 3, 0, ESP),
                (0x15, 0, 3, UDP),
                udp_port,
                (0x15, 0, 1, 4500),
            ]
        )

    def _expect(self, tests: Sequence[Instruction]) -> None:
        self.restart([*tests, ACCEPT, REJECT])

    def restart(self, program: Sequence[Instruction]) -> None:
        """Count from zero what this filter accepts."""
        self.attach(program)
        self.count()
        self._seen = 0

    def count(self) -> int:
        """Include the frames that found the socket's buffer full, which is nearly all of them."""
        self._seen += struct.unpack("II", self.socket.getsockopt(SOL_PACKET, STATISTICS, 8))[0]
        return self._seen
