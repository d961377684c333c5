"""The builtin generator's capture: chosen flows of the test, in frames that each carry their own number."""

from __future__ import annotations

import errno
import socket
import struct
import time
from collections.abc import Sequence

import numpy as np

from .base import NUMBER_BYTES, Counts, Request, Watch, settle
from .capture import Recorder
from .frames import Frames
from .headers import read_headers

MAX_LAG_S = 0.002  # After a longer stall the frames go on at their pace, and are not sent in a rush.
FRAMES_A_COLLECTION = 8


class NumberedStream:
    def __init__(self, sock: socket.socket, frames: Frames, numbers: Sequence[int], signature: bytes) -> None:
        self._socket, self._signature, self._encrypted = sock, signature, frames.direction.encrypted
        self.frames = []
        for serial, (number, header) in enumerate(zip(numbers, frames.headers(np.array(numbers, np.int64)))):
            length = frames.lengths[number % len(frames.lengths)]
            # A word and its complement leave any checksum as it was.
            tail = struct.pack("!HH", serial, serial ^ 0xFFFF) + signature
            self.frames.append(header.tobytes().ljust(length - NUMBER_BYTES, b"\0") + tail)
        self.sent: list[bytes] = []
        self.returned = 0

    def send(self, index: int) -> None:
        try:
            self._socket.send(self.frames[index])
            self.sent.append(self.frames[index])
        except OSError as error:
            if error.errno == errno.ENOBUFS:  # The port took it and dropped it, as a veth does for a peer that is down.
                self.sent.append(self.frames[index])
            elif error.errno != errno.EAGAIN:
                raise

    def note(self, frame: bytes) -> None:
        """Count a frame that has arrived at the far port, if it is one of these."""
        flow = read_headers(frame).flow if self._encrypted else None
        if frame.endswith(self._signature) or (flow and flow.is_esp):
            self.returned += 1


def send_numbered(streams: Sequence[NumberedStream], request: Request, recorder: Recorder, watch: Watch) -> Counts:
    """Send every stream's frames at the request's load, and wait for them."""

    def returned() -> list[int]:
        for port, frame in recorder.collect():
            if 1 - port < len(streams):
                streams[1 - port].note(frame)
        return [stream.returned for stream in streams]

    gap_s = len(streams) / request.load_pps
    started = due = time.monotonic()
    for index in range(len(streams[0].frames)):
        time.sleep(max(0.0, due - time.monotonic()))
        due = max(due, time.monotonic() - MAX_LAG_S) + gap_s
        for stream in streams:
            stream.send(index)
        if index % FRAMES_A_COLLECTION == 0:
            returned()
            watch()
    actual_s = time.monotonic() - started
    offered = tuple(len(stream.sent) for stream in streams)
    forwarded, late = settle(returned, lambda: offered, request.late_wait_s)
    return Counts(offered=offered, forwarded=forwarded, actual_s=actual_s, late=late)
