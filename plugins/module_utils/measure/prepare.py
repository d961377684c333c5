"""Filling the DUT's tables before a method's trials: learning flows, and opening sessions."""

from __future__ import annotations

from ..errors import BenchError
from ..generators.base import Request
from .meter import Meter
from .steady_loss import Pass, send_pass

LEARNING_PASSES, TRIAL_PASS_S = 8, 0.3
RAMP_UP_CPS = 30e3  # CSIT's.


def learn(meter: Meter, frames: int, may_miss: float, loads: tuple[float, float], first_only: bool) -> Pass:
    """Send every flow until few enough are likely to have been lost each time, more slowly if many are.

    Return the last pass.
    """
    min_load, max_load = loads
    load, unseen = max(min_load, min(frames / 0.2, max_load / 10)), float(frames)
    for attempt in range(LEARNING_PASSES):
        # A long pass at too high a load would be wasted, so a short one tries it first.
        trying = attempt == 0 and frames / load > 10 * TRIAL_PASS_S
        wanted = TRIAL_PASS_S * load if trying else frames
        last = send_pass(meter, "learning", load, wanted, first_only)
        forwarded = sum(last.counts.forwarded)
        missed = max(0.0, 1 - forwarded / max(wanted, last.offered))
        if not trying:
            unseen *= missed
        if unseen < may_miss or not forwarded or (not trying and load <= min_load and missed > 0.5):
            break
        if missed > 0.05:  # Less is made good sooner by another pass than by a slower one.
            load = max(min_load, 0.7 * load * (1 - missed))
    return last


def ramp_up(meter: Meter, min_load: float, max_load: float, emptied: bool) -> None:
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
