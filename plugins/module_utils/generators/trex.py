"""The trex generator: one connection to a TRex server for a whole measurement, counted by port."""

from __future__ import annotations

import importlib
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from ..errors import BenchError
from ..host.shell import wait_until
from ..search.histogram import Histogram
from ..values import integer, number
from .base import NO_ARP, PAUSE_COUNTER, PAUSED, Counts, Generator, Request, Watch, await_silence, settle
from .frames import Frames
from .traffic import Span, Traffic
from .trex_streams import latency_stream, load_streams, single_streams

CLIENT_PATH = "automation/trex_control_plane/interactive"
CHECK_EVERY_S = 0.1
MAX_WAKE_S = 0.2


class _Counters:
    """The ports' counters since a trial began, by direction. Each update is one exchange with the server."""

    def __init__(self, read: Callable[[], dict[int, Any]], ports: list[int], directions: int) -> None:
        self._read, self._senders, self._receivers = read, ports[:directions], ports[::-1][:directions]
        self._before = read()

    def update(self) -> _Counters:
        now = self._read()

        def since(counter: str, ports: list[int]) -> tuple[int, ...]:
            return tuple(now[port][counter] - self._before[port][counter] for port in ports)

        self.sent, self.received = since("opackets", self._senders), since("ipackets", self._receivers)
        self.missing, self.dropped = sum(self.sent) - sum(self.received), sum(since("ierrors", self._receivers))
        return self


