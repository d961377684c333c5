"""The builtin generator's single frames, and all that arrives meanwhile."""

from __future__ import annotations

import socket
import struct
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress

from .ring import ACCEPT, SOL_PACKET, Tap, sending_socket

AUXDATA, VLAN_VALID = 8, 0x10


def exchange(ports: Sequence[str], port: int, frames: Sequence[bytes], listen_s: float) -> list[tuple[int, bytes]]:
    with ExitStack() as cleanup:
        taps = [Tap(name, 1 << 22, cleanup) for name in ports]
        for tap in taps:
            tap.socket.setsockopt(SOL_PACKET, AUXDATA, 1)
            tap.attach([ACCEPT])
        out = sending_socket(ports[port], cleanup)
        for frame in frames:
            out.send(frame)
        time.sleep(listen_s)
        return [(index, frame) for index, tap in enumerate(taps) for frame in _received(tap.socket)]


def _received(sock: socket.socket) -> Iterator[bytes]:
    """The kernel takes a frame's first tag off, and reports it beside the frame."""
    sock.setblocking(False)
    with suppress(BlockingIOError):
        for _ in range(10000):
            frame, control, _, _ = sock.recvmsg(1 << 16, 64)
            status, tag, tpid = struct.unpack("I12xHH", control[0][2])
            yield frame[:12] + struct.pack("!HH", tpid, tag) + frame[12:] if status & VLAN_VALID else frame
