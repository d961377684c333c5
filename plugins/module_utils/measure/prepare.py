"""What comes before a method's trials: proof that frames return, learning and warm-up."""

from __future__ import annotations

import time

from ..errors import BenchError
from ..generators.base import Counts, Request
from .meter import Meter

CHECK_PPS, CHECK_S = 4800.0, 0.02
CHECK_PATIENCE_S = 5.0
# Above 11 in 12, so that IMIX fails when only its largest frames are lost.
CHECK_SHARE = 0.95
MARKER_FRAMES = 500


class DeadPathError(BenchError):
    """Frames do not return. A burst has left the first port, to show where its cable ends."""


def prepare(meter: Meter, min_load: float, max_load: float, warmup_s: float) -> None:
    traffic = meter.generator.traffic
    if meter.generator.ports and traffic:
        _check_directions(meter, min(CHECK_PPS, max_load))
        _learn(meter, traffic.flows * (len(traffic.directions) or 2), min_load, max_load)
    if warmup_s:
        meter.other("warm-up", max_load, warmup_s)


def _check_directions(meter: Meter, load: float) -> None:
    request = Request(load, CHECK_S, meter.pacing.late_wait_s)
    deadline = time.monotonic() + CHECK_PATIENCE_S
    while faults := _faults(meter, meter.send(request)):
        if time.monotonic() > deadline:
            slow = meter.send(Request(load, CHECK_S, 1.0))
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


def _learn(meter: Meter, frames: int, min_load: float, max_load: float) -> None:
    """Send every flow once, more slowly each time that some are lost."""
    load = max(min_load, min(frames / 0.2, max_load / 10))
    while True:
        trial = meter.other("learning", load, max(0.01, 1.01 * frames / load))
        if trial.loss_ratio < 0.001 or load <= min_load or not trial.forwarded:
            return
        load = max(min_load, trial.forwarding_pps / 2)
