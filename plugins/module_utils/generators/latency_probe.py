"""The builtin generator's latency stream in one direction."""

from __future__ import annotations

import socket
import struct
import time
from collections import Counter
from contextlib import ExitStack, suppress

from ..search.histogram import Histogram
from .frames import Frames
from .ring import Tap, sending_socket
from .traffic import UDP

SO_TIMESTAMPNS = 35
TICK_NS = 16  # A 32-bit stamp then wraps after 68 s.


class LatencyProbe:
    """A frame ends with the time at which it left, then a signature. The kernel stamps its arrival."""

    def __init__(self, out_port: str, in_port: str, frames: Frames, cleanup: ExitStack) -> None:
        self._out = sending_socket(out_port, cleanup)
        self._tap = Tap(in_port, 1 << 22, cleanup)
        self._tap.socket.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        self._tap.socket.setblocking(False)
        self._frame = bytearray(frames.first_frame())
        needs_checksum = frames.direction.version == 6 and frames.direction.protocol == UDP
        self._checksum_at = frames.l4_offset + 6 if needs_checksum else 0
        self._checksum = int.from_bytes(self._frame[self._checksum_at : self._checksum_at + 2], "big")
        self._samples: Counter[float] = Counter()
        self._sent = 0

    def start(self, signature: bytes) -> None:
        self._tap.expect(signature)
        self._frame[-4:] = signature
        self.collect()
        self._samples.clear()
        self._sent = 0

    def send(self) -> None:
        stamp = time.time_ns() // TICK_NS & 0xFFFFFFFF
        struct.pack_into("!I", self._frame, len(self._frame) - 8, stamp)
        if self._checksum_at:
            # Ones' complement sums are remainders modulo 0xFFFF; an odd offset swaps the bytes.
            change = stamp << 8 * (len(self._frame) % 2)
            struct.pack_into("!H", self._frame, self._checksum_at, (self._checksum - change) % 0xFFFF or 0xFFFF)
        with suppress(OSError):  # A full queue costs a sample, not the trial.
            self._out.send(self._frame)
            self._sent += 1

    def collect(self) -> None:
        with suppress(BlockingIOError):
            while True:
                frame, control, _, _ = self._tap.socket.recvmsg(10000, 32)
                seconds, nanoseconds = struct.unpack("qq", control[0][2])
                ticks = (seconds * 10**9 + nanoseconds) // TICK_NS - int.from_bytes(frame[-8:-4], "big")
                # Three significant digits, as an HDR histogram keeps.
                self._samples[float(f"{(ticks & 0xFFFFFFFF) * TICK_NS / 1000:.3g}")] += 1

    def histogram(self) -> Histogram:
        self.collect()
        return Histogram(tuple(sorted(self._samples.items())), self._sent)
