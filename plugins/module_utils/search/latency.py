"""Latency under loads that are shares of a throughput."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .histogram import Histogram
from .trial import Trial

STREAM_PPS = 9000.0
# On a slow DUT a full stream would turn 90% of its throughput into an overload.
MAX_STREAM_SHARE = 0.025
IDLE_SHARE = 2 * MAX_STREAM_SHARE  # At 0% the load is never more than the two streams themselves.
MAX_SHORTFALL = 0.02
MAX_MEAN_DOUBT = 0.05
PERCENTILES = {"p50": 50.0, "p90": 90.0, "p99": 99.0, "p999": 99.9}


def stream_pps(load: float) -> float:
    return max(10.0, min(STREAM_PPS, MAX_STREAM_SHARE * load))


def measure_latency(
    trial: Callable[[float, float], Trial], percents: Sequence[float], base_pps: float, min_load: float
) -> Iterator[dict[str, Any]]:
    """Run `trial(load, latency_pps)` at each percentage, and describe each direction."""
    idle_pps = min(min_load, IDLE_SHARE * base_pps)
    for percent in percents:
        # The minimum load is the search's. Here it would turn a slow DUT's 10% into 50%.
        result = trial(base_pps * percent / 100 if percent else idle_pps, stream_pps(base_pps))
        sent_share = result.offered / max(1, result.offered + result.unsent)
        load_pps, real_percent = result.load_pps, percent
        if sent_share < 1 - MAX_SHORTFALL:
            load_pps, real_percent = load_pps * sent_share, float(f"{percent * sent_share:.2g}")
        shared = {
            "percent": real_percent,
            "asked_percent": percent,
            "load_pps": load_pps,
            "stream_pps": stream_pps(base_pps),
        }
        for direction, histogram in enumerate(result.latency):
            yield {**shared, "direction": direction, **summary(histogram)}


def summary(histogram: Histogram) -> dict[str, Any]:
    """Give null figures, never zeros, if no frame came back, or if they lie beyond the generator's range."""
    figures: dict[str, float | None] = dict.fromkeys(("min", "mean", *PERCENTILES, "max"))
    if histogram.buckets:
        figures.update(min=histogram.buckets[0][0], mean=histogram.mean_us, max=histogram.buckets[-1][0])
        figures.update({name: histogram.percentile_us(percent) for name, percent in PERCENTILES.items()})
        figures.update({name: None for name in PERCENTILES if (figures[name] or 0) > histogram.range_us})
        doubt_us = sum((us - histogram.range_us) * count for us, count in histogram.buckets if us > histogram.range_us)
        if doubt_us > MAX_MEAN_DOUBT * histogram.mean_us * histogram.received:
            figures["mean"] = None
    return {"sent": histogram.sent, "received": histogram.received, "us": figures, "histogram": histogram.buckets}
