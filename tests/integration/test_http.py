"""Debian's wrk and nginx: through Open vSwitch in the embedded lab, and with servers that misbehave."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.host.shell import run, wait_until
from ansible_collections.dataplane.bench.plugins.module_utils.measure.http import HttpSession

from tests.support.journal import measured
from tests.support.namespace import cable, sh
from tests.support.playbooks import benchmark

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="Open vSwitch and wrk's namespaces need root")
SHORT = {"trial_count": 1, "trial_duration": 1, "warmup_s": 0, "connections": 8}
AKRAINO = "ethip4vxlantcphttp-l2bdbase-conntrack-nginx"
# It answers the first request, which is the probe's, and gives later ones the status in its first argument.
SERVER = """import http.server, sys
class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version, statuses = "HTTP/1.1", [int(sys.argv[2])]
    def do_GET(self):
        self.close_connection = False
        self.send_response_only(self.statuses.pop() if self.statuses else int(sys.argv[1]))
        self.send_header("Content-Length", "0")
        self.end_headers()
http.server.ThreadingHTTPServer(("198.18.0.3", 80), Handler).serve_forever()
"""


def test_akrainos_table_is_proved_and_a_full_connection_table_fails(tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/small.yml").write_text(
        "{name: small-table, methods: http, traffic: {http: cps},"
        " blocks: {bridge: {}, conntrack: {max_connections: 20}}}"
    )
    outcome = benchmark(
        tmp_path,
        "2n-veth",
        benchmark_dut="ovs",
        benchmark_catalogue=str(tmp_path),
        benchmark_tests=f"{AKRAINO},small-table",
        benchmark_options={"http": SHORT},
    )
    akraino, small = outcome.results
    assert akraino["status"] != "failed", outcome.output
    figures = {metric["name"]: metric["value"] for metric in akraino["metrics"] if not metric["labels"]}
    assert figures.keys() == {"cps", "rps", "packets_closing", "packets_keepalive"}
    assert 1.9 < figures["packets_keepalive"] / figures["rps"] < 5
    assert 7 < figures["packets_closing"] / figures["cps"] < 20
    assert {metric["labels"]["load"] for metric in akraino["metrics"] if metric["name"] == "latency_p99"} == {
        "cps",
        "rps",
    }
    dut = akraino["duts"]["2n-veth-dut1"]
    proofs = {proof["what"]: proof["value"] for proof in dut["proofs"]}
    requests = sum(trial["forwarded"] for trial in akraino["trials"])
    assert min(proofs["frames through the tunnel"], proofs["frames of tracked connections"]) > 2 * requests > 0
    assert all(action in dut["details"]["datapath flows"] for action in ("tnl_push", "tnl_pop", "ct("))

    assert (small["status"], small["metrics"]) == ("failed", [])
    assert "connections refused by a full table" in small["message"]


def session(directions=1, mode="rps", **options):
    ends = [{"src_ip": "198.18.0.2", "dst_ip": "198.18.0.3"}, {"src_ip": "198.18.0.3", "dst_ip": "198.18.0.2"}]
    usual = {**SHORT, "client_ports": 64512, "failure_ratio": 0.001, "generator": {"ports": ["t0", "t1"]}}
    return HttpSession({**usual, "traffic": {"directions": ends[:directions], "http": mode}, **options})


@contextmanager
def server(status, first=200):
    sh("ip address add 198.18.0.3/24 dev t1")
    with subprocess.Popen(
        [sys.executable, "-c", SERVER, str(status), str(first)], stderr=subprocess.DEVNULL
    ) as process:
        try:
            assert wait_until(lambda: ":80 " in run("ss", "-ltn"), 30)
            yield
        finally:
            process.kill()


@pytest.fixture
def wire(network):
    cable("t0", "t1", 1500)


def test_a_server_that_is_down_fails(wire):
    sh("ip address add 198.18.0.3/24 dev t1")
    result = measured(session())
    assert "the HTTP server at 198.18.0.3 is down: Connection refused" in result["msg"]
    assert "figures" not in result


@pytest.mark.parametrize(
    ("status", "first", "mode", "cause"),
    [
        (503, 200, "rps", "replies that were not 2xx"),
        (302, 302, "rps", "answered 302"),
        (200, 200, "cps", "ignores 'Connection: close'"),
    ],
)
def test_replies_that_are_not_what_was_asked_for_fail(wire, status, first, mode, cause):
    with server(status, first):
        assert cause in measured(session(mode=mode, connections=2))["msg"]


def test_running_out_of_ports_is_the_generators_limit_and_nothing_is_left_behind(wire, monkeypatch):
    monkeypatch.setattr(sys.modules[HttpSession.__module__], "BUSY", 2)
    results = [measured(session(2, client_ports=ports)) for ports in (4, 1000)]
    assert [result.get("msg") or result["figures"][0]["limit"] for result in results] == ["generator", None]
    assert "tx-checksumming: on" in sh("ethtool -k t0")
    assert "promiscuity 0" in sh("ip -d link show t0")


def test_busy_clients_are_the_generators_limit(wire):
    one_cpu = {"ports": ["t0", "t1"], "cpus": [min(os.sched_getaffinity(0))]}
    assert measured(session(2, generator=one_cpu))["figures"][0]["limit"] == "generator"


def test_output_that_cannot_be_read_fails(wire, tmp_path, monkeypatch):
    (tmp_path / "wrk").write_text("#!/bin/sh\necho PANIC: no Lua")
    (tmp_path / "wrk").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert measured(session(2))["msg"] == "wrk's output cannot be read: PANIC: no Lua"
