"""The wrk generator: HTTP clients behind the TG's first port, and nginx behind its second unless the DUT serves."""

from __future__ import annotations

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import BenchError
from ..host.cores import list_text
from ..host.daemon import Daemon
from ..host.nginx import nginx_argv
from ..host.shell import read, run
from ..values import choice, cpu_list, integer, listed, mac_address, mapping, number
from .base import Watch
from .station import FIRST_PORT, Station, Tunnel
from .traffic import parse_direction

MAX_BODY_BYTES = 100_000
PERCENTILES = (50, 90, 99, 99.9)
ERRORS = {"connect": "connect errors", "read": "read errors", "write": "write errors", "timeout": "timeouts"}
ERRORS["status"] = "replies that were not 2xx"
PROBE_S = 3
_REPORT = f"""done = function(summary, latency)
  local e = summary.errors
  print(string.format('{{"us":%d,"requests":%d,"errors":[%d,%d,%d,%d,%d],"latency":[%s]}}',
    summary.duration, summary.requests, {", ".join(f"e.{name}" for name in ERRORS)},
    table.concat({{{", ".join(f"latency:percentile({each})" for each in PERCENTILES)}, latency.max}}, ",")))
end
"""
_PROBE = f"""import http.client, sys
try:
    connection = http.client.HTTPConnection(sys.argv[1], timeout={PROBE_S}, source_address=("", int(sys.argv[2])))
    connection.request("GET", "/index.html")
    reply = connection.getresponse()
    print(reply.status, len(reply.read()))
except (OSError, http.client.HTTPException) as error:
    print(getattr(error, "strerror", None) or repr(error))
"""


class NoAnswerError(BenchError):
    """Not even a refusal came back."""


@dataclass(frozen=True)
class Burst:
    """One run of wrk."""

    actual_s: float
    replies: int
    errors: dict[str, int]
    latency_us: dict[str, float]
    frames: int = 0
    opened: int = 0
    unanswered: int = 0
    busy: float = 0.0  # The share of their time that the clients' or the server's CPUs worked, whichever is more.


class Wrk:
    """The constructor checks its options and touches nothing; `open` takes the ports."""

    def __init__(self, generator: object, traffic: object, connections: int, client_ports: int) -> None:
        spec = mapping(generator, "the wrk generator", ("type", "ports", "cpus"))
        choice(spec.get("type", "wrk"), "generator type for HTTP", ["wrk"])
        given = mapping(traffic, "traffic", ("frame", "directions", "http"))
        items = [mapping(item, "traffic.directions") for item in listed(given.get("directions"))]
        self._ports = [str(port) for port in listed(spec.get("ports"))][: len(items)]
        if len(items) not in (1, 2) or len(set(self._ports)) != len(items):
            raise BenchError("wrk needs a direction and a port for its clients, and for nginx unless the DUT serves")
        self._tunnels = [_tunnel(item.pop("vxlan", None)) for item in items]
        self._directions = [parse_direction(item, f"traffic.directions[{i}]") for i, item in enumerate(items)]
        if any(each.version != 4 or each.vlans for each in self._directions):
            raise BenchError("wrk runs over untagged IPv4 only")
        self.body_bytes = integer(given.get("frame", 0), "the size of an HTTP body", "bytes", high=MAX_BODY_BYTES)
        self._cpus = cpu_list(spec.get("cpus"), "generator.cpus")
        self._probe_ports = iter(range(FIRST_PORT - 1, 0, -1))
        self._connections, self._client_ports = connections, client_ports

    def open(self, cleanup: ExitStack) -> dict[str, Any]:
        cpus = self._cpus or sorted(os.sched_getaffinity(0))
        half = len(cpus) // 2 if len(self._ports) == 2 else 0
        self._client_cpus, self._server_cpus = cpus[half:][: self._connections], cpus[:half] or cpus
        files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, files))
        self._folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        (self._folder / "report.lua").write_text(_REPORT)
        self._client, *servers = (
            Station(port, direction, tunnel, self._client_ports, cleanup)
            for port, direction, tunnel in zip(self._ports, self._directions, self._tunnels)
        )
        self._nginx = Daemon(self._folder, "nginx")
        for server in servers:
            listen = "80 backlog=65535 reuseport"
            argv = nginx_argv(self._folder, self._server_cpus, listen, self.body_bytes, self._connections)
            self._nginx.start([*server.enter(), *argv], (self._folder / "nginx.pid").exists, 30)
        version = re.search(r"wrk (\S+)", run("wrk", "--version", check=False))
        return {
            "type": "wrk",
            "version": version[1] if version else "unknown",
            "ports": self._ports,
            "client_cpus": self._client_cpus,
            "server_cpus": self._server_cpus if servers else [],
        }

    def probe(self) -> None:
        """Make one request. wrk would not tell a server that is down from a slow one, nor a redirect from a reply."""
        port = next(self._probe_ports)  # The clients may have used theirs up.
        answer = self._client.run(sys.executable, "-S", "-c", _PROBE, self._client.peer, port).strip()
        server = f"the HTTP server at {self._client.peer}"
        if "timed out" in answer:
            raise NoAnswerError(f"{server} did not answer in {PROBE_S} s")
        if not answer[:1].isdigit():
            raise BenchError(f"{server} is down: {answer} {self._nginx.tail(5)}".strip())
        status, size = map(int, answer.split())
        if status // 100 != 2 or size != self.body_bytes:
            raise BenchError(f"{server} answered {status} with {size} bytes, not 200 with {self.body_bytes}")

    def burst(self, closing: bool, duration_s: int, watch: Watch) -> Burst:
        argv = [*self._client.enter(), "taskset", "-c", list_text(self._client_cpus), "wrk"]
        argv += ["-t", str(len(self._client_cpus)), "-c", str(self._connections), "-d", str(duration_s)]
        argv += ["-s", f"{self._folder}/report.lua", *(["-H", "Connection: close"] if closing else [])]
        before = self._client.counters()
        meters = [_cpu_meter(self._client_cpus), *([_cpu_meter(self._server_cpus)] if self._nginx.pid else [])]
        output = _watched([*argv, f"http://{self._client.peer}/index.html"], watch)
        busy = max(meter() for meter in meters)
        frames, opened, unanswered = (now - then for now, then in zip(self._client.counters(), before))
        return Burst(*parse_report(output), frames, opened, unanswered, busy)


