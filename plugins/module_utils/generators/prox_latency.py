"""One trial's latency histogram, from PROX's, which holds only the time between two of its updates."""

from __future__ import annotations

from collections import Counter

from ..errors import BenchError
from ..search.histogram import Histogram

BUCKETS = 128


class LatencyLog:
    def __init__(self, bucket_bits: int) -> None:
        self._bucket_cycles = 2**bucket_bits
        self._range_us = float("inf")
        self._frames: Counter[float] = Counter()

    @property
    def received(self) -> int:
        return sum(self._frames.values())

    def add(self, answer: list[str]) -> None:
        """Take one answer to `lat all stats`."""
        summary = [int(word) for word in answer[0].split(",")]
        max_us, bucket_us = summary[1] + 1, self._bucket_cycles * 1e6 / summary[6]  # It rounds down to microseconds.
        counts = {index: count for index, line in enumerate(answer[1:]) if (count := int(line.rpartition(" ")[2]))}
        if counts and not min(BUCKETS - 1, (max_us - 1) // bucket_us) <= max(counts) <= max_us // bucket_us:
            raise BenchError("PROX's latency bucket size is not the generator's bucket_bits")
        self._range_us = BUCKETS * bucket_us  # The last bucket has no upper edge.
        for index, count in counts.items():
            self._frames[max_us if index == max(counts) else round((index + 1) * bucket_us, 2)] += count

    def histogram(self, sent: int) -> Histogram:
        return Histogram(tuple(sorted(self._frames.items())), sent, self._range_us)
