"""A direction's traffic as PROX's tasks, and the commands that shape its frames."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..host.prox_config import Section
from .frames import Frames
from .traffic import UDP

STAMP_AT = 52  # The last 8 bytes of the shortest frame, which are past UDP and two tags.
SIGNATURE = 0x5A17175A  # It reads the same in either byte order.
# The headers of an IPv4 and UDP frame. PROX fits their lengths to each size, and commands then set all else.
_BLANK = bytes(12) + bytes.fromhex("0800 4500002e 00010000 40110000") + bytes(12) + bytes.fromhex("001a 0000")
_LENGTHS_AT = (16, 38)


def stamp_offsets(streams: Sequence[Frames]) -> list[tuple[int, int]]:
    """Return where each direction's stamp is written and read. A frame arrives with the far end's tags and tunnel."""
    offsets = []
    for frames, back in zip(streams, streams[::-1]):
        written = max(STAMP_AT, frames.header_bytes)
        offsets.append((written, written + back.l3_offset - frames.l3_offset))
    return offsets + [(STAMP_AT, STAMP_AT)] * (2 - len(offsets))


def needs_file(frames: Frames) -> bool:
    """PROX steps every range with every frame, and mends the lengths and checksums of a plain IP header only."""
    direction = frames.direction
    if frames.l3_offset != 14 + 4 * len(direction.vlans):
        return True
    if len(frames.lengths) > 1 and (direction.vlans or direction.version != 4):
        return True
    wraps = {field.every for field in frames.fields} - {1}
    if len(wraps) != 1:
        return bool(wraps)
    # Ports that step when the addresses wrap make the same flows as ports that step with them, if they are coprime.
    (wrap,) = wraps
    return any(wrap % f.count if f.every == 1 else math.gcd(f.count, wrap) > 1 for f in frames.fields)


def sender_task(stamp_at: int, file: str | None) -> Section:
    frames = {"pcap file": file} if file else {"pkt inline": _BLANK.ljust(stamp_at + 8, b"\0").hex()}
    idle = {"mode": "gen", "tx port": "p0", "bps": 0, "drop": "no", "keep src mac": "yes"}
    return {**idle, "lat pos": stamp_at + 4, **frames}


def receiver_task(stamp_at: int, bucket_bits: int) -> Section:
    stamp = {"signature": hex(SIGNATURE), "signature pos": stamp_at, "lat pos": stamp_at + 4}
    return {"mode": "lat", "rx port": "p0", **stamp, "latency bucket size": bucket_bits}


def header_writes(frames: Frames) -> list[tuple[int, int]]:
    """Return the offsets and the 16-bit words that turn the blank frames into the first flow's."""
    header = frames.first_frame()[: max(frames.header_bytes, len(_BLANK))]
    own_lengths = _LENGTHS_AT[: 2 if frames.direction.protocol == UDP else 1] if len(frames.lengths) > 1 else ()
    offsets = [at for at in range(0, len(header), 2) if at not in (12, *own_lengths)]
    # After each write PROX sums an IP frame by the lengths that it then holds, so it is ARP until the last.
    return [(12, 0x0806), *((at, int.from_bytes(header[at : at + 2], "big")) for at in (*offsets, 12))]


def ranges(frames: Frames) -> list[tuple[int, int, int]]:
    """Return the offset, the first value and the last of each. PROX makes a range as wide as its last value."""
    lasts = ((field, field.first + field.count - 1) for field in frames.fields)
    return [(field.offset + field.width - (last.bit_length() + 7) // 8, field.first, last) for field, last in lasts]


def stamp_period(rate: float, latency_pps: float, sizes: int) -> int:
    """Return which frames carry the signature: every so many, and so that they take each size of a mix in turn."""
    period = max(2, round(rate / latency_pps) + 1)
    while math.gcd(period, sizes) > 1:
        period += 1
    return period