class TrexGenerator(Generator):
    options = ("dir", "ports", "rpc_port", "publisher_port", "tolerance_s", "link_gbps")
    role = "trex"
    captures = True
    ends_on_request = True

    def __init__(self, spec: dict[str, Any], traffic: Traffic | None) -> None:
        super().__init__({"ports": [0, 1], **spec}, traffic)
        self._traffic = self._two_port_traffic()
        self._ids = [integer(port, "generator.ports") for port in self.ports]
        self._tolerance_s = number(spec.get("tolerance_s", 10e-6), "generator.tolerance_s", "s", high=0.1)
        self._link_gbps = number(spec.get("link_gbps", 0), "generator.link_gbps", "gbps")
        self._rpc_port = integer(spec.get("rpc_port", 4501), "generator.rpc_port", high=65535)
        self._publisher_port = integer(spec.get("publisher_port", 4500), "generator.publisher_port", high=65535)
        if any(direction.gateway and not direction.dst_mac for direction in self._traffic.directions):
            raise BenchError(f"TRex {NO_ARP}")
        self._frames: list[Frames] = []
        self._latency_ids: list[int] = []

    def open(self, cleanup: ExitStack) -> dict[str, Any]:
        self._api = api = import_client(self.spec.get("dir"))
        with self._errors("cannot connect to TRex"):
            self._client = client = api.STLClient(
                server="127.0.0.1", sync_port=self._rpc_port, async_port=self._publisher_port
            )
            client.connect()
        cleanup.callback(self._disconnect)
        with self._errors("TRex's ports are owned by someone else, or missing"):
            client.acquire(ports=self._ids)
        with self._errors("TRex refused the traffic"):
            client.reset(ports=self._ids)
            ports = self._await_links()
            if all(port.get("prom_supported") != "no" for port in ports):
                client.set_port_attr(ports=self._ids, promiscuous=True)
            self._senders = self._add_streams([Span(int(port["src_mac"].replace(":", ""), 16)) for port in ports])
            self._await_silence()
            self._find_pause_counters()
            version = client.get_server_version()["version"]
        drivers = [port["driver"] for port in ports]
        return {"version": version, "ports": self.ports, "drivers": drivers, "tolerance_s": self._tolerance_s}

    def _await_links(self) -> list[dict[str, Any]]:
        deadline = time.monotonic() + 15
        while down := [port for port in self._client.get_port_info(self._ids) if port["link"] != "UP"]:
            if time.monotonic() > deadline:
                raise BenchError(f"TRex port {down[0]['index']} ({down[0]['pci_addr']}) has no link; check its cable")
            time.sleep(0.1)
        ports: list[dict[str, Any]] = self._client.get_port_info(self._ids)
        for port in ports:
            if float(port["speed"]) < self._link_gbps:
                raise BenchError(
                    f"TRex port {port['index']} ({port['pci_addr']}) came up at {port['speed']:g} Gbps,"
                    f" not {self._link_gbps:g};"
                    " check the cable, or set the port's gbps in the inventory"
                )
        return ports

    def _add_streams(self, macs: list[Span]) -> list[int]:
        """Return the ports that send."""
        if self._traffic.profile:
            load = self._api.STLProfile.load
            streams = [
                load(self._traffic.profile, direction=i, port_id=port).get_streams() for i, port in enumerate(self._ids)
            ]
        else:
            for index, direction in enumerate(self._traffic.directions):
                ends = direction.src_mac or macs[index], direction.dst_mac or macs[1 - index]
                self._frames.append(Frames(direction, self._traffic.sizes, *ends))
            streams = [load_streams(self._api, frames) for frames in self._frames]
        for port, each in zip(self._ids, streams):
            self._client.add_streams(each, ports=[port])
        return self._ids[: len(streams)]

    def _await_silence(self) -> None:
        await_silence(lambda: {f"TRex port {port}": each["ipackets"] for port, each in self._read().items()})

    def send(self, request: Request, watch: Watch) -> Counts:
        senders = self._senders[:1] if request.first_only else self._senders
        # The multiplier covers the latency stream too.
        port_pps = request.load_pps / len(senders) + request.latency_pps
        with self._errors("TRex failed during a trial"):
            self._set_latency(request.latency_pps)
            counters, pauses = _Counters(self._read, self._ids, len(senders)), self._pauses()
            # Forcing allows a load that rounds to over line rate.
            self._client.start(ports=senders, mult=f"{port_pps:.3f}pps", duration=request.duration_s, force=True)
            try:
                actual_s = self._wait(request, port_pps, counters, watch)
            finally:
                ended = time.monotonic()
                self._client.stop(ports=senders, rx_delay_ms=20 if request.latency_pps else 0)
            wait_s = max(0.002, request.late_wait_s - (time.monotonic() - ended))  # Stopping was waiting too.
            forwarded, late = settle(lambda: counters.update().received, lambda: counters.sent, wait_s)
            offered, latency = counters.sent, self._latency(len(senders)) if request.latency_pps else ()
            spoiled = self._spoiled_by_pauses(pauses)
        if latency:
            offered = tuple(count - histogram.sent for count, histogram in zip(offered, latency))
            forwarded = tuple(max(0, count - histogram.received) for count, histogram in zip(forwarded, latency))
        return Counts(offered, forwarded, actual_s, self._tolerance_s, late, counters.dropped, spoiled, latency)

    def exchange(self, port: int, frames: Sequence[bytes], listen_s: float) -> list[tuple[int, bytes]]:
        client, captured = self._client, list[dict[str, Any]]()
        with self._errors("TRex failed to exchange frames"):
            client.set_service_mode(self._ids)
            capture = client.start_capture(rx_ports=self._ids, limit=1000)
            if frames:
                own = [self._ids[port]]
                client.remove_all_streams(ports=own)
                client.add_streams(single_streams(self._api, frames), ports=own)
                client.start(ports=own, force=True)
            time.sleep(listen_s)
            client.stop_capture(capture["id"], captured)
            client.set_service_mode(self._ids, enabled=False)
        return [(self._ids.index(each["port"]), each["binary"]) for each in captured]

    def _wait(self, request: Request, port_pps: float, counters: _Counters, watch: Watch) -> float:
        """Wait for the trial's time to pass. A TRex that lags stretches a trial, so it is not waited for."""
        # An idle core sleeps for up to 50 ms, so the trial is timed from its first frames.
        wait_until(lambda: all(counters.update().sent), MAX_WAKE_S, 0.001)
        started = time.monotonic() - max(0, min(counters.sent) - 1) / port_pps
        in_flight = request.load_pps * request.late_wait_s
        while (left_s := started + request.duration_s - time.monotonic()) > 0:
            time.sleep(min(left_s, CHECK_EVERY_S))
            watch()
            if request.until and request.until():
                return time.monotonic() - started
            may_stop = request.max_lost is not None and left_s > 1.5 * CHECK_EVERY_S
            if may_stop and counters.update().missing > (request.max_lost or 0) + in_flight:
                return time.monotonic() - started
        if self._tolerance_s > 0.001:  # Longer than stopping takes anyway.
            whole = int(port_pps * request.duration_s)
            wait_until(lambda: min(counters.update().sent) >= whole, self._tolerance_s, 0.001)
        return request.duration_s

    def arrived(self) -> int:
        return sum(port["ipackets"] for port in self._read().values())

    def _read(self) -> dict[int, Any]:
        stats = self._client.get_stats(ports=self._ids)
        return {port: stats[port] for port in self._ids}

    def _find_pause_counters(self) -> None:
        client = self._client
        names = client.get_xstats(self._ids[0]) if hasattr(client, "get_xstats") else ()  # Old clients lack it.
        self._counts_pauses = any(map(PAUSE_COUNTER.fullmatch, names))

    def _spoiled_by_pauses(self, before: int) -> str | None:
        paused = self._pauses() != before
        return PAUSED if paused else None

    def _pauses(self) -> int:
        ports = self._ids if self._counts_pauses else []
        return sum(
            n for port in ports for name, n in self._client.get_xstats(port).items() if PAUSE_COUNTER.fullmatch(name)
        )

    def _set_latency(self, pps: float) -> None:
        if pps and not self._frames:
            raise BenchError("latency is not measured with a traffic profile")
        if pps or self._latency_ids:  # Only a new stream starts with an empty histogram.
            for port, stream_id in zip(self._ids, self._latency_ids):
                self._client.remove_streams(stream_id, ports=[port])
            self._latency_ids = [
                self._client.add_streams(latency_stream(self._api, frames, group, pps), ports=[port])
                for group, (port, frames) in enumerate(zip(self._ids, self._frames if pps else []))
            ]

    def _latency(self, directions: int) -> tuple[Histogram, ...]:
        decode = importlib.import_module("hdrh.histogram").HdrHistogram.decode
        stats, histograms = self._client.get_pgid_stats(), []
        for group in range(directions):
            encoded = stats["latency"][group]["latency"].get("hdrh")
            if encoded is None:
                raise BenchError("TRex keeps no latency histograms; start it with --hdrh")
            steps = decode(encoded).get_recorded_iterator()
            buckets = tuple((float(step.value_iterated_to), step.count_at_value_iterated_to) for step in steps)
            histograms.append(Histogram(buckets, stats["flow_stats"][group]["tx_pkts"]["total"]))
        return tuple(histograms)

    def _disconnect(self) -> None:
        with suppress(self._api.STLError):
            self._client.disconnect(stop_traffic=True, release_ports=True)

    @contextmanager
    def _errors(self, what: str) -> Iterator[None]:
        try:
            yield
        except self._api.STLError as error:
            raise BenchError(
                f"{what}: " + " ".join(re.sub(r"\x1b\[[\d;]*m|\*\*\*", "", error.brief()).split())
            ) from None


def import_client(directory: str | None) -> Any:
    """Import the client that came with the server, or with no folder, the one that is installed."""
    if directory:
        sys.path.insert(0, os.path.join(directory, CLIENT_PATH))
    try:
        return importlib.import_module("trex_stl_lib.api")
    except ImportError as error:
        raise BenchError(
            f"cannot import TRex's client with {sys.executable}: {error}; check generator.dir, or run the role trex"
        ) from None
