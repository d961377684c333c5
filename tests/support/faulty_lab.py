"""A generator and a DUT that exist only in memory, on a virtual clock, either of which may have one fault.

The DUT's capacity and noise are those of a simulated device. Captures hold real frames.
"""

from __future__ import annotations

import struct
from dataclasses import dataclass
from unittest import mock

import numpy as np
from ansible_collections.dataplane.bench.plugins.module_utils.generators.base import Capture, Counts, Generator, Volume
from ansible_collections.dataplane.bench.plugins.module_utils.generators.pcap import frames_of
from ansible_collections.dataplane.bench.plugins.module_utils.generators.traffic import parse_traffic
from ansible_collections.dataplane.bench.plugins.module_utils.measure import paths, session
from ansible_collections.dataplane.bench.plugins.module_utils.measure.methods import SESSIONS
from ansible_collections.dataplane.bench.plugins.module_utils.measure.options import MODULES

from tests.support.journal import measured

MACS = (0x020000000010, 0x020000000011)
# What each kind of generator can tell, after the real one that it stands for.
KINDS = ("builtin", "trex", "prox", "command")


@dataclass(frozen=True)
class Faults:
    """Each is off at its default."""

    from_s: float = 0.0  # They begin after so many seconds of traffic,
    until_s: float = np.inf  # and end after so many.
    dead_flows: range = range(0)  # Of the first direction.
    doubled_flows: range = range(0)
    loss_ratio: float = 0.0
    capacity_share: float = 1.0
    added_bytes: int = 0
    hairpin: bool = False
    wrong_mac: bool = False
    sent_share: float = 1.0  # The generator's, as are the next two.
    clock_share: float = 1.0
    sent_added_bytes: int = 0


NONE = Faults()


def traffic_of(flows, frame=128):
    last = f"{(flows - 1) // 256}.{(flows - 1) % 256}"
    return {
        "frame": frame,
        "directions": [
            {"src_ip": f"198.18.0.0-198.18.{last}", "dst_ip": "198.19.0.0"},
            {"src_ip": f"198.19.0.0-198.19.{last}", "dst_ip": "198.18.0.0"},
        ],
    }


def _hits(flows, cycle, first, count):
    """Count the frames from number `first` on that belong to these flows."""

    def below(number):
        return number // cycle * len(flows) + len(range(flows.start, min(flows.stop, number % cycle), flows.step))

    return below(first + count) - below(first)


class FaultyLab(Generator):
    stops_early = False

    def __init__(self, kind, device, traffic, faults=NONE, hiccups=0.0):
        """`hiccups` is the share of trials, at any load, in which a noisy host loses a burst of frames."""
        super().__init__({"type": kind, "ports": [] if kind == "command" else ["a", "b"]}, parse_traffic(traffic))
        self.kind, self.device, self._faults, self._hiccups = kind, device, faults, hiccups
        self.resumes_flows = kind == "builtin"
        self.requests, self._next, self._capacity_pps = [], 0, device.capacity_pps
        self._frames = frames_of(self.traffic, MACS)

    def open(self, cleanup):
        return {}

    def monotonic(self):
        return self.device.clock_s

    def sleep(self, seconds):
        self.device.clock_s += seconds

    @property
    def faults(self):
        return self._faults if self._faults.from_s <= self.device.clock_s < self._faults.until_s else NONE

    def _survivors(self, request, faults):
        """Return the share of a trial's frames that load and noise let through."""
        self.requests.append(request)
        self.device.capacity_pps = self._capacity_pps * faults.capacity_share
        offered, forwarded = self.device.trial(request.load_pps * faults.sent_share, request.duration_s)
        rng = self.device.rng
        if rng.random() < self._hiccups:
            forwarded -= min(forwarded, 1 + int(forwarded * rng.exponential(0.01) / request.duration_s))
        return (forwarded - rng.binomial(forwarded, faults.loss_ratio)) / offered

    def send(self, request, watch):
        faults, directions = self.faults, 1 if request.first_only else 2
        share = self._survivors(request, faults)
        each = max(1, round(request.load_pps * request.duration_s * faults.sent_share / directions))
        first, flows = self._next if self.resumes_flows else 0, self.traffic.flows
        self._next += each
        passed = each - _hits(faults.dead_flows, flows, first, each) + _hits(faults.doubled_flows, flows, first, each)
        forwarded = [int(passed * share), int(each * share)][:directions]
        if faults.hairpin:
            forwarded = forwarded[::-1] if directions == 2 and self.kind != "builtin" else [0] * directions
        if self.kind == "builtin" and faults.added_bytes:  # It knows a frame by its last bytes.
            forwarded = [0] * directions
        offered = [each] * directions
        if self.kind == "command":
            offered, forwarded = [sum(offered)], [sum(forwarded)]
        return self._counts(offered, forwarded, request.duration_s, faults)

    def _counts(self, offered, forwarded, duration_s, faults):
        size = np.mean(self.traffic.sizes) + faults.sent_added_bytes
        sent = tuple(Volume(count, round(count * size)) for count in offered)
        received = tuple(Volume(count, round(count * (size + faults.added_bytes))) for count in forwarded)
        volumes = {} if self.kind == "builtin" else {"sent_volume": sent, "received_volume": received}
        return Counts(tuple(offered), tuple(forwarded), duration_s * faults.clock_share, **volumes)

    def capture(self, request, watch):
        if self.kind not in ("builtin", "trex"):
            return None
        faults, numbered = self.faults, self.kind == "builtin"
        share = self._survivors(request, faults)
        numbers = np.array(request.frame_numbers) if numbered else np.arange(len(request.frame_numbers))
        sent, received = [], []
        for port, frames in enumerate(self._frames[: 1 if request.first_only else 2]):
            gap_start = self.device.rng.integers(len(numbers))
            for serial, (number, header) in enumerate(zip(numbers.tolist(), frames.headers(numbers), strict=True)):
                length = frames.lengths[number % len(frames.lengths)]
                tail = struct.pack("!HHI", port, serial, len(self.requests)) if numbered else bytes(8)
                frame = header.tobytes().ljust(length - 8, b"\0") + tail
                sent.append((port, frame))
                if (serial - gap_start) % len(numbers) >= (1 - share) * len(numbers):
                    received += self._through(faults, port, number % self.traffic.flows, frame)
        ways = range(1 if request.first_only else 2)
        forwarded = [sum(port == 1 - way for port, _ in received) for way in ways]
        counts = self._counts([len(numbers)] * len(ways), forwarded, request.duration_s, faults)
        return Capture(counts, tuple(sent), tuple(received), MACS, numbered=numbered)

    @staticmethod
    def _through(faults, port, flow, frame):
        out = port if faults.hairpin else 1 - port
        mac = 0x02DEAD000001 if faults.wrong_mac and out else MACS[out]
        length = len(frame) + faults.added_bytes
        frame = (mac.to_bytes(6, "big") + frame[6:]).ljust(length, b"\0")[:length]
        if port == 0 and flow in faults.dead_flows:
            return []
        return [(out, frame)] * (2 if port == 0 and flow in faults.doubled_flows else 1)

    def run(self, method, **options):
        """Return what the method's module would."""
        defaults = {name: spec["default"] for name, spec in MODULES[method][1].items() if "default" in spec}
        params = {**defaults, "generator": {}, "max_load_pps": self.device.max_load_pps, **options}
        with mock.patch.object(session, "make_generator", lambda *_: self), mock.patch.object(paths, "time", self):
            return measured(SESSIONS[method](params))