def _watched(argv: list[str], watch: Watch) -> str:
    pipe = subprocess.PIPE
    with subprocess.Popen(argv, stdout=pipe, stderr=subprocess.STDOUT, text=True, start_new_session=True) as process:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    return process.communicate(timeout=0.2)[0]
                watch()
        finally:
            if process.poll() is None:
                os.killpg(process.pid, 9)


def parse_report(output: str) -> tuple[float, int, dict[str, int], dict[str, float]]:
    try:
        report = json.loads(output.strip().splitlines()[-1])
        errors = {name: int(report["errors"][index]) for index, name in enumerate(ERRORS)}
        names = [*(f"p{each}" for each in PERCENTILES), "max"]
        latency = {name: float(report["latency"][index]) for index, name in enumerate(names)}
        return number(report["us"], "us", low=1) / 1e6, int(report["requests"]), errors, latency
    except (ValueError, LookupError, TypeError, BenchError):
        raise BenchError(f"wrk's output cannot be read: {output.strip()[-500:] or 'it printed nothing'}") from None


def _cpu_meter(cpus: Sequence[int]) -> Callable[[], float]:
    """Return a function that gives the share of their time that these CPUs have worked since."""

    def ticks() -> tuple[int, int]:
        rows = {name: rest for name, *rest in map(str.split, read(Path("/proc/stat")).splitlines())}
        own = [list(map(int, rows[f"cpu{cpu}"][:8])) for cpu in cpus]
        return sum(row[3] + row[4] for row in own), sum(map(sum, own))

    idle, total = ticks()

    def share() -> float:
        now = ticks()
        return 1 - (now[0] - idle) / max(1, now[1] - total)

    return share


def _tunnel(value: object) -> Tunnel | None:
    if value is None:
        return None
    spec = mapping(value, "vxlan", Tunnel.__dataclass_fields__)
    parse_direction({key: spec.get(key) for key in ("src_ip", "dst_ip")}, "vxlan")
    vni = integer(spec.get("vni"), "vxlan.vni", high=2**24 - 1)
    return Tunnel(vni, str(spec["src_ip"]), str(spec["dst_ip"]), mac_address(str(spec.get("dst_mac")), "vxlan.dst_mac"))
