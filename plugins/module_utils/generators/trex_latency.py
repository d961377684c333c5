"""Reading TRex's latency statistics, and telling its latency frames from the load."""

from __future__ import annotations

import importlib
from dataclasses import dataclass
from typing import Any

from ..search.histogram import Histogram

COARSE_FIRST_US = 10
COARSE_RANGE_US = 1_000_000
MISSED_BY_FILTER = (
    "latency frames came back, but TRex did not see them. Its hardware filter misses them where the DUT changes"
    " the outer IP header, and on an E810 (trex-core issue 932); add --software to trex_arguments"
)


@dataclass(frozen=True)
class LatencyStream:
    """What TRex knows of one direction's latency frames."""

    sent: int
    recognised: int
    buckets: tuple[tuple[float, int], ...]


@dataclass(frozen=True)
class Separated:
    """One direction of a trial, with its latency frames taken out of the port's counts."""

    offered: int
    forwarded: int
    latency_arrived: int
    histogram: Histogram
    overlooked: bool  # The port counted latency frames that TRex has not recognised.


def read_stream(stats: dict[str, Any], group: int) -> LatencyStream:
    """Read one group from what the client's `get_pgid_stats` returned."""
    frames, latency = stats["flow_stats"][group], stats["latency"][group]["latency"]
    recognised = frames["rx_pkts"]["total"]
    # Where several cores receive, TRex adds up their coarse histograms and forgets their HDR histograms.
    fine = _hdr_buckets(latency["hdrh"]) if "hdrh" in latency else ()
    buckets = fine or _coarse_buckets(latency, recognised)
    return LatencyStream(sent=frames["tx_pkts"]["total"], recognised=recognised, buckets=buckets)


def separate(stream: LatencyStream, *, port_sent: int, port_received: int, port_in_time: int) -> Separated:
    """Split the ports' counts into load and latency frames. The ports count both alike."""
    offered = port_sent - stream.sent
    # More frames than the load had, and that TRex did not recognise, can only be latency frames or strays.
    overlooked = stream.recognised < stream.sent and port_received - stream.recognised > offered
    # Then nothing says which of the lost frames were latency frames, so no loss of the load is excused.
    arrived = stream.sent if overlooked else stream.recognised
    return Separated(
        offered=offered,
        forwarded=max(0, port_in_time - arrived),
        latency_arrived=arrived,
        histogram=Histogram(buckets=stream.buckets, sent=stream.sent),
        overlooked=overlooked,
    )


def _hdr_buckets(encoded: str) -> tuple[tuple[float, int], ...]:
    histogram = importlib.import_module("hdrh.histogram").HdrHistogram.decode(encoded)
    steps = histogram.get_recorded_iterator()
    return tuple((float(step.value_iterated_to), step.count_at_value_iterated_to) for step in steps)


def _coarse_buckets(latency: dict[str, Any], recognised: int) -> tuple[tuple[float, int], ...]:
    """Count each frame at its bucket's upper edge. A bucket is named by its lower edge: 10, 20 ... 100, 200 ... us."""
    if not recognised:
        return ()
    counted = {int(edge): count for edge, count in latency.get("histogram", {}).items() if int(edge) and count}
    buckets = {float(edge + 10 ** (len(str(edge)) - 1)): count for edge, count in counted.items()}
    # The rest lie below the first bucket or above the last. TRex's own count of the former can be far out.
    if (rest := recognised - sum(counted.values())) > 0:
        slowest_us = latency.get("total_max", 0)
        buckets[float(slowest_us if slowest_us > COARSE_RANGE_US else COARSE_FIRST_US)] = rest
    return tuple(sorted(buckets.items()))
