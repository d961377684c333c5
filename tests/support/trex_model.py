"""How TRex's cores send, as its source says. Time is an argument, so tests can use a clock of their own."""

import math
from dataclasses import dataclass

SHORT_SLEEP_S, LONG_SLEEP_S, LONG_SLEEP_AFTER_S = 0.002, 0.05, 4.0  # TrexDpCore::idle_state_loop


@dataclass(frozen=True)
class Stream:
    frame: bytes
    pps: float
    latency_group: int | None = None
    has_field_engine: bool = False


def wake_delays(cores, idle_s):
    """Each idle core sleeps by its own clock, so at worst they wake all through one sleep."""
    sleep_s = LONG_SLEEP_S if idle_s >= LONG_SLEEP_AFTER_S else SHORT_SLEEP_S
    return [sleep_s * (core + 0.5) / cores for core in range(cores)]


def scaled(streams, total_pps):
    """The multiplier covers all streams, but a latency stream keeps its own rate."""
    fixed_pps = sum(stream.pps for stream in streams if stream.latency_group is not None)
    factor = (total_pps - fixed_pps) / (sum(stream.pps for stream in streams) - fixed_pps)
    return [stream.pps if stream.latency_group is not None else stream.pps * factor for stream in streams]


@dataclass
class Transmission:
    """One start of one port. Each core times the duration from its own start, and one that lags stretches it."""

    rates_pps: list[float]  # For each stream.
    core_starts: list[float]
    duration_s: float
    max_pps: float = math.inf
    stopped_at: float = math.inf

    def sent(self, now):
        """Return the frames of each stream so far. The cores take turns, each at its share of the rate."""
        speed, cores = min(1, self.max_pps / sum(self.rates_pps)), len(self.core_starts)
        clocks = [min(self.duration_s, (min(now, self.stopped_at) - start) * speed) for start in self.core_starts]
        return [
            sum(max(0, math.ceil(round(clock * pps - core, 6) / cores)) for core, clock in enumerate(clocks))
            for pps in self.rates_pps
        ]


def bytes_sent(stream, cuts_frames):
    """With the vector path of the E810's driver, only a frame's first buffer leaves (calc_writable_mbuf_size)."""
    is_split = len(stream.frame) > 128 and stream.has_field_engine
    return stream.frame[:60] if cuts_frames and is_split else stream.frame
