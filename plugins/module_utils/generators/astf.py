"""TRex's stateful mode. A load is transactions a second, and a transaction that fails is the loss."""

from __future__ import annotations

import importlib
import ipaddress
import time
from contextlib import ExitStack
from typing import Any

from ..errors import BenchError
from ..host.shell import wait_until
from .base import QUIET_S, Counts, Request, Watch
from .traffic import Span, Traffic
from .trex_base import CHECK_EVERY_S, TrexBase, import_client

SERVER_PORT = 8080
MAX_START_S = 10.0
MAX_DRAIN_S = 0.4  # Less than TRex's first retransmission takes.
TIMING_S = 0.004  # Two readings of the counters.
MAX_STRETCH = 0.05


class AstfGenerator(TrexBase):
    measures_latency = False
    stops_early = False

    def __init__(self, spec: dict[str, Any], traffic: Traffic | None) -> None:
        super().__init__(spec, traffic)
        assert traffic and traffic.transactions
        self._shape, self._forward = traffic.transactions, traffic.directions[0]
        self._payload_bytes = self._shape.payload_bytes(int(traffic.frame))
        self._sessions = self._forward.src_ip.count * self._shape.ports
        if self._ids != [0, 1]:
            raise BenchError("stateful TRex has its clients on port 0 and its servers on port 1")

    def open(self, cleanup: ExitStack) -> dict[str, Any]:
        self._api = import_client(self.spec.get("dir"))
        self._astf = importlib.import_module("trex.astf.api")
        with self._errors("cannot connect to TRex, which needs --astf for transactions"):
            self._connect(self._astf.ASTFClient, cleanup)
        with self._errors("TRex's ports are owned by someone else"):
            self._client.acquire()
        with self._errors("TRex refused the traffic"):
            self._client.reset()
            ports = self._await_links()
            dst_macs = {port: way.dst_mac for port, way in zip(self._ids, self._traffic.directions)}
            self._aim({port: mac.first.to_bytes(6, "big").hex(":") for port, mac in dst_macs.items() if mac})
            return {**self._get_ready(ports), "mode": "astf"}

    def send(self, request: Request, watch: Watch) -> Counts:
        # A stateful DUT is measured at its scale only if every trial goes through each session once.
        whole = self._shape.stateful and not request.first_only
        count = self._sessions if whole else max(1, round(request.load_pps * request.duration_s))
        intended_s = count / request.load_pps
        tolerance_s = min(max(self._tolerance_s, TIMING_S), MAX_STRETCH * intended_s)
        with self._errors("TRex failed during a trial"):
            self._load(self._profile(count))
            before, pauses = self._read(), self._pauses()
            self._client.start(mult=request.load_pps, nc=True)
            try:
                seen = self._follow(request, count, before[0], tolerance_s, watch)
            finally:
                self._client.stop()
            offered, completed = self._outcome(**self._client.get_traffic_stats())
            dropped = sum(now["ierrors"] - before[port]["ierrors"] for port, now in self._read().items())
            spoiled = self._spoiled_by_pauses(pauses)
        actual_s = max(intended_s, self._taken_s(seen, offered, completed))
        return Counts(
            (offered,), (completed,), actual_s, tolerance_s, 0, dropped, spoiled, intended_s=intended_s if whole else 0
        )

    def _load(self, profile: Any) -> None:
        """The client's `stop` can return while the server still clears the last trial away."""
        deadline = time.monotonic() + MAX_START_S
        while True:
            try:
                self._client.load_profile(profile)
                return
            except self._api.STLError as error:
                if "Invalid state" not in error.brief() or time.monotonic() > deadline:
                    raise
                time.sleep(0.005)

    def _follow(
        self, request: Request, count: int, before: dict[str, int], tolerance_s: float, watch: Watch
    ) -> list[tuple[float, int]]:
        """Let the trial run its time. Return the frames that the clients had sent at moments near its end.

        In this mode the cores wait for each other and start together, and TRex ends at its count of transactions.
        The counters of connections reach the client up to a second late, so the port's own counters time a trial.
        """
        each, intended_s = self._shape.frames[0], count / request.load_pps
        seen: list[tuple[float, int]] = []

        def sent() -> int:
            frames = self._read()[0]["opackets"] - before["opackets"]
            seen.append((time.monotonic(), frames))
            return frames

        if not wait_until(sent, MAX_START_S, 0.001):
            raise BenchError(f"TRex sent nothing in {MAX_START_S:g} s")
        started = seen[-1][0] - min(intended_s, max(0, seen[-1][1] - each) / each / request.load_pps)
        while (left_s := started + intended_s - time.monotonic()) > 0:
            time.sleep(min(left_s, CHECK_EVERY_S))
            watch()
        while request.patient and (frames := sent()) < count * each:
            watch()
            if not wait_until(lambda: sent() > frames, 1.0, CHECK_EVERY_S / 10):
                break
        # A transaction is several round trips, and each may wait as long as a frame may.
        patience_s = tolerance_s + request.late_wait_s * (1 if self._shape.protocol == "udp" else each)
        if wait_until(lambda: sent() >= count * each, patience_s, 0.001):
            answers = before["ipackets"] + count * self._shape.frames[1]
            wait_until(lambda: self._read()[0]["ipackets"] >= answers, request.late_wait_s, 0.001)
            time.sleep(min(request.late_wait_s, CHECK_EVERY_S / 10))  # For TRex to read what its port has counted.
        else:
            # Frames were lost, or TRex lags. Stopping it would end open connections, and the DUT would get the blame.
            self._client.update(mult=0.001)
            deadline, frames = time.monotonic() + MAX_DRAIN_S, sent()
            quiet_s = max(QUIET_S, tolerance_s, request.late_wait_s)
            while time.monotonic() < deadline and wait_until(lambda: sent() > frames, quiet_s, 0.001):  # noqa: B023
                frames = seen[-1][1]
        return [(moment - started, frames) for moment, frames in seen]

    def _taken_s(self, seen: list[tuple[float, int]], offered: int, completed: int) -> float:
        """Return when the clients had done their part. A TCP connection that failed may have sent only its SYN."""
        each = self._shape.frames[0]
        least = completed * each + (offered - completed) * (each if self._shape.protocol == "udp" else 1)
        return next((moment for moment, frames in seen if frames >= least), seen[-1][0])

    def _outcome(self, client: dict[str, int], server: dict[str, int]) -> tuple[int, int]:
        """Return the transactions begun, and those that ended with no frame lost."""
        shape = self._shape
        if shape.protocol == "udp":
            return client.get("udps_connects", 0), client.get("udps_rcvpkt", 0) // shape.frames[1]
        begun = client.get("tcps_connattempt", 0)
        done = min(side.get("tcps_connects", 0) for side in (client, server))
        if shape.data_frames:
            done = client.get("tcps_rcvbyte", 0) // (shape.data_frames * self._payload_bytes)
        # A retransmission would hide a loss.
        resent = sum(
            side.get(name, 0) for side in (client, server) for name in ("tcps_rexmttimeo", "tcps_rexmttimeo_syn")
        )
        return begun, max(0, min(done, begun - resent))

    def _profile(self, count: int) -> Any:
        api, (client, server) = self._astf, self._programs()
        clients, servers = (
            api.ASTFIPGenDist(ip_range=_ends(span), distribution="seq")
            for span in (self._forward.src_ip, self._forward.dst_ip)
        )
        hosts = api.ASTFIPGen(glob=api.ASTFIPGenGlobal(ip_offset="0.0.0.1"), dist_client=clients, dist_server=servers)
        template = api.ASTFTemplate(
            client_template=api.ASTFTCPClientTemplate(program=client, ip_gen=hosts, limit=count, port=SERVER_PORT),
            server_template=api.ASTFTCPServerTemplate(program=server, assoc=api.ASTFAssociationRule(port=SERVER_PORT)),
        )
        settings = api.ASTFGlobalInfo()
        if self._shape.data_frames:
            settings.tcp.mss = self._payload_bytes + 12  # TRex takes its timestamps out of this.
        return api.ASTFProfile(
            default_ip_gen=hosts, templates=template, default_c_glob_info=settings, default_s_glob_info=settings
        )

    def _programs(self) -> tuple[Any, Any]:
        shape, payload = self._shape, "x" * max(0, self._payload_bytes)
        client, server = (self._astf.ASTFProgram(stream=shape.protocol == "tcp") for _ in range(2))
        if shape.protocol == "udp":
            server.recv_msg(shape.frames[0])
            for _ in range(shape.frames[0]):
                client.send_msg(payload)
                server.send_msg(payload)
            client.recv_msg(shape.frames[1])
            return client, server
        client.connect()
        server.accept()
        for _ in range(shape.data_frames):
            client.send(payload)
            client.recv(len(payload))
            server.recv(len(payload))
            server.send(payload)
        if not shape.data_frames:
            client.recv(0)
            server.wait_for_peer_close()
        return client, server


def _ends(span: Span) -> list[str]:
    return [str(ipaddress.IPv4Address(address)) for address in (span.first, span.first + span.count - 1)]
