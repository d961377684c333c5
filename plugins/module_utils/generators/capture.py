"""Keeping all that arrives on kernel interfaces, and the builtin generator's single frames."""

from __future__ import annotations

import socket
import struct
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from .ring import ACCEPT, REJECT, SOL_PACKET, Tap, sending_socket

AUXDATA, VLAN_VALID = 8, 0x10
SO_RCVBUFFORCE = 33
BUFFER_BYTES = 1 << 24


class Recorder:
    """The frames that have arrived, each with the index of its port."""

    def __init__(self, taps: Sequence[Tap]) -> None:
        self._taps = taps
        self.frames: list[tuple[int, bytes]] = []
        self.complete = True  # Known once the recording has ended.

    def collect(self) -> list[tuple[int, bytes]]:
        """Take and return what has arrived since the last call. Call it often: an ordinary user's buffer is small."""
        new = [(port, frame) for port, tap in enumerate(self._taps) for frame in _received(tap.socket)]
        self.frames += new
        return new


@contextmanager
def recording(taps: Sequence[Tap]) -> Iterator[Recorder]:
    """Borrow a tap on each port. Afterwards it counts nothing until it is told what to expect."""
    for tap in taps:
        tap.restart([REJECT])
        tap.socket.setsockopt(SOL_PACKET, AUXDATA, 1)
        list(_received(tap.socket))
        tap.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER_BYTES)
        with suppress(PermissionError):  # Only the host's own root may go past net.core.rmem_max.
            tap.socket.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, BUFFER_BYTES)
        tap.attach([ACCEPT])
    recorder = Recorder(taps)
    try:
        yield recorder
    finally:
        for tap in taps:
            tap.attach([REJECT])
            tap.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 0)
        recorder.collect()
        recorder.complete = sum(tap.count() for tap in taps) <= len(recorder.frames)


def exchange(ports: Sequence[str], port: int, frames: Sequence[bytes], listen_s: float) -> list[tuple[int, bytes]]:
    with ExitStack() as cleanup:
        out = sending_socket(ports[port], cleanup)
        with recording([Tap(name, 0, cleanup) for name in ports]) as recorder:
            for frame in frames:
                out.send(frame)
            time.sleep(listen_s)
        return recorder.frames


def _received(sock: socket.socket) -> Iterator[bytes]:
    """The kernel takes a frame's first tag off, and reports it beside the frame."""
    sock.setblocking(False)
    with suppress(BlockingIOError):
        for _ in range(10000):
            frame, control, _, _ = sock.recvmsg(1 << 16, 64)
            status, tag, tpid = struct.unpack("I12xHH", control[0][2])
            yield frame[:12] + struct.pack("!HH", tpid, tag) + frame[12:] if status & VLAN_VALID else frame
