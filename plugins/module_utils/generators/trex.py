"""The trex generator: one connection to a stateless TRex server for a whole measurement, counted by port."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any

from ..errors import BenchError
from ..host.cards import family_of
from ..host.shell import wait_until
from ..values import flag, listed, mac_address
from .base import Capture, Counts, Request, Volume, Watch, settle
from .frames import Frames
from .traffic import FCS_BYTES, Span, Traffic
from .trex_base import TrexBase, import_client
from .trex_clock import DEEP_SLEEP_S, FLUSH_S, POLL_S, Schedule, TrialClock
from .trex_counters import PortCounters
from .trex_latency import MISSED_BY_FILTER, Separated, read_stream, separate
from .trex_profile import ceiling_pps, load_profile, profile_load
from .trex_streams import (
    field_engine_obstacle,
    idle_stream,
    latency_frame,
    latency_stream,
    load_streams,
    single_streams,
    varies_in_size,
)

MIN_LATE_WAIT_S = 0.002
READ_WAIT_S = 0.02  # For a core to read the frames that its port has counted.
CAPTURE_LIMIT = 8192
AWAKE_PROFILE = "awake"
# Frames were cut if they had under this share of their bytes. It takes a few rounds of a mix to tell.
CUT_SHARE, MIN_FRAMES_TO_JUDGE = 0.6, 24


class TrexGenerator(TrexBase):
    options = (*TrexBase.options, "dst_macs", "one_way")
    captures = True
    ends_on_request = True

    def __init__(self, spec: dict[str, Any], traffic: Traffic | None) -> None:
        super().__init__(spec, traffic)
        self._dst_macs = [mac_address(mac, "generator.dst_macs") for mac in listed(spec.get("dst_macs"))]
        self._one_way = flag(spec.get("one_way", False), "generator.one_way")
        if len(self._dst_macs) not in (0, 2):
            raise BenchError("generator.dst_macs takes one address for each of the two ports")
        if reason := self.obstacle(spec, self._traffic):
            raise BenchError(reason)
        self._latency_ids: list[int] = []
        self._streams_loaded = False

    @classmethod
    def obstacle(cls, spec: dict[str, Any], traffic: Traffic) -> str | None:
        return next(filter(None, map(field_engine_obstacle, traffic.directions)), None)

    def open(self, cleanup: ExitStack) -> dict[str, Any]:
        self._api = import_client(self.spec.get("dir"))
        with self._errors("cannot connect to TRex"):
            self._connect(self._api.STLClient, cleanup)
        client = self._client
        with self._errors("TRex's ports are owned by someone else, or missing"):
            client.acquire(ports=self._ids)
        with self._errors("TRex refused the traffic"):
            client.reset(ports=self._ids)
            ports = self._await_links()
            self._families = {port: family_of(driver=info["driver"]) for port, info in zip(self._ids, ports)}
            self._macs = tuple(int(port["src_mac"].replace(":", ""), 16) for port in ports)
            if all(port.get("prom_supported") != "no" for port in ports):
                client.set_port_attr(ports=self._ids, promiscuous=True)
            traffic = self._use_profile(ports, cleanup) if self._traffic.profile else self._use_directions()
            self._load_streams()
            server = self._get_ready(ports)
            self._skew_s = self._keep_cores_awake()
            several_receive = client.get_server_system_info().get("is_multiqueue_mode", False)
        has_hdr = "--hdrh" in (server["arguments"] or ()) and not several_receive
        return {**server, "ports": self.ports, "latency_histogram": "hdr" if has_hdr else "coarse", **traffic}

    def send(self, request: Request, watch: Watch) -> Counts:
        shares = [1.0] if request.first_only else self._shares
        senders = self._ids[: len(shares)]
        with self._errors("TRex failed during a trial"):
            self._load_streams()
            self._set_latency(request.latency_pps, senders)
            counters, pauses = PortCounters(self._read, self._families, senders), self._pauses()
            try:
                schedule = self._start(request, shares)
                actual_s = TrialClock(request, schedule, counters).follow(watch)
            finally:
                ended_at = time.monotonic()
                self._stop(senders)
            wait_s = max(MIN_LATE_WAIT_S, request.late_wait_s - (time.monotonic() - ended_at))  # Stopping waited too.
            forwarded, late = settle(lambda: counters.update().received, lambda: counters.sent, wait_s)
            counts = Counts(
                offered=counters.sent,
                forwarded=forwarded,
                actual_s=actual_s,
                tolerance_s=self._tolerance_s,
                late=late,
                tg_dropped=counters.dropped,
                spoiled=self._spoiled_by_pauses(pauses),
                sent_volume=counters.sent_volume(),
                received_volume=counters.received_volume(),
                streams=sum(map(len, self._streams[: len(senders)])),
            )
            if request.latency_pps:
                return self._with_latency(counts, counters.received, request.late_wait_s)
        self._check_whole_frames(counts.sent_volume)
        return counts

    def capture(self, request: Request, watch: Watch) -> Capture:
        with self._errors("TRex failed to capture frames"), self._capturing(tx_ports=self._ids) as frames:
            counts = self.send(request, watch)
            counted = sum(counts.offered) + sum(counts.forwarded) + counts.late
            wait_s = READ_WAIT_S + self._tolerance_s + request.late_wait_s
            wait_until(lambda: self._captured_so_far() >= counted, wait_s, POLL_S)
        sent, received = self._by_port(frames, "TX"), self._by_port(frames, "RX")
        complete = len(sent) >= sum(counts.offered) and len(received) >= sum(counts.forwarded) + counts.late
        return Capture(counts=counts, sent=sent, received=received, port_macs=self._macs, complete=complete)

    def exchange(self, port: int, frames: Sequence[bytes], listen_s: float) -> list[tuple[int, bytes]]:
        client, own = self._client, [self._ids[port]]
        with self._errors("TRex failed to exchange frames"), self._capturing(tx_ports=[]) as captured:
            if frames:
                self._streams_loaded = False
                client.stop(ports=own, rx_delay_ms=0)
                client.remove_all_streams(ports=own)
                client.add_streams(single_streams(self._api, frames), ports=own)
                client.start(ports=own, force=True)
            time.sleep(listen_s)
        return list(self._by_port(captured, "RX"))

    def _use_directions(self) -> dict[str, Any]:
        """Make the streams of the described traffic, and return what a result records of them."""
        self._streams, self._latency_frames, self._latency_padding = [], [], []
        for index, direction in enumerate(self._traffic.directions):
            src_mac = direction.src_mac or Span(self._macs[index])
            dst_mac = direction.dst_mac or Span(self._macs[1 - index])
            frames = Frames(direction, self._traffic.sizes, src_mac, dst_mac)
            self._streams.append(load_streams(self._api, frames))
            self._latency_frames.append(latency_frame(direction, self._traffic.sizes[0], src_mac, dst_mac))
            self._latency_padding.append(len(self._latency_frames[-1]) - frames.lengths[0])
        self._shares = [1 / len(self._streams)] * len(self._streams)
        if any(self._latency_padding):
            return {"latency_frame_bytes": [len(frame) + FCS_BYTES for frame in self._latency_frames]}
        return {}

    def _use_profile(self, ports: list[dict[str, Any]], cleanup: ExitStack) -> dict[str, Any]:
        """Read the profile's streams, and return what a result records of them."""
        path, frame = str(self._traffic.profile), self._traffic.frame
        self._streams = load_profile(self._api, path, frame=frame, ports=self._ids, one_way=self._one_way)
        self._latency_frames = [streams[0].get_pkt() for streams in self._streams]
        self._latency_padding = [0] * len(self._streams)
        loads = [profile_load(streams, float(port["speed"])) for streams, port in zip(self._streams, ports)]
        self._shares = [load.pps / sum(each.pps for each in loads) for load in loads]
        if self._link_gbps:
            self.ceiling_pps = ceiling_pps(loads, self._link_gbps)
        if self._dst_macs:
            usual = {port["index"]: port["dest"] for port in ports if ":" in port["dest"]}
            cleanup.callback(self._aim_back, usual)
            self._aim(dict(zip(self._ids, self._dst_macs)))
        return {"profile": {"frame_bytes": [load.frame_bytes for load in loads], "shares": self._shares}}

    def _aim_back(self, dst_macs: dict[int, str]) -> None:
        with suppress(self._api.STLError):  # The server may have died, and that error is the one to show.
            self._client.stop()
            self._aim(dst_macs)

    def _load_streams(self) -> None:
        if self._streams_loaded:
            return
        self._client.stop(ports=self._ids, rx_delay_ms=0)
        self._client.remove_all_streams(ports=self._ids)
        for port, streams in zip(self._ids, self._streams):
            self._client.add_streams(streams, ports=[port])
        self._streams_loaded, self._latency_ids = True, []

    def _keep_cores_awake(self) -> float:
        """Run a stream that sends nothing beside the trials, and return how far apart the cores will then start.

        Idle cores wake up to 50 ms apart, and those that also receive wait 100 ms more for the first port alone.
        A trial would be spread over that much more time, and an overloaded DUT would seem faster than it is.
        """
        if not hasattr(self._client, "get_profiles_with_state"):  # Old clients run one set of streams on a port.
            return DEEP_SLEEP_S if self._cores > 1 else 0.0
        one_of_each_pair = {port // 2: port for port in self._ids}.values()  # A pair of ports shares its cores.
        profiles = [f"{port}.{AWAKE_PROFILE}" for port in one_of_each_pair]
        self._client.add_streams(idle_stream(self._api), ports=profiles)
        self._client.start(ports=profiles, force=True)
        time.sleep(DEEP_SLEEP_S)
        return 2 * FLUSH_S

    def _start(self, request: Request, shares: list[float]) -> Schedule:
        # The multiplier covers the latency stream too.
        rates = {port: share * request.load_pps + request.latency_pps for port, share in zip(self._ids, shares)}
        told_at = time.monotonic()
        for pps in dict.fromkeys(rates.values()):
            ports = [port for port in rates if rates[port] == pps]
            # Forcing allows a load that rounds to over line rate.
            self._client.start(ports=ports, mult=f"{pps:.6f}pps", duration=request.duration_s, force=True)
        return Schedule(
            rates_pps=tuple(rates.values()),
            told_at=told_at,
            skew_s=self._skew_s,
            rounding_frames=self._cores * max(map(len, self._streams)) + 1,
            tolerance_s=self._tolerance_s,
        )

    def _stop(self, ports: list[int]) -> None:
        """Stop sending. The client's own `stop` would also stop looking for latency frames that are on their way."""
        for port in ports:
            # Forced, since the news that the last trial has ended may reach the client during this one.
            if not (answer := self._client.ports[port].stop(force=True)):
                raise self._api.STLError(answer)

    def _check_whole_frames(self, sent: tuple[Volume, ...]) -> None:
        """Name the bug by which a card sends only the start of each frame."""
        for port, streams, volume in zip(self._ids, self._streams, sent):
            if not self._families[port].trex.sends_first_segment_only or volume.frames < MIN_FRAMES_TO_JUDGE:
                continue
            expected = profile_load(streams, 1).frame_bytes
            if volume.bytes < CUT_SHARE * expected * volume.frames and not any(map(varies_in_size, streams)):
                raise BenchError(
                    f"TRex port {port} sent frames of {volume.bytes / volume.frames:.0f} bytes, not {expected:.0f}."
                    " On this card TRex cuts frames short (trex-core issue 1205), unless its configuration has"
                    ' ext_dpdk_opt: ["--force-max-simd-bitwidth=128"], as the role trex writes it'
                )

    def _set_latency(self, pps: float, senders: list[int]) -> None:
        """Only a new stream starts with an empty histogram, so each trial gets new ones."""
        for port, stream_id in zip(self._ids, self._latency_ids):
            self._client.remove_streams(stream_id, ports=[port])
        self._latency_ids = []
        for group, port in enumerate(senders if pps else []):
            like = self._streams[group][0]
            stream = latency_stream(self._api, self._latency_frames[group], like=like, group=group, pps=pps)
            self._latency_ids.append(self._client.add_streams(stream, ports=[port]))

    def _with_latency(self, counts: Counts, received: tuple[int, ...], late_wait_s: float) -> Counts:
        """Take the latency frames out of a trial's counts, and add their histograms."""
        directions: list[Separated] = []

        def read() -> list[Separated]:
            stats = self._client.get_pgid_stats()
            directions[:] = [
                separate(read_stream(stats, group), port_sent=sent, port_received=got, port_in_time=in_time)
                for group, (sent, got, in_time) in enumerate(zip(counts.offered, received, counts.forwarded))
            ]
            return directions

        # A port counts a frame before a core has read it. Wait longer for frames that are known to have arrived.
        wait_until(lambda: all(each.histogram.received >= each.histogram.sent for each in read()), READ_WAIT_S, POLL_S)
        if any(each.overlooked for each in directions):
            wait_until(lambda: not any(each.overlooked for each in read()), late_wait_s + self._tolerance_s, POLL_S)
        if any(each.overlooked and not each.histogram.buckets for each in directions):
            self.latency_fault = MISSED_BY_FILTER
        return replace(
            counts,
            offered=tuple(direction.offered for direction in directions),
            forwarded=tuple(direction.forwarded for direction in directions),
            latency=tuple(direction.histogram for direction in directions),
            sent_volume=self._unpadded(counts.sent_volume, [each.histogram.sent for each in directions]),
            received_volume=self._unpadded(counts.received_volume, [each.latency_arrived for each in directions]),
        )

    def _unpadded(self, volumes: tuple[Volume, ...], latency_frames: list[int]) -> tuple[Volume, ...]:
        """Leave out the bytes by which latency frames were made longer than the test's."""
        return tuple(
            replace(volume, bytes=volume.bytes - frames * padding)
            for volume, frames, padding in zip(volumes, latency_frames, self._latency_padding)
        )

    @contextmanager
    def _capturing(self, *, tx_ports: list[int]) -> Iterator[list[dict[str, Any]]]:
        """Yield a list that holds the captured frames once the block has ended."""
        client = self._client
        frames: list[dict[str, Any]] = []
        with ExitStack() as undo:
            client.set_service_mode(self._ids)
            undo.callback(client.set_service_mode, self._ids, enabled=False)
            capture = client.start_capture(tx_ports=tx_ports, rx_ports=self._ids, limit=CAPTURE_LIMIT)
            undo.callback(client.stop_capture, capture["id"], frames)
            yield frames

    def _captured_so_far(self) -> int:
        return sum(capture["count"] for capture in self._client.get_capture_status().values())

    def _by_port(self, frames: list[dict[str, Any]], origin: str) -> tuple[tuple[int, bytes], ...]:
        return tuple((self._ids.index(each["port"]), each["binary"]) for each in frames if each["origin"] == origin)
