"""The builtin generator: real frames through AF_PACKET, on any two Linux interfaces."""

from __future__ import annotations

import os
import random
import socket
import struct
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from ..errors import BenchError, unknown
from ..values import integer
from .base import Capture, Counts, Generator, Request, Watch, settle
from .capture import exchange, recording
from .frames import Frames
from .latency_probe import LatencyProbe
from .neighbours import Neighbour
from .numbered import NumberedStream, send_numbered
from .ring import Sender, Tap, sending_socket
from .traffic import Span, Traffic

NET = Path("/sys/class/net")
BURST = 64
TOLERANCE_S = 0.001
STALL_S = 0.001  # A pass of the loop that takes longer lost its CPU.
MAX_CATCH_UP_S = 0.05
CHECK_EVERY_S = 0.05


class BuiltinGenerator(Generator):
    options = ("ports", "cpu")
    captures = True
    ends_on_request = True
    resumes_flows = True

    def __init__(self, spec: dict[str, Any], traffic: Traffic | None) -> None:
        super().__init__(spec, traffic)
        self._traffic = self._two_port_traffic()
        if self._traffic.profile:
            raise BenchError("a traffic profile needs the trex generator")
        self._cpu = integer(spec["cpu"], "generator.cpu") if "cpu" in spec else None
        self._serial = random.getrandbits(16)
        self._frames: list[Frames] = []
        self._senders: list[Sender] = []
        self._taps: list[Tap] = []
        self._probes: list[LatencyProbe] = []
        self._sockets: list[socket.socket] = []

    def open(self, cleanup: ExitStack) -> dict[str, Any]:
        self._cleanup = cleanup
        self._macs = macs = [self._take_port(port) for port in self.ports]
        try:
            for index, direction in enumerate(self._traffic.directions):
                src_mac, dst_mac = direction.src_mac or Span(macs[index]), direction.dst_mac
                if direction.address:
                    neighbour = Neighbour(self.ports[index], src_mac.first, direction, cleanup)
                    dst_mac = dst_mac or (Span(neighbour.resolve()) if direction.gateway else None)
                self._frames.append(Frames(direction, self._traffic.sizes, src_mac, dst_mac or Span(macs[1 - index])))
                self._senders.append(Sender(self.ports[index], self._frames[-1], cleanup))
            self._taps = [Tap(port, 0, cleanup) for port in self.ports[::-1]]  # Where each direction arrives.
        except PermissionError:
            raise BenchError("the builtin generator needs CAP_NET_RAW; set become: true") from None
        if self._cpu is not None:
            os.sched_setaffinity(0, {self._cpu})
        with suppress(PermissionError):
            os.nice(-15)
        Path("/proc/self/timerslack_ns").write_text("1000")
        return {"ports": self.ports, "cpu": self._cpu}

    def _take_port(self, port: str) -> int:
        """Check a port and return its MAC address."""
        if port not in os.listdir(NET):
            raise unknown("interface", port, os.listdir(NET))
        if (NET / port / "operstate").read_text().strip() not in ("up", "unknown"):
            raise BenchError(f"{port} has no link; bring it up and check its cable")
        mtu, needed = int((NET / port / "mtu").read_text()), max(self._traffic.sizes) - 18
        if mtu < needed:
            raise BenchError(f"{port} has an MTU of {mtu}, and the largest frame needs {needed}")
        # A TG that routes would send the returning frames on, out of the lab.
        if any(direction.version == 6 for direction in self._traffic.directions):
            ipv6 = Path("/proc/sys/net/ipv6/conf")
            if ipv6.exists() and all(
                (ipv6 / name).read_text() == value
                for name, value in (("all/forwarding", "1\n"), (f"{port}/disable_ipv6", "0\n"))
            ):
                raise BenchError(f"this host would route the test frames on; set net.ipv6.conf.{port}.disable_ipv6=1")
        forwarding = Path(f"/proc/sys/net/ipv4/conf/{port}/forwarding")
        if forwarding.read_text() != "0\n":
            forwarding.write_text("0")
            self._cleanup.callback(forwarding.write_text, "1")
        return int((NET / port / "address").read_text().replace(":", ""), 16)

    def send(self, request: Request, watch: Watch) -> Counts:
        senders = self._senders[:1] if request.first_only else self._senders
        for sender, tap, direction in zip(senders, self._taps, self._traffic.directions):
            signature = self._signature()
            sender.sign(signature)
            if direction.encrypted:
                tap.expect_esp()
            else:
                tap.expect(signature)
        probes = self._latency_probes() if request.latency_pps else []
        for probe in probes:
            probe.start(self._signature())
        dropped = self._port_drops()
        sent = [0] * len(senders)
        try:
            actual_s, stalled_s = self._pace(request, sent, probes, watch)
        finally:
            offered = tuple(count - sender.withdraw() for count, sender in zip(sent, senders))
        forwarded, late = settle(
            lambda: [tap.count() for tap in self._taps[: len(sent)]], lambda: offered, request.late_wait_s
        )
        tolerance_s = TOLERANCE_S + min(stalled_s, max(0.0, actual_s - request.duration_s))
        latency = tuple(probe.histogram() for probe in probes)
        return Counts(offered, forwarded, actual_s, tolerance_s, late, self._port_drops() - dropped, latency=latency)

    def exchange(self, port: int, frames: Sequence[bytes], listen_s: float) -> list[tuple[int, bytes]]:
        return exchange(self.ports, port, frames, listen_s)

    def capture(self, request: Request, watch: Watch) -> Capture:
        self._sockets = self._sockets or [sending_socket(port, self._cleanup) for port in self.ports]
        streams = [
            NumberedStream(sock, frames, request.frame_numbers, self._signature())
            for sock, frames in zip(self._sockets, self._frames[:1] if request.first_only else self._frames)
        ]
        with recording(self._taps[::-1]) as recorder:
            counts = send_numbered(streams, request, recorder, watch)
        return Capture(
            counts=counts,
            sent=tuple((port, frame) for port, stream in enumerate(streams) for frame in stream.sent),
            received=tuple(recorder.frames),
            port_macs=tuple(self._macs),
            complete=recorder.complete,
            numbered=True,
        )

    def _pace(self, request: Request, sent: list[int], probes: list[LatencyProbe], watch: Watch) -> tuple[float, float]:
        """Send each frame when it is due. Return the seconds taken, and how many of them stalls excuse.

        A generator that is merely too slow gets no extra time.
        """
        clock, rate = time.perf_counter, request.load_pps / len(sent)
        total = max(1, round(rate * request.duration_s))
        senders = list(enumerate(self._senders[: len(sent)]))
        stalled_s = woke = next_probe = 0.0
        next_check, started = CHECK_EVERY_S, clock()
        while True:
            now = clock() - started
            if now - woke > STALL_S:
                stalled_s = min(MAX_CATCH_UP_S, stalled_s + now - woke)
            woke = now
            if now > request.duration_s + stalled_s + TOLERANCE_S:
                return now, stalled_s
            due = min(total, int(now * rate) + 1)
            for index, sender in senders:
                if sent[index] < due:
                    sent[index] += sender.send(min(BURST, due - sent[index]))
            if probes and now >= next_probe:
                next_probe = max(next_probe + 1 / request.latency_pps, now - STALL_S)
                for probe in probes:
                    probe.collect()
                    probe.send()
            if min(sent) == total:
                if not any(sender.pending for _, sender in senders):
                    return max(request.duration_s, clock() - started), stalled_s
                for _, sender in senders:
                    sender.send(0)
            if now >= next_check:
                next_check = now + CHECK_EVERY_S
                watch()
                if request.until and request.until():
                    return now, stalled_s
                # Allow for the frames in flight: a stop that settled counters do not confirm wastes the trial.
                in_flight = request.load_pps * request.late_wait_s
                if request.max_lost is not None and self._missing(sent) > request.max_lost + in_flight:
                    return clock() - started, stalled_s
            idle_s = min(min(sent) / rate, next_probe if probes else next_check, next_check) - (clock() - started)
            if idle_s > 25e-6:
                time.sleep(idle_s)
                woke += idle_s

    def arrived(self) -> int:
        return sum(tap.count() for tap in self._taps)

    def _missing(self, sent: list[int]) -> int:
        return sum(count - tap.count() for count, tap in zip(sent, self._taps))

    def _signature(self) -> bytes:
        """New for each stream of each trial. A word and its complement leave any checksum as it was."""
        self._serial = self._serial % 0xFFFE + 1
        return struct.pack("!HH", self._serial, self._serial ^ 0xFFFF)

    def _latency_probes(self) -> list[LatencyProbe]:
        # Opened on first use, because arrival stamps slow every frame on the host.
        self._probes = self._probes or [
            LatencyProbe(self.ports[index], self.ports[1 - index], frames, self._cleanup)
            for index, frames in enumerate(self._frames)
        ]
        return self._probes

    def _port_drops(self) -> int:
        counters = ("rx_missed_errors", "rx_fifo_errors")
        return sum(max(int((NET / port / "statistics" / name).read_text()) for name in counters) for port in self.ports)
