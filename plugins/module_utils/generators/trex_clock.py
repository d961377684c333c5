"""Following a stateless trial to its end.

Each of TRex's cores times a trial from its own start, and they do not start together. So TRex is left to end the
trial by itself, and has done so once it has sent every frame. But a core that cannot keep up also sends every frame,
by stretching the trial. That is found from the counters, and is reported as the time that the trial really took.
TRex's clock is not ours, so a long trial may end a little late without having been stretched.
"""

from __future__ import annotations

import time
from dataclasses import dataclass

from .base import CLOCK_ERROR, Request, Watch
from .trex_base import CHECK_EVERY_S, DEFAULT_TOLERANCE_S
from .trex_counters import PortCounters

MAX_START_S = 2.0
POLL_S = 0.001
FLUSH_S = 0.001  # A core hands its frames to the card, and reads its messages, at least this often.
DEEP_SLEEP_S = 0.05  # A core that has been idle for 4 s reads them only this often.


@dataclass(frozen=True)
class Schedule:
    """What TRex was told to do, and how closely it can be expected to do it."""

    rates_pps: tuple[float, ...]  # For each direction, with its latency stream.
    told_at: float  # No core started before this.
    skew_s: float  # The last core starts at most this long after the first.
    rounding_frames: int  # Each stream on each core may be one frame from its share.
    tolerance_s: float


@dataclass(frozen=True)
class _Reading:
    """The counters had these values at some moment between the question and its answer."""

    asked_at: float
    answered_at: float
    sent: tuple[int, ...]


class TrialClock:
    def __init__(self, request: Request, schedule: Schedule, counters: PortCounters) -> None:
        self._request, self._schedule, self._counters = request, schedule, counters
        self._readings: list[_Reading] = []

    def follow(self, watch: Watch) -> float:
        """Return how long the trial lasted. The caller stops TRex, which may still be sending."""
        self._started_at = self._await_start(watch)
        if self._ends_early(watch):
            return time.monotonic() - self._started_at
        duration_s = self._request.duration_s
        if not self._await_last_frame():
            return max(duration_s, self._last_progress_at() - self._started_at)
        lag_s = self._lag_s()
        is_stretched = lag_s > self._schedule.tolerance_s + CLOCK_ERROR * duration_s
        return duration_s + lag_s if is_stretched else duration_s

    def _read(self) -> _Reading:
        asked_at = time.monotonic()
        sent = self._counters.update().sent
        self._readings.append(_Reading(asked_at=asked_at, answered_at=time.monotonic(), sent=sent))
        return self._readings[-1]

    def _await_start(self, watch: Watch) -> float:
        """Return a moment by which a first core had started in every direction."""
        reading = self._read()
        while not all(reading.sent) and reading.asked_at < self._schedule.told_at + MAX_START_S:
            time.sleep(POLL_S)
            watch()
            reading = self._read()
        shares = zip(reading.sent, self._schedule.rates_pps)
        sending_s = min(max(0, sent - self._schedule.rounding_frames) / pps for sent, pps in shares)
        return reading.answered_at - sending_s

    def _ends_early(self, watch: Watch) -> bool:
        """Wait for the trial's time to pass, unless the request ends it before that."""
        request = self._request
        in_flight = request.load_pps * request.late_wait_s
        pause_s = min(CHECK_EVERY_S, self._schedule.skew_s + FLUSH_S)  # Read as soon as every core is sending.
        while (left_s := self._started_at + request.duration_s - time.monotonic()) > pause_s:
            time.sleep(pause_s)
            pause_s = CHECK_EVERY_S
            watch()
            if request.until and request.until():
                return True
            self._read()
            may_stop = request.max_lost is not None and left_s > 1.5 * CHECK_EVERY_S
            if may_stop and self._counters.missing > (request.max_lost or 0) + in_flight:
                return True
        time.sleep(max(0, left_s))
        watch()
        return False

    def _await_last_frame(self) -> bool:
        """Say whether TRex sent all its frames in the time that its last core needs if it keeps up."""
        schedule, duration_s = self._schedule, self._request.duration_s
        due = [int(pps * (duration_s - DEFAULT_TOLERANCE_S)) for pps in schedule.rates_pps]
        longest_s = duration_s * (1 + CLOCK_ERROR)
        deadline = self._started_at + longest_s + schedule.skew_s + FLUSH_S + schedule.tolerance_s
        while True:
            reading = self._read()
            if all(sent >= frames for sent, frames in zip(reading.sent, due)):
                return True
            if reading.asked_at > deadline:
                return False
            time.sleep(POLL_S)

    def _last_progress_at(self) -> float:
        final = self._readings[-1].sent
        return next(reading.asked_at for reading in self._readings if reading.sent == final)

    def _lag_s(self) -> float:
        """Return the time that TRex is proved to have lost while all of its cores were sending."""
        schedule = self._schedule
        all_started_at = self._started_at + schedule.skew_s
        none_ended_at = schedule.told_at + self._request.duration_s
        steady = [
            each for each in self._readings if all_started_at <= each.asked_at and each.answered_at <= none_ended_at
        ]
        if len(steady) < 2:
            return 0.0
        first, last = steady[0], steady[-1]
        gains = zip(first.sent, last.sent, schedule.rates_pps)
        sending_s = min((after - before + schedule.rounding_frames) / pps for before, after, pps in gains)
        return last.asked_at - first.answered_at - sending_s - FLUSH_S
