"""Frame sizes as a generator's byte counters show them, in every trial."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..generators.base import Counts, Volume
from .arrival import Arrival
from .failure import Fault, Kind

SMALLEST_BYTES, LARGEST_BYTES = 64, 16384
ROUNDING_BYTES = 0.5
NOT_PLANNED = "if the DUT is meant to change their size, give it in arrival.frame_bytes"


@dataclass
class Tally:
    frames: int = 0
    bytes: int = 0

    def add(self, frames: int, size: int) -> None:
        self.frames += frames
        self.bytes += size

    @property
    def mean_bytes(self) -> float | None:
        return self.bytes / self.frames if self.frames else None


class CountedSizes:
    """Judges each trial's bytes against the plan, and sums those of the trials that were right."""

    def __init__(self, arrivals: Sequence[Arrival], where: Callable[[int], str], summed: bool) -> None:
        """`summed` says that the generator gives one count for all directions."""
        self.arrivals = [_as_one(arrivals)] if summed else list(arrivals)
        self._where = where
        self.sent = [Tally() for _ in self.arrivals]
        self.received = [Tally() for _ in self.arrivals]

    def fault(self, counts: Counts) -> Fault | None:
        for index, (arrival, sent) in enumerate(zip(self.arrivals, counts.sent_volume or self._as_planned(counts))):
            if sent.frames <= 0:
                continue
            if not _left_as_planned(arrival, sent, with_latency=bool(counts.latency)):
                text = f"the generator sent frames of {_mean(sent):.0f} bytes{self._where(index)}"
                return Fault(Kind.FRAME_SIZE, f"{text}, not {arrival.planned_bytes:.0f}", index)
            received = counts.received_volume[index] if counts.received_volume else None
            if received and received.frames > 0 and not _came_back_as_planned(arrival, sent, received):
                return size_fault(arrival, _mean(sent), _mean(received), index, self._where(index))
        return None

    def _as_planned(self, counts: Counts) -> list[Volume]:
        """Stand in for the bytes sent, so that a generator which counts only those received is judged too."""
        sizes = [arrival.planned_bytes for arrival in self.arrivals]
        return [Volume(frames, round(frames * size)) for frames, size in zip(counts.offered, sizes) if size]

    def add(self, counts: Counts) -> None:
        for tally, sent in zip(self.sent, counts.sent_volume):
            tally.add(sent.frames, sent.bytes)
        for tally, sent, received in zip(self.received, counts.sent_volume, counts.received_volume):
            if received.frames == sent.frames:  # Overload loses some sizes of a mix more than others.
                tally.add(received.frames, received.bytes)


def size_fault(arrival: Arrival, sent_bytes: float, received_bytes: float, direction: int, where: str) -> Fault:
    right = " or ".join(f"{sent_bytes + growth:.0f}" for growth in arrival.growths(sent_bytes))
    text = f"frames of {sent_bytes:.0f} bytes came back with {received_bytes:.0f}{where}, not {right}; {NOT_PLANNED}"
    return Fault(Kind.FRAME_SIZE, text, direction)


def _mean(volume: Volume) -> float:
    return volume.bytes / volume.frames


def _left_as_planned(arrival: Arrival, sent: Volume, with_latency: bool) -> bool:
    is_mix = len(set(arrival.sizes)) > 1
    if arrival.planned_bytes is None or (is_mix and with_latency):  # A latency stream has one size of the mix.
        return True
    unfinished_mix = sum(arrival.sizes) / sent.frames if is_mix else 0.0
    slack = sent.slack_bytes + ROUNDING_BYTES + unfinished_mix
    return abs(_mean(sent) - arrival.planned_bytes) <= slack


def _came_back_as_planned(arrival: Arrival, sent: Volume, received: Volume) -> bool:
    slack = received.slack_bytes + arrival.slack_bytes + ROUNDING_BYTES
    growths = arrival.growths(_mean(sent))
    lost = sent.frames - received.frames
    if len(set(arrival.sizes)) == 1:
        least = float(arrival.sizes[0])
    else:
        slack += sent.slack_bytes
        largest, smallest = max(arrival.sizes, default=LARGEST_BYTES), min(arrival.sizes, default=SMALLEST_BYTES)
        least = max(smallest, (sent.bytes - max(0, lost) * largest) / max(received.frames, sent.frames - max(0, lost)))
    if lost:  # Some cards count the bytes of frames that they drop, so only too few bytes say anything.
        return _mean(received) >= least + min(growths) - slack
    return any(abs(_mean(received) - least - growth) <= slack for growth in growths)


def _as_one(arrivals: Sequence[Arrival]) -> Arrival:
    """Describe all directions' frames as one mix."""
    choices = itertools.product(*(arrival.frame_bytes for arrival in arrivals if arrival.frame_bytes))
    return Arrival(
        sizes=tuple(size for arrival in arrivals for size in arrival.sizes),
        frame_bytes=tuple(sorted({statistics.fmean(choice) for choice in choices if choice})),
        slack_bytes=max(arrival.slack_bytes for arrival in arrivals),
    )
