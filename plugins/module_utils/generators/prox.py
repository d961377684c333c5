"""The prox generator: a PROX for each port, started for one measurement or already running elsewhere."""

from __future__ import annotations

import math
import os
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from ..errors import BenchError
from ..host.af_packet import af_packet_device
from ..host.dpdk import pci_arguments, virtual_arguments
from ..host.prox_config import READY, Section, prox_config
from ..host.shell import wait_until
from ..values import integer, listed
from .base import Counts, Request, Watch
from .frames import Frames
from .paced import PacedGenerator, Sample
from .pcap import MAX_FILE_MB, cycle, cycle_mb, frames_of
from .program import Program, check_speed, is_pci
from .prox_control import ProxControl, parse_address
from .prox_latency import BUCKETS, LatencyLog
from .prox_port import ProxPort
from .prox_streams import STAMP_AT, needs_file, receiver_task, sender_task, stamp_offsets, stamp_period
from .traffic import Traffic

FILE_FRAMES = 1 << 16
STANDARD_BYTES = 1522
LATENCY_UPDATE_MS = 50  # Slow, since the histogram of an update that is not read in time is gone.
NIC_BUCKET_BITS, KERNEL_BUCKET_BITS = 12, 18
PORT = {"rx desc": 2048, "tx desc": 2048}
# Its only socket that is not open to the network has a fixed name in /tmp.
_WITH_OWN_TMP = ("unshare", "--mount", "sh", "-c", 'mount --bind "$0" /tmp && exec stdbuf -oL "$@"')


