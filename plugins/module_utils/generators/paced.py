"""A generator that paces itself: it is told a rate and a count, and its counters are watched until it is done."""

from __future__ import annotations

import os
import statistics
import time
from abc import abstractmethod
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from operator import sub
from pathlib import Path
from typing import Any, ClassVar

from ..errors import BenchError
from ..host.generator_folder import SLOTS
from ..values import integer, listed, number
from .base import CLOCK_ERROR, NO_ARP, PAUSED, Capture, Counts, Generator, Request, Volume, Watch, await_silence, settle
from .capture import recording
from .frames import Frames
from .pcap import frames_of, write_pcap
from .program import Program, interface_mac, is_pci
from .ring import Tap
from .traffic import FCS_BYTES, VLAN_BYTES, Traffic

POLL_S = 0.01
MAX_COUNT = 2**31 - 1


@dataclass(frozen=True)
class Sample:
    """Counters by direction."""

    earliest_s: float  # They were read between these two times, on any one clock.
    latest_s: float
    sent: tuple[int, ...]  # Of the load alone.
    received: tuple[int, ...]
    dropped: int  # By the generator's own ports.
    wire: tuple[tuple[int, ...], ...]  # The frames and the bytes that each port has sent.
    stamped: tuple[int, ...] = (0, 0)  # Latency frames that came back.
    arrived_wire: tuple[tuple[int, ...], ...] = ()  # The frames and the bytes that each direction's far port received.

    def since(self, before: Sample, directions: int) -> Sample:
        def grown(now: tuple[int, ...], then: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(one - other for one, other in zip(now[:directions], then))

        sent, received = grown(self.sent, before.sent), grown(self.received, before.received)
        stamped = grown(self.stamped, before.stamped)
        wire, arrived_wire = (
            tuple(tuple(map(sub, now, then)) for now, then in zip(own[:directions], earlier))
            for own, earlier in ((self.wire, before.wire), (self.arrived_wire, before.arrived_wire))
        )
        return Sample(
            earliest_s=self.earliest_s,
            latest_s=self.latest_s,
            sent=sent,
            received=received,
            dropped=self.dropped - before.dropped,
            wire=wire,
            stamped=stamped,
            arrived_wire=arrived_wire,
        )


class Pace:
    """How a trial's frames kept to their rate."""

    def __init__(self, rate: float, duration_s: float, burst: int) -> None:
        total = max(1, round(rate * duration_s))
        self.rate, self.burst_s = rate, burst / rate
        self.count = total if total <= MAX_COUNT else None  # Without one, only the clock ends the trial.
        self._origin_s: float | None = None
        self.lag_s = 0.0  # At the last sample before it was done.
        self.lead_s = 0.0  # The most that it has been ahead of the clock.

    def note(self, sample: Sample, elapsed_s: float) -> None:
        self.lead_s = max(self.lead_s, max(sample.sent) / self.rate - elapsed_s * (1 + CLOCK_ERROR) - self.burst_s)
        if min(sample.sent) not in (0, self.count):
            due_s = min(sample.sent) / self.rate
            if self._origin_s is None or sample.latest_s - due_s < self._origin_s:
                self._origin_s = sample.latest_s - due_s
            self.lag_s = max(0.0, sample.earliest_s - self._origin_s - due_s * (1 + CLOCK_ERROR) - self.burst_s)


class PacedGenerator(Generator):
    title: ClassVar[str]
    burst: ClassVar[int]  # The frames that leave together.
    worker_counts: ClassVar[tuple[int, ...]]  # The numbers of CPUs that it can send and receive on.
    options: ClassVar[tuple[str, ...]] = ("dir", "ports", "cpus", "main_cpu", "link_gbps", "tolerance_s")
    ends_on_request = True
    received_slack_bytes = 0  # What its count of a received frame's bytes may hold beyond the frame.

    def __init__(self, spec: dict[str, Any], traffic: Traffic | None) -> None:
        super().__init__(spec, traffic)
        self._traffic = self._two_port_traffic()
        if reason := self.obstacle(spec, self._traffic):
            raise BenchError(reason)
        self._tolerance_s = number(spec.get("tolerance_s", 0.001), "generator.tolerance_s", "s", high=0.1)
        self._link_gbps = number(spec.get("link_gbps", 0), "generator.link_gbps", "gbps")
        cpus = listed(spec.get("cpus")) or [max(os.sched_getaffinity(0))]
        self._cpus = sorted({integer(cpu, "generator.cpus") for cpu in cpus})
        self._main_cpu = integer(spec.get("main_cpu", min(os.sched_getaffinity(0))), "generator.main_cpu")
        if len(self._cpus) not in self.worker_counts:
            raise BenchError(f"{self.title} takes {' or '.join(map(str, self.worker_counts))} cpus, not {len(cpus)}")
        if is_pci(self.ports[0]) != is_pci(self.ports[1]):
            raise BenchError(f"{self.title} takes two PCI addresses or two interfaces, not one of each")
        self._programs: list[Program] = []

    @classmethod
    def obstacle(cls, spec: dict[str, Any], traffic: Traffic) -> str | None:
        if traffic.profile or traffic.transactions:
            return "traffic profiles and transactions need the trex generator"
        if any(direction.gateway and not direction.dst_mac for direction in traffic.directions):
            return f"{cls.title} {NO_ARP}"
        streams = frames_of(traffic)
        if any(field.random for frames in streams for field in frames.fields):
            return f"{cls.title} cannot draw addresses at random as the test does"
        return cls.frames_obstacle(spec, streams)

    @classmethod
    @abstractmethod
    def frames_obstacle(cls, spec: dict[str, Any], streams: list[Frames]) -> str | None: ...

    @classmethod
    @abstractmethod
    def memory_mb(cls, streams: list[Frames]) -> int: ...

    @abstractmethod
    def _open(self, cleanup: ExitStack) -> dict[str, Any]: ...

    @abstractmethod
    def _begin(self, directions: int, rate: float, count: int | None) -> None:
        """Send from the first ports, with no end if there is no count. Return once the command has been obeyed."""

    @abstractmethod
    def _end(self) -> None:
        """Stop sending, and likewise."""

    @abstractmethod
    def _sample(self, fresh: bool = True) -> Sample:
        """Read the counters. Unless `fresh`, they may be from before this call."""

    def open(self, cleanup: ExitStack) -> dict[str, Any]:
        found = self._open(cleanup)
        names = [f"{self.title}'s port {port}" for port in self.ports[::-1]]
        await_silence(lambda: dict(zip(names, self._sample().received)))
        return {"ports": self.ports, "cpus": self._cpus, "tolerance_s": self._tolerance_s, **found}

    def _take_ports(self, ports: list[str], cleanup: ExitStack) -> Program:
        directory = self.spec.get("dir", f"/opt/{self.spec['type']}")
        self._programs.append(Program(self.title, directory, ports, SLOTS[len(self._programs)], cleanup))
        self._programs[-1].check_mtu(max(self._traffic.sizes) - 18)
        return self._programs[-1]

    def _write_replay(self, program: Program, index: int) -> Path:
        """Write a direction's frames to a file. A program reads it before its ports can be asked their addresses."""
        direction, file = self._traffic.directions[index], program.folder / f"{index}.pcap"
        if program.addresses and not (direction.src_mac and direction.dst_mac):
            raise BenchError(f"{self.title} on PCI ports needs src_mac and dst_mac for this traffic")
        write_pcap(file, frames_of(self._traffic, list(map(interface_mac, self.ports)))[index])
        return file

    def send(self, request: Request, watch: Watch) -> Counts:
        return self._trial(request, watch)[0]

    def capture(self, request: Request, watch: Watch) -> Capture | None:
        """Neither program hands over frames. On interfaces the kernel sees those that arrive."""
        interfaces = [name for program in self._programs for name in program.interfaces]
        if not interfaces:
            return None
        with ExitStack() as cleanup, recording([Tap(name, 0, cleanup) for name in interfaces]) as recorder:

            def watch_and_collect() -> None:
                watch()
                recorder.collect()

            counts = self.send(request, watch_and_collect)
        return Capture(
            counts=counts,
            sent=(),
            received=tuple(recorder.frames),
            port_macs=tuple(map(interface_mac, interfaces)),
            complete=recorder.complete,
        )

    def _trial(self, request: Request, watch: Watch) -> tuple[Counts, Sample]:
        """Also return the settled counters."""
        directions = 1 if request.first_only else len(self._traffic.directions)
        pace = Pace(request.load_pps / directions, request.duration_s, self.burst)
        pauses, kernel, before = self._pauses(), self._kernel_received(), self._sample()
        now = before.since(before, directions)

        def read(fresh: bool = True) -> Sample:
            nonlocal now
            now = self._sample(fresh).since(before, directions)
            return now

        asked = time.monotonic()
        try:
            self._begin(directions, pace.rate, pace.count)
            begun = time.monotonic()
            cut = self._follow(request, watch, pace, lambda: read(fresh=False), asked)
        except BaseException:
            with suppress(BenchError):  # The first error says more.
                self._end()
            raise
        ending = time.monotonic()
        self._end()
        ended = time.monotonic()
        wait_s = max(0.002, request.late_wait_s - (ended - ending))  # Stopping was waiting too.
        forwarded, late = settle(lambda: read().received, lambda: now.sent, wait_s)

        actual_s, tolerance_s = ended - asked, self._tolerance_s
        if set(now.sent) == {pace.count}:
            actual_s = request.duration_s + min(pace.lag_s, max(0.0, actual_s - request.duration_s))
        elif cut or not pace.count:  # The commands took effect at some time before their answers.
            tolerance_s += begun - asked + ended - ending + pace.burst_s + CLOCK_ERROR * actual_s
        else:  # It has had its extra time, and was sending for all of it.
            tolerance_s = 0.0
        hasty = f"{self.title} sent faster than it was asked to" if pace.lead_s > self._tolerance_s else None
        arrived = [after - then for after, then in zip(self._kernel_received(), kernel)][::-1][:directions]
        dropped = max(0, sum(arrived) - sum(now.received) - sum(now.stamped)) if kernel else now.dropped
        spoiled = PAUSED if self._pauses() != pauses else hasty or self._wrong_size(now)
        counts = Counts(
            offered=now.sent,
            forwarded=forwarded,
            actual_s=actual_s,
            tolerance_s=tolerance_s,
            late=late,
            tg_dropped=dropped,
            spoiled=spoiled,
            sent_volume=self._volumes(now.wire, 0),
            # PROX adds the frames that its port missed to those that it received, and not their bytes.
            received_volume=() if now.dropped else self._volumes(now.arrived_wire, self.received_slack_bytes),
        )
        return counts, now

    def _volumes(self, counters: tuple[tuple[int, ...], ...], more_slack_bytes: int) -> tuple[Volume, ...]:
        """Most DPDK drivers leave the FCS out, and some count it. A port may strip a tag before it counts."""
        if any(frames and not size for frames, size in counters):  # This driver counts no bytes.
            return ()
        tagged = any(direction.vlans for direction in self._traffic.directions)
        slack_bytes = FCS_BYTES + (VLAN_BYTES if tagged else 0) + more_slack_bytes
        return tuple(Volume(frames, size + FCS_BYTES * frames, slack_bytes) for frames, size in counters)

    def _follow(self, request: Request, watch: Watch, pace: Pace, read: Callable[[], Sample], asked: float) -> bool:
        """Wait until all is sent or the time is up, and say whether the trial was cut short instead."""
        deadline = time.monotonic() + request.duration_s
        if pace.count:
            deadline += CLOCK_ERROR * request.duration_s + pace.burst_s + self._tolerance_s
        while (left_s := deadline - time.monotonic()) > 0:
            time.sleep(min(left_s, POLL_S))
            watch()
            now = read()
            pace.note(now, time.monotonic() - asked)
            if min(now.sent) == pace.count:
                break
            if (request.until and request.until()) or (left_s > 0.15 and _has_lost(request, now)):
                return True
        return False

    def _wrong_size(self, now: Sample) -> str | None:
        """Neither program says so when it refuses a size or cuts a frame short."""
        sizes = self._traffic.sizes
        for (frames, size), direction in zip(now.wire, self._traffic.directions):
            mean = statistics.fmean(sizes) + direction.added_bytes
            # A port may count the FCS and a VF's tag or not, and a trial ends anywhere in a mix.
            if size and abs(size - frames * mean) > 4 * frames + sum(sizes) - sizes[0]:
                return f"{self.title} sent frames of {size / max(1, frames):.0f} bytes, not {mean:.0f}"
        return None

    def _pauses(self) -> int:
        return sum(program.pauses() for program in self._programs)

    def _kernel_received(self) -> list[int]:
        return [count for program in self._programs for count in program.kernel_received()]

    def arrived(self) -> int:
        return sum(self._sample(fresh=False).received)


def _has_lost(request: Request, now: Sample) -> bool:
    in_flight = request.load_pps * (request.late_wait_s + now.latest_s - now.earliest_s)
    return request.max_lost is not None and sum(now.sent) - sum(now.received) > request.max_lost + in_flight
