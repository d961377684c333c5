"""CSIT's HdrHistograms count microseconds, and ours nanoseconds."""

from __future__ import annotations

from hdrh.codec import HdrCookieException, HdrHistogramSettingsException, HdrLengthException
from hdrh.histogram import HdrHistogram


def buckets(encoded: str) -> list[tuple[int, int]]:
    try:
        steps = HdrHistogram.decode(encoded).get_recorded_iterator()
    except (HdrCookieException, HdrHistogramSettingsException, HdrLengthException):
        raise ValueError("a latency histogram is damaged") from None
    return [(step.value_iterated_to, step.count_at_value_iterated_to) for step in steps]


def rescaled(encoded: str, factor: float) -> str:
    histogram = HdrHistogram(1, 10**8, 3)
    for value, count in buckets(encoded):
        histogram.record_value(round(value * factor), count)
    return str(histogram.encode().decode())
