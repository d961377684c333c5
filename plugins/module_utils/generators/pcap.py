"""One whole cycle of a direction's frames, as a file that a generator replays."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .frames import Frames
from .traffic import Span, Traffic

MAX_FILE_MB = 128  # It lies in /run while the generator starts.
_CHUNK = 1 << 14


def frames_of(traffic: Traffic, macs: Sequence[int] = (0, 0)) -> list[Frames]:
    """Return each direction's frames, between ports with these MAC addresses unless it names others."""
    return [
        Frames(way, traffic.sizes, way.src_mac or Span(macs[index]), way.dst_mac or Span(macs[1 - index]))
        for index, way in enumerate(traffic.directions)
    ]


def cycle(frames: Frames) -> int:
    """Return after how many frames they repeat."""
    return math.lcm(len(frames.lengths), *(field.count * field.every for field in frames.fields))


def cycle_mb(frames: Frames) -> float:
    return cycle(frames) * max(frames.lengths) / 2**20


def write_pcap(path: Path, frames: Frames) -> None:
    count, lengths = cycle(frames), frames.lengths
    records = [struct.pack("<4I", 0, 0, length, length) for length in lengths]
    with path.open("wb") as file:
        file.write(struct.pack("<I2H4I", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1))
        for first in range(0, count, _CHUNK):
            for number, row in enumerate(frames.headers(np.arange(first, min(count, first + _CHUNK))), first):
                size = number % len(lengths)
                file.write(records[size] + row.tobytes().ljust(lengths[size], b"\0"))
