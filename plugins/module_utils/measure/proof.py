"""The proof, before and after a method's trials, that the test's frames cross the DUT as planned."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..generators.traffic import UDP, Traffic
from .arrival import Arrival
from .captured import Seen
from .failure import Fault, Kind, MeasurementError
from .flows import FlowCheck, flows_to_cover
from .meter import Meter
from .paths import CHECK_PPS, check_directions, send_marker
from .prepare import learn, ramp_up
from .sizes import CountedSizes, Tally
from .steady_loss import Pass, prove_lossless

CLAIMS = ("agreement", "light_load", "sent_size", "received_size", "port", "address", "flows")
LIGHT_SHARE, LIGHT_S = 0.1, 0.1  # Of what the DUT has forwarded, and for how long.
LIGHT_BESIDE_CAPTURE_S = 0.05  # A capture is a light load too.
EVERY_FLOW_S = 1.0  # A light load goes on for up to so long, if it then holds every flow.
CAPTURE_PPS = 9000.0  # In each direction.
FEWEST_FRAMES = 100


class FrameProof:
    """Proves as much as the generator can tell, and raises a `MeasurementError` at the first thing that is wrong.

    In order: a few frames cross in each direction, the DUT learns every flow, a capture shows each frame's port, size
    and addresses, and a light load loses nothing. Byte counters are judged in every trial, through the meter.
    """

    def __init__(self, meter: Meter, arrivals: Sequence[Arrival], min_load: float, max_load: float) -> None:
        self._meter, self._min_load, self._max_load = meter, min_load, max_load
        self._traffic = traffic = meter.generator.traffic
        self._has_ports = bool(meter.generator.ports and traffic)
        self._transactions = traffic.transactions if traffic else None
        self._directions = len(arrivals)  # Until a trial has shown how many a profile has.
        # A direction that sends alone may use only its own share of the maximum load.
        self._load_each_way = min(CHECK_PPS, max_load / len(arrivals))
        self._sizes = CountedSizes(arrivals, meter.where, summed=not self._has_ports)
        if not self._transactions:
            meter.sizes = self._sizes
        self._flows = FlowCheck(meter, arrivals, min(CAPTURE_PPS, max_load / len(arrivals)))
        self._captured = [(Tally(), Tally()) for _ in arrivals]
        self._proved: set[str] = set()
        self.notes: list[str] = []

    def before(self) -> None:
        meter, traffic = self._meter, self._traffic
        if self._transactions:
            self._check_paths(first_only=True)
            if self._transactions.stateful:
                ramp_up(meter, self._min_load, self._max_load, self._transactions.needs_reset)
        elif traffic and self._has_ports:
            self._before_with_ports(traffic)
        else:
            self._prove_light_load(self._min_load)

    def after(self) -> None:
        meter = self._meter
        if self._transactions:
            if not self._transactions.needs_reset:  # Emptying the table would undo what the DUT must still show.
                self._check_paths(first_only=True, after=True)
            return
        if self._has_ports:
            self._check_ports()
            self._check_sample()
        rates = [trial.forwarded / trial.actual_s for trial in meter.trials]
        carried_pps = statistics.median(rates) if rates else self._min_load
        self._prove_light_load(
            min(self._max_load, max(LIGHT_SHARE * carried_pps, min(self._min_load, carried_pps / 2)))
        )

    def _before_with_ports(self, traffic: Traffic) -> None:
        meter = self._meter
        opens = any(direction.opens_sessions for direction in traffic.directions)
        self._check_paths(first_only=opens)
        if traffic.profile:
            self._directions = len(meter.last_counts.offered)
        flows = flows_to_cover(meter)
        frames = flows * self._directions
        # A table of sessions or MAC addresses must hold every flow. Elsewhere learning only warms the caches.
        remembered = any(way.protocol == UDP or (way.src_mac and way.src_mac.count > 1) for way in traffic.directions)
        learnt_frames = flows if opens else frames
        loads = self._min_load, self._max_load
        if opens:
            loads = min(self._min_load, self._max_load / self._directions), self._max_load
        last = learn(meter, learnt_frames, 0.01 if remembered else learnt_frames / 2, loads, opens)
        if opens:
            self._check_paths(first_only=False)
        self._check_ports()
        self._check_sample()
        self._prove_every_flow(frames, last.load_pps, [last] if learnt_frames == frames else [])

    def _check_paths(self, first_only: bool, after: bool = False) -> None:
        meter = self._meter
        load = min(CHECK_PPS, self._max_load)
        if first_only and not self._transactions:
            load = self._load_each_way
        wait_s = meter.pacing.patient_wait_s if after else meter.pacing.late_wait_s
        fault = check_directions(meter, load, first_only, wait_s)
        if not fault:
            return
        if not self._transactions:
            self._explain(fault, first_only)
        if not after:
            send_marker(meter, self._load_each_way)
        raise MeasurementError(fault)

    def _explain(self, fault: Fault, first_only: bool) -> None:
        """Raise what a capture shows, where that says more than that frames are missing."""
        try:
            self._flows.sample(len(self._meter.last_counts.offered), first_only)
        except MeasurementError as error:
            raise MeasurementError(replace(error.fault, text=f"{fault.text}; {error.fault.text}")) from None

    def _check_ports(self) -> None:
        """While both ports send as much, counters cannot tell frames that cross from frames that turn back."""
        meter = self._meter
        fault = check_directions(meter, self._load_each_way, True, meter.pacing.patient_wait_s)
        if fault:
            both = check_directions(meter, self._load_each_way, False, meter.pacing.patient_wait_s)
            if both:
                self._explain(both, first_only=False)
                raise MeasurementError(both)
            if self._directions == 2:
                text = f"{fault.text} when the other port was silent, so the DUT sends frames back where they came from"
                raise MeasurementError(Fault(Kind.WRONG_PORT, text, 0))
        self._proved.add("port")

    def _check_sample(self) -> None:
        seen = self._flows.sample(self._directions)
        for tallies, each in zip(self._captured, seen):
            for tally, sizes in zip(tallies, (each.sent_sizes, each.received_sizes)):
                tally.add(len(sizes), sum(sizes))
        if _all_came_back(seen):
            self._proved.add("address")

    def _prove_every_flow(self, frames: int, load: float, earlier: Sequence[Pass]) -> None:
        try:
            proved = prove_lossless(self._meter, load, frames, earlier)
        except MeasurementError as error:
            if error.fault.kind is Kind.STEADY_LOSS:
                self._flows.search(self._directions)
            raise
        if not proved:
            self.notes.append("no pass over all flows was free of loss, though the loss varied as noise does")
        elif self._traffic and self._traffic.directions:  # Nothing says how many flows a profile has.
            self._proved.add("flows")

    def _prove_light_load(self, load: float) -> None:
        load = max(load, 1.0)
        seconds = LIGHT_BESIDE_CAPTURE_S if "address" in self._proved else LIGHT_S
        frames = max(FEWEST_FRAMES, round(load * seconds))
        every_flow = flows_to_cover(self._meter) * self._directions
        if every_flow <= load * EVERY_FLOW_S:  # Most generators begin each trial at the first flow.
            frames = max(frames, every_flow)
        if prove_lossless(self._meter, load, frames, whole=False):
            self._proved.add("light_load")

    def record(self, failed: bool = False) -> dict[str, Any]:
        """Return the result's `frame_proof`. A measurement that failed has proved nothing."""
        counted = any(tally.frames for tally in self._sizes.sent)
        tallies = list(zip(self._sizes.sent, self._sizes.received)) if counted else self._captured
        arrivals = self._sizes.arrivals[: self._directions]
        shares = _shares(self._meter.offered, len(arrivals))
        directions = [
            {
                "planned_bytes": None if self._transactions else arrival.planned_bytes,
                "sent_bytes": _rounded(sent.mean_bytes),
                "received_bytes": _rounded(received.mean_bytes),
                "share": share,
            }
            for arrival, (sent, received), share in zip(arrivals, tallies, shares)
        ]
        proved = set(self._proved)
        if not self._transactions:
            proved.add("agreement")
        for claim, key in (("sent_size", "sent_bytes"), ("received_size", "received_bytes")):
            if all(direction[key] for direction in directions):
                proved.add(claim)
        size_from = "counters" if counted else "capture" if "sent_size" in proved else None
        frame_bytes = _frame_bytes(directions)
        return {
            "proved": [claim for claim in CLAIMS if claim in proved and not failed],
            "size_from": size_from,
            "directions": directions,
            "frame_bytes": frame_bytes,
            "frame": self._label(frame_bytes),
        }

    def _label(self, frame_bytes: float | None) -> str | None:
        if self._traffic and self._traffic.directions:
            return self._traffic.frame
        return f"{frame_bytes:.0f}" if frame_bytes else None


def _all_came_back(seen: Sequence[Seen]) -> bool:
    return bool(seen) and all(each.received_sizes for each in seen)


def _rounded(size: float | None) -> float | None:
    return None if size is None else round(size, 2)


def _shares(offered: Counter[int], directions: int) -> list[float]:
    total = sum(offered.values())
    return [round(offered[index] / total, 4) if total else 1 / directions for index in range(directions)]


def _frame_bytes(directions: list[dict[str, Any]]) -> float | None:
    """Return the size that bandwidth is reckoned from. Both of a planned test's directions cross its widest link."""
    if all(direction["planned_bytes"] for direction in directions):
        return float(max(direction["planned_bytes"] for direction in directions))
    if all(direction["sent_bytes"] for direction in directions):
        return float(round(sum(direction["sent_bytes"] * direction["share"] for direction in directions), 2))
    return None
