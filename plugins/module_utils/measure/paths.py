"""Whether frames cross the DUT at all, in each direction and to the right port."""

from __future__ import annotations

import time
from dataclasses import replace

from ..generators.base import Counts, Request
from .failure import Fault, Kind, MeasurementError
from .meter import PATIENT_WAIT_S, Meter
from .steady_loss import SLOWEST_PPS

CHECK_PPS, CHECK_S = 4800.0, 0.02
CHECK_PATIENCE_S = 5.0
# Above 11 in 12, so that IMIX fails when only its largest frames are lost.
CHECK_SHARE = 0.95
MARKER_FRAMES = 500


def check_directions(meter: Meter, load: float, first_only: bool, wait_s: float) -> Fault | None:
    """Send a few frames until nearly all come back, and say what is wrong if they never do."""
    request = Request(load, CHECK_S, wait_s, first_only=first_only)
    deadline, attempts = time.monotonic() + CHECK_PATIENCE_S, 1
    while fault := _fault(meter, meter.send(request)):
        if time.monotonic() > deadline and attempts > 2:
            slow_wait_s = max(1.0, wait_s)
            if _fault(meter, meter.send(replace(request, late_wait_s=slow_wait_s))):
                return fault
            if slow_wait_s == wait_s:
                return None
            text = f"frames take over {wait_s:g} s to come back; raise late_wait_s"
            raise MeasurementError(Fault(Kind.ERROR, text))
        attempts += 1
        if wait_s >= PATIENT_WAIT_S and request.load_pps > SLOWEST_PPS:  # They were not late, so the DUT may be slow.
            request = replace(request, load_pps=request.load_pps / 2, duration_s=request.duration_s * 2)
        time.sleep(0.25)  # A link, a switch's port or a neighbour entry may come up late.
    return None


def send_marker(meter: Meter, load: float) -> None:
    """Send a burst from the first port alone. The DUT's counters then show where its cable ends."""
    meter.send(Request(load, MARKER_FRAMES / load, meter.pacing.late_wait_s, first_only=True))


def _fault(meter: Meter, counts: Counts) -> Fault | None:
    done = "transactions ended" if meter.unit == "cps" else "frames came back"
    failing = {
        index: f"{forwarded} of {offered} {done}{meter.where(index)}"
        for index, (offered, forwarded) in enumerate(zip(counts.offered, counts.forwarded))
        if forwarded <= CHECK_SHARE * offered
    }
    return Fault(Kind.DEAD_PATH, "; ".join(failing.values()), min(failing)) if failing else None
