"""What comes before a method's trials: proof that frames return, learning and warm-up."""

from __future__ import annotations

import time
from dataclasses import replace

from ..errors import BenchError
from ..generators.base import Counts, Request
from ..generators.traffic import UDP
from .meter import Meter

CHECK_PPS, CHECK_S = 4800.0, 0.02
CHECK_PATIENCE_S = 5.0
# Above 11 in 12, so that IMIX fails when only its largest frames are lost.
CHECK_SHARE = 0.95
MARKER_FRAMES = 500
LEARNING_PASSES, TRIAL_PASS_S = 8, 0.3
RAMP_UP_CPS = 30e3  # CSIT's.


class DeadPathError(BenchError):
    """Frames do not return. A burst has left the first port, to show where its cable ends."""


def prepare(meter: Meter, min_load: float, max_load: float, warmup_s: float) -> None:
    traffic = meter.generator.traffic
    if traffic and traffic.transactions:
        _check_directions(meter, min(CHECK_PPS, max_load), True)
        if traffic.transactions.stateful:
            _ramp_up(meter, min_load, max_load, traffic.transactions.needs_reset)
    elif meter.generator.ports and traffic:
        opens = any(direction.opens_sessions for direction in traffic.directions)
        _check_directions(meter, min(CHECK_PPS, max_load), opens)
        directions = 1 if opens else len(traffic.directions) or 2
        # TRex walks the flows once for each size of a mix, so the commonest size must get through them all.
        flows = traffic.flows * len(traffic.sizes) // traffic.sizes.count(traffic.sizes[0])
        # A table of sessions or MAC addresses must hold every flow. Elsewhere learning only warms the caches.
        remembered = any(way.protocol == UDP or (way.src_mac and way.src_mac.count > 1) for way in traffic.directions)
        frames = flows * directions
        _learn(meter, frames, 0.01 if remembered else frames / 2, (min_load, max_load), opens)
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
    done = "transactions ended" if meter.unit == "cps" else "frames came back"
    return [
        f"{forwarded} of {offered} {done} in the direction {meter.generator.direction_name(index)}"
        for index, (offered, forwarded) in enumerate(zip(counts.offered, counts.forwarded))
        if forwarded <= CHECK_SHARE * offered
    ]


def _learn(meter: Meter, frames: int, may_miss: float, loads: tuple[float, float], first_only: bool) -> None:
    """Send every flow until few enough are likely to have been lost each time, more slowly if many are."""
    min_load, max_load = loads
    load, unseen = max(min_load, min(frames / 0.2, max_load / 10)), float(frames)
    for attempt in range(LEARNING_PASSES):
        # A long pass at too high a load would be wasted, so a short one tries it first.
        trying = attempt == 0 and frames / load > 10 * TRIAL_PASS_S
        duration_s = TRIAL_PASS_S if trying else max(0.01, 1.01 * frames / load)
        trial = meter.other("learning", load, duration_s, first_only=first_only)
        unseen *= 1 if trying else max(0.0, 1 - trial.forwarded / max(frames, trial.offered))
        if unseen < may_miss or not trial.forwarded or (not trying and load <= min_load and trial.loss_ratio > 0.5):
            return
        if trial.loss_ratio > 0.05:  # Less is made good sooner by another pass than by a slower one.
            load = max(min_load, min(0.7 * trial.forwarding_pps, load))


def _ramp_up(meter: Meter, min_load: float, max_load: float, emptied: bool) -> None:
    """Open every session, which also shows that the DUT's table can hold them all."""
    load, best, unopened = min(max_load, max(RAMP_UP_CPS, max_load / 50)), 0, 1.0
    for _ in range(LEARNING_PASSES):
        trial = meter.aside("ramp-up", Request(load, 0.01, max(0.2, meter.pacing.late_wait_s), patient=True))
        sessions = round(load * trial.duration_s)
        failed = 1 - trial.forwarded / sessions
        # Each whole pass misses other sessions, so together they open all, unless the table is emptied in between.
        unopened *= failed if trial.offered >= sessions and failed < 0.01 else 1
        if (failed < 0.001) if emptied else (unopened * sessions < 0.01):
            return
        if trial.offered >= sessions and trial.forwarded == best:  # Overload would not lose the same number twice.
            break
        best = max(best, trial.forwarded)
        if failed >= 0.001:
            load = max(min(min_load, load) / 2, min(load / 2, 0.7 * trial.forwarded / trial.actual_s))
    raise BenchError(
        f"at most {best:,} of {sessions:,} sessions opened, even at {load:,.0f} a second;"
        " the DUT's connection table may be full"
    )
