"""Capturing a little of the test's traffic until each of its flows has come back once, and no more than once."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import replace

from ..generators.base import CAPTURE_FRAMES, Request
from ..generators.headers import Flow
from .arrival import Arrival
from .captured import Seen, examine
from .failure import Fault, Kind, MeasurementError
from .meter import Meter
from .steady_loss import Pass, lighter

ATTEMPTS = 4
FEWEST_FRAMES = 48
SEARCHED_BATCHES = 64


def flows_to_cover(meter: Meter) -> int:
    """Return how many frames of one direction hold every flow."""
    traffic = meter.generator.traffic
    if not traffic:
        return 1
    # TRex walks the flows once for each size of a mix, so the commonest size must get through them all.
    return traffic.flows * len(traffic.sizes) // traffic.sizes.count(traffic.sizes[0])


class FlowCheck:
    def __init__(self, meter: Meter, arrivals: Sequence[Arrival], load_each_way: float) -> None:
        self._meter, self._arrivals, self._load_each_way = meter, arrivals, load_each_way
        traffic = meter.generator.traffic
        self._flows = traffic.flows if traffic else 1
        self._frames = min(CAPTURE_FRAMES, max(FEWEST_FRAMES, flows_to_cover(meter)))
        if traffic and traffic.profile:  # One of its directions may send nearly all.
            self._frames = CAPTURE_FRAMES // 2
        self._random = random.Random(0)

    def sample(self, directions: int, first_only: bool = False) -> list[Seen]:
        """Check all flows, or some from all over their range. Return nothing if the generator cannot capture."""
        if self._flows <= self._frames:
            numbers = list(range(self._frames))
        else:
            numbers = [0, *self._random.sample(range(1, self._flows - 1), self._frames - 2), self._flows - 1]
        return self._check(numbers, directions, first_only)

    def search(self, directions: int) -> None:
        """Look through many flows for one that never comes back, where the generator can send chosen ones."""
        if not self._meter.generator.resumes_flows or self._flows <= self._frames:
            return
        count = min(self._flows, SEARCHED_BATCHES * CAPTURE_FRAMES)
        numbers = self._random.sample(range(self._flows), count)
        for first in range(0, count, CAPTURE_FRAMES):
            self._check(numbers[first : first + CAPTURE_FRAMES], directions, first_only=False)

    def _check(self, numbers: list[int], directions: int, first_only: bool) -> list[Seen]:
        """Noise hits other flows each time, so only what is wrong in every attempt counts."""
        load, always = self._load_each_way * directions, list[Seen]()
        for _ in range(ATTEMPTS):
            request = Request(
                load_pps=load,
                duration_s=len(numbers) * directions / load,
                late_wait_s=self._meter.pacing.patient_wait_s,
                first_only=first_only,
                frame_numbers=tuple(numbers),
            )
            capture = self._meter.capture(request)
            if not capture:
                return []
            seen = examine(capture, self._meter.generator, self._arrivals)
            always = [_common(*pair) for pair in zip(always, seen)] if always else seen
            if not any(each.missing or each.doubled for each in always):
                return always
            if not all(each.received_sizes for each in seen):  # The whole path is dead, and no one flow.
                return seen
            load = lighter(Pass(load, capture.counts))
        raise MeasurementError(self._fault(always))

    def _fault(self, always: list[Seen]) -> Fault:
        index, seen = max(enumerate(always), key=lambda pair: (len(pair[1].missing), len(pair[1].doubled)))
        kind, flows, what = (Kind.STEADY_LOSS, seen.missing, "never comes back")
        if not flows:
            kind, flows, what = (Kind.DUPLICATES, seen.doubled, "comes back more often than it is sent")
        flow = min(flows, key=_order)
        text = f"the flow from {flow} {what}{self._meter.where(index)}, even at a light load"
        if len(flows) > 1:
            text += f"; the same holds for {len(flows) - 1:,} more of the flows that were tried"
        return Fault(kind, text, index, str(flow))


def _common(before: Seen, now: Seen) -> Seen:
    return replace(now, missing=before.missing & now.missing, doubled=before.doubled & now.doubled)


def _order(flow: Flow) -> tuple[int, ...]:
    return flow.src_ip, flow.dst_ip, flow.src_port or 0, flow.dst_port or 0
