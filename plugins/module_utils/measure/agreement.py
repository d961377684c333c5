"""Whether a generator's answer agrees with what it was asked to do."""

from __future__ import annotations

from ..generators.base import Counts, Request
from ..values import rate_text

CLOCK_ERROR = 0.01
BURST_FRAMES = 32
IMPOSSIBLE_STRETCH = 10.0
TIMING_ERROR = 0.1  # Of a trial's length. A program may time its trials coarsely.


def disagreement(request: Request, counts: Counts, waited_s: float) -> str | None:
    """Say how an answer contradicts its request. Too few frames do not: they count as lost.

    `waited_s` is how long the answer took by our own clock.
    """
    asked_s, offered = request.duration_s, sum(counts.offered)
    asked = f"the generator was asked for {rate_text(request.load_pps)} for {asked_s:g} s"

    def most_frames(seconds: float) -> float:
        return request.load_pps * (seconds * (1 + CLOCK_ERROR) + counts.tolerance_s) + BURST_FRAMES + counts.streams

    if offered > most_frames(max(asked_s, counts.actual_s)):
        return f"{asked}, which is {request.load_pps * asked_s:,.0f} frames, and sent {offered:,}"
    wrong_clock = f"{asked}, and says that {offered:,} frames took {counts.actual_s:.3g} s"
    if counts.actual_s > _longest_s(asked_s, waited_s) + counts.tolerance_s:
        return f"{wrong_clock}, though it answered after {waited_s:.3g} s; check its clock"
    # A trial that is cut short is timed when that is decided, and frames leave until the generator has obeyed.
    may_be_cut = request.until is not None or request.max_lost is not None
    whole = offered >= request.load_pps * asked_s * (1 - CLOCK_ERROR)
    if may_be_cut and not (whole and counts.actual_s < asked_s / 2):
        return None
    if offered > most_frames(counts.actual_s):
        return f"{wrong_clock}; check its clock and its rate"
    last_burst_s = BURST_FRAMES / request.load_pps
    if counts.actual_s + counts.tolerance_s + last_burst_s < asked_s * (1 - TIMING_ERROR):
        return f"{asked}, and stopped after {counts.actual_s:.3g} s"
    return None


def _longest_s(asked_s: float, waited_s: float) -> float:
    """No trial outlasts the wait for its answer. A simulation answers at once, so little can be said of it."""
    if waited_s < asked_s / 2:
        return IMPOSSIBLE_STRETCH * asked_s
    return max(asked_s, waited_s) * (1 + TIMING_ERROR)