class ProxGenerator(PacedGenerator):
    title, role = "PROX", "prox"
    burst = 1
    worker_counts = (1, 2, 4)
    options = (*PacedGenerator.options, "address", "bucket_bits")

    def __init__(self, spec: dict[str, Any], traffic: Traffic | None) -> None:
        self._addresses = [parse_address(address) for address in listed(spec.get("address"))]
        if "address" in spec and (len(self._addresses), len(set(self._addresses))) != (2, 2):
            raise BenchError("generator.address must list two different control sockets, one for each port's PROX")
        super().__init__({"ports": [0, 1], **spec} if self._addresses else spec, traffic)
        usual = NIC_BUCKET_BITS if self._addresses or is_pci(self.ports[0]) else KERNEL_BUCKET_BITS
        self._bucket_bits = integer(spec.get("bucket_bits", usual), "generator.bucket_bits", low=11, high=24)
        self._ends: list[ProxPort] = []
        self._period = 0  # In a latency trial, every so many frames belong to the latency stream.
        self._sent_before = [0, 0]

    @classmethod
    def frames_obstacle(cls, spec: dict[str, Any], streams: list[Frames]) -> str | None:
        replayed = list(filter(needs_file, streams))
        if "address" in spec:
            if replayed or any(pair != (STAMP_AT, STAMP_AT) for pair in stamp_offsets(streams)):
                return "a PROX that runs elsewhere sends only IPv4 whose fields step together, and IMIX only untagged"
            if _longest(streams) > STANDARD_BYTES:
                return "a PROX that runs elsewhere sends no jumbo frames"
        if any(cycle(frames) > FILE_FRAMES or cycle_mb(frames) > MAX_FILE_MB for frames in replayed):
            return "PROX cannot step these fields in turn, and they make too many frames for it to replay"
        return None

    @classmethod
    def memory_mb(cls, streams: list[Frames]) -> int:
        buffers = 2 * (8192 + max(cycle(frames) if needs_file(frames) else 0 for frames in streams))
        return 2 * (128 + math.ceil(buffers * (max(2048, _longest(streams)) + 512) / 2**20))

    def _open(self, cleanup: ExitStack) -> dict[str, Any]:
        addresses = self._addresses or [self._launch(index, cleanup) for index in range(2)]
        self._ends = ends = [ProxPort(ProxControl(address, cleanup)) for address in addresses]
        first, second, third = (end.read(fresh=True).at_s for end in (*ends, ends[0]))
        if not first < second < third:
            raise BenchError("the two PROXes must run on one machine, since one times the frames of the other")
        macs = [mac for program in self._programs for mac in program.await_links(self._link_gbps)]
        for index, end in enumerate(ends if self._addresses else ()):
            mac, mbps = end.link()
            check_speed(f"PROX's port {index}", mbps, self._link_gbps)
            macs.append(mac)
        self.received_slack_bytes = max(end.received_slack_bytes() for end in ends)
        streams = frames_of(self._traffic, macs)
        self._offsets = stamp_offsets(streams)
        for end, frames in zip(ends, [*streams, None]):
            end.shape(frames)
        range_us = round(BUCKETS * 2**self._bucket_bits * 1e6 / ends[0].hz)
        return {"version": ends[0].version, "latency_range_us": range_us, **({"cpus": None} if self._addresses else {})}

    def _launch(self, index: int, cleanup: ExitStack) -> str:
        """Start a port's PROX, and return its socket."""
        program, streams = self._take_ports(self.ports[index : index + 1], cleanup), frames_of(self._traffic)
        replayed = index < len(streams) and needs_file(streams[index])
        file = f"/tmp/{self._write_replay(program, index).name}" if replayed else None
        share = max(1, len(self._cpus) // 2)
        cpus, offsets = self._cpus[index * share :][:share] or self._cpus, stamp_offsets(streams)
        tasks: dict[int, list[Section]] = {cpus[0]: [sender_task(offsets[index][0], file)]}
        tasks.setdefault(cpus[-1], []).append(receiver_task(offsets[1 - index][1], self._bucket_bits))
        # Its master must be another CPU than its workers', but may be moved afterwards.
        master = min({*range(os.cpu_count() or 1)} - {*cpus}, key=lambda cpu: cpu != self._main_cpu, default=None)
        if master is None:
            raise BenchError("PROX needs a machine with one CPU more than its workers have")
        jumbo = _longest(streams) > STANDARD_BYTES
        port = {**PORT, "mtu size": _longest(streams) - 14} if jumbo else PORT
        eal = ["--file-prefix", program.prefix, *self._port_arguments(program, streams, jumbo)]
        (program.folder / "prox.cfg").write_text(prox_config(eal, [port], master, tasks))
        argv = [*_WITH_OWN_TMP, program.folder, "./prox", "-f", "/tmp/prox.cfg", "-u", "-o", "cli", "-l", "/dev/null"]
        program.start([*argv, "-r", "0.01"], lambda: READY in program.daemon.tail(500))
        for thread in program.control_threads():
            os.sched_setaffinity(thread, {self._main_cpu})
        return str(program.folder / "prox.sock")

    def _port_arguments(self, program: Program, streams: list[Frames], jumbo: bool) -> list[str]:
        if program.addresses:
            return pci_arguments(program.addresses)
        (name,) = program.interfaces
        # The af_packet driver claims a limit of 1518 bytes, and PROX believes it.
        device = f"--vdev=net_pcap0,rx_iface_in={name},tx_iface={name}" if jumbo else af_packet_device(0, name, 1500)
        return virtual_arguments([device], self.memory_mb(streams) // 2)

    def _begin(self, directions: int, rate: float, count: int | None) -> None:
        if self._period:
            rate *= self._period / (self._period - 1)
            count = count and count + (count - 1) // (self._period - 1)
        for end in self._ends[:directions]:
            end.start(rate, count)
        for end in self._ends[:directions]:
            end.sync()

    def _end(self) -> None:
        for end in self._ends:
            end.stop()
        for end in self._ends:
            end.sync()

    def _sample(self, fresh: bool = True) -> Sample:
        readings = [end.read(fresh) for end in self._ends]
        stamps = self._stamps([reading.sent for reading in readings])
        return Sample(
            min(reading.at_s for reading in readings),
            max(reading.at_s for reading in readings),
            tuple(reading.sent - count for reading, count in zip(readings, stamps)),
            tuple(reading.plain for reading in readings[::-1]),
            sum(reading.dropped for reading in readings),
            tuple(reading.wire for reading in readings),
            tuple(reading.stamped for reading in readings[::-1]),
            tuple(reading.arrived_wire for reading in readings[::-1]),
        )

    def _stamps(self, sent: list[int]) -> list[int]:
        return [(now - then) // self._period if self._period else 0 for now, then in zip(sent, self._sent_before)]

    def send(self, request: Request, watch: Watch) -> Counts:
        if not request.latency_pps:
            return super().send(request, watch)
        directions = 1 if request.first_only else len(self._traffic.directions)
        logs = [LatencyLog(self._bucket_bits) for _ in range(directions)]
        with ExitStack() as cleanup:
            self._sent_before = [end.read(fresh=True).sent for end in self._ends]
            for end, log in zip(self._ends[::-1], logs):
                end.log = log
                cleanup.callback(setattr, end, "log", None)
            counts, last, sent = self._stamped_trial(request, watch, directions)
            whole = self._flush(logs, last.stamped)
        # If none was recognised, they may have come back with their stamps elsewhere, and been counted as load.
        found = zip(counts.forwarded, last.stamped, sent)
        return replace(
            counts,
            forwarded=tuple(count if seen else max(0, count - stamps) for count, seen, stamps in found),
            spoiled=counts.spoiled or (None if whole else "a part of PROX's latency histogram was not read in time"),
            latency=tuple(log.histogram(stamps) for log, stamps in zip(logs, sent)),
        )

    def _stamped_trial(self, request: Request, watch: Watch, directions: int) -> tuple[Counts, Sample, list[int]]:
        """Also return the latency frames that each direction sent."""
        self._period = stamp_period(request.load_pps / directions, request.latency_pps, len(self._traffic.sizes))
        try:
            for end, (offset, _) in zip(self._ends, self._offsets):
                end.stamp(offset, self._period)
                end.update_every(LATENCY_UPDATE_MS)
            counts, last = self._trial(request, watch)
            return counts, last, self._stamps([end.read().sent for end in self._ends])
        finally:
            self._period = 0
            for end in self._ends:
                end.stamp(0, 0)

    def _flush(self, logs: list[LatencyLog], stamped: tuple[int, ...]) -> bool:
        """A receiver hands over its latest samples only as more frames arrive, so send it single ones."""
        for _ in range(6):
            waiting = [end for end, log, count in zip(self._ends, logs, stamped) if log.received < count]
            if not waiting:
                break
            expected = sum(self._sample().received) + len(waiting)
            for end in waiting:
                end.start(1e5, 1)
            wait_until(lambda: sum(self._sample().received) >= expected, 0.5, 0)  # noqa: B023
            self._end()
            self._sample()
        return tuple(log.received for log in logs) == stamped


def _longest(streams: list[Frames]) -> int:
    return max(max(frames.lengths) for frames in streams)
