"""What comes before a method's trials: proof that frames return, learning and warm-up."""

from __future__ import annotations

import time
from dataclasses import replace

from ..errors import BenchError
from ..generators.base import Counts, Request
from .meter import Meter

CHECK_PPS, CHECK_S = 4800.0, 0.02
CHECK_PATIENCE_S = 5.0
# Above 11 in 12, so that IMIX fails when only its largest frames are lost.
CHECK_SHARE = 0.95
MARKER_FRAMES = 500
LEARNING_PASSES = 8


class DeadPathError(BenchError):
    """Frames do not return. A burst has left the first port, to show where its cable ends."""


def prepare(meter: Meter, min_load: float, max_load: float, warmup_s: float) -> None:
    traffic = meter.generator.traffic
    if meter.generator.ports and traffic:
        opens = any(direction.opens_sessions for direction in traffic.directions)
        _check_directions(meter, min(CHECK_PPS, max_load), opens)
        directions = 1 if opens else len(traffic.directions) or 2
        # TRex walks the flows once for each size of a mix, so the commonest size must get through them all.
        flows = traffic.flows * len(traffic.sizes) // traffic.sizes.count(traffic.sizes[0])
        _learn(meter, flows * directions, min_load, max_load, opens)
        if opens:
            _check_directions(meter, min(CHECK_PPS, max_load), False)
    if warmup_s:
        meter.other("warm-up", max_load, warmup_s)


def _check_directions(meter: Meter, load: float, first_only: bool) -> None:
    request = Request(load, CHECK_S, meter.pacing.late_wait_s, first_only=first_only)
    deadline = time.monotonic() + CHECK_PATIENCE_S
    while faults := _faults(meter, meter.send(request)):
        if time.monotonic() > deadline:
            slow = meter.send(replace(request, late_wait_s=1.0))
            if not _faults(meter, slow):
                raise BenchError(f"frames take over {request.late_wait_s:g} s to come back; raise late_wait_s")
            meter.send(Request(CHECK_PPS, MARKER_FRAMES / CHECK_PPS, request.late_wait_s, first_only=True))
            raise DeadPathError("; ".join(faults))
        time.sleep(0.25)  # A link, a switch's port or a neighbour entry may come up late.


def _faults(meter: Meter, counts: Counts) -> list[str]:
    return [
        f"{forwarded} of {offered} frames came back in the direction {meter.generator.direction_name(index)}"
        for index, (offered, forwarded) in enumerate(zip(counts.offered, counts.forwarded))
        if forwarded <= CHECK_SHARE * offered
    ]


def _learn(meter: Meter, frames: int, min_load: float, max_load: float, first_only: bool) -> None:
    """Send every flow until none is likely to have been lost each time, more slowly if many are."""
    load, unseen = max(min_load, min(frames / 0.2, max_load / 10)), float(frames)
    for _ in range(LEARNING_PASSES):
        trial = meter.other("learning", load, max(0.01, 1.01 * frames / load), first_only=first_only)
        unseen *= max(0.0, 1 - trial.forwarded / max(frames, trial.offered))
        if unseen < 0.01 or not trial.forwarded or (load <= min_load and trial.loss_ratio > 0.5):
            return
        if trial.loss_ratio > 0.01:
            load = max(min_load, min(0.8 * trial.forwarding_pps, load))
