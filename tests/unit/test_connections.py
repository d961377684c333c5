"""Transactions, programs and offload, as far as they need no lab."""

import json
import sys
import time

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.duts.ovs import offloaded_percent, representor
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.generators.base import Counts, Generator
from ansible_collections.dataplane.bench.plugins.module_utils.generators.traffic import parse_traffic
from ansible_collections.dataplane.bench.plugins.module_utils.generators.wrk import ERRORS, Burst
from ansible_collections.dataplane.bench.plugins.module_utils.measure import http, session
from ansible_collections.dataplane.bench.plugins.module_utils.measure.goodput import GoodputSession, parse_transfer
from ansible_collections.dataplane.bench.plugins.module_utils.measure.methods import SESSIONS

from tests.support.journal import measured
from tests.support.labs import plan_for

SESSIONS_A_TRIAL = 1024 * 63
TRAFFIC = {
    "directions": {"src_ip": "198.18.0.0-198.18.3.255", "dst_ip": "198.19.0.0-198.19.3.255"},
    "transactions": {"protocol": "tcp", "stateful": True},
}
METHODS = {"mrr": {"trial_count": 3, "trial_duration": 1}, "ndrpdr": {}, "soak": {"loss_ratio": 1e-7, "duration": 60}}


class SimulatedNat(Generator):
    """Opens 200,000 sessions a second at most, and only those that it has room for."""

    stops_early = False

    def __init__(self, resets, room):
        super().__init__({"type": "trex", "ports": [0, 1]}, parse_traffic(TRAFFIC))
        self.resets, self.room, self.trials = resets, room, 0

    def open(self, cleanup):
        return {}

    def send(self, request, watch):
        self.trials += 1
        assert len(self.resets.read_text().splitlines()) == self.trials
        count = round(request.load_pps * request.duration_s) if request.first_only else SESSIONS_A_TRIAL
        seconds = count / request.load_pps
        return Counts((count,), (min(count, self.room, int(200e3 * seconds)),), seconds, intended_s=seconds)


def through_a_nat(monkeypatch, tmp_path, method, room=10**6):
    monkeypatch.setattr(session, "make_generator", lambda *_: SimulatedNat(tmp_path / "resets", room))
    reset = {"reset": ["sh", "-c", f"echo >> {tmp_path}/resets"]}
    options = {"generator": {}, "max_load_pps": 1e6, "min_load_pps": 2000, "dut_commands": reset}
    return measured(SESSIONS[method]({**options, **METHODS[method]}))


@pytest.mark.parametrize("method", METHODS)
def test_each_search_finds_a_rate_of_transactions_with_a_reset_before_every_trial(monkeypatch, tmp_path, method):
    result = through_a_nat(monkeypatch, tmp_path, method)
    found = result.get("mean_pps") or result.get("critical_load_pps") or result["goals"]["ndr"]["throughput_pps"]
    assert found == pytest.approx(200e3, rel=0.01)
    assert {trial["offered"] for trial in result["trials"]} == {SESSIONS_A_TRIAL}


def test_a_table_that_is_too_small_fails_the_ramp_up(monkeypatch, tmp_path):
    result = through_a_nat(monkeypatch, tmp_path, "mrr", room=50000)
    assert "at most 50,000 of 64,512 sessions opened" in result["msg"]
    assert not result["trials"]


def test_new_sessions_are_refused_without_a_way_to_empty_the_table():
    with pytest.raises(BenchError, match=r"dut_commands\.reset"):
        SESSIONS["mrr"]({"generator": {"type": "trex"}, "traffic": TRAFFIC, "max_load_pps": 1e6, **METHODS["mrr"]})


def test_a_test_brings_its_own_method_frame_and_generator():
    plan = plan_for("2n-skx", tests="ethip4tcp-nat44ed-h1024-*,*tcphttp-ldpreload*-cps,*-1aroutes")
    assert {(case.name, plan.generator_of(case)) for case in plan.cases} == {
        *((f"64B-1c-ethip4tcp-nat44ed-h1024-p63-s64512-cps-{method}", "trex") for method in ("mrr", "ndrpdr")),
        *((f"100B-1c-ethip4tcp-nat44ed-h1024-p63-s64512-tput-{method}", "trex") for method in ("mrr", "ndrpdr")),
        ("0B-1c-eth-ip4tcphttp-ldpreload-nginx-1_21_5-cps-http", "wrk"),
        ("64B-1c-ethip4-ip4scale20k-1aroutes-reconf", "trex"),
    }


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"tests": "ethip4udp-ip4base-h1024-*-cps", "generator": "builtin"}, "transactions need the trex generator"),
        ({"tests": "ethip4tcp-ip4base-h1024-*-tput", "frames": "64"}, "no room for data"),
        ({"tests": "ethip4udp-ip4base-h1024-*-cps", "frames": "imix"}, "not IMIX"),
        ({"tests": "ethip4-ip4base", "methods": "reconf"}, "it has nothing for the method reconf"),
        ({"tests": "*-vperf-bps"}, "it needs two DUTs"),
        ({"tests": "*-httpserver", "options": {"http": {"connections": 0}}}, "connections must be"),
    ],
)
def test_what_cannot_run_is_refused_with_its_cause(settings, reason):
    with pytest.raises(BenchError, match=reason):
        plan_for("2n-skx", **settings)


def test_goodput_is_what_the_server_received():
    end = {"sum_sent": {"bytes": 500e6, "seconds": 2}, "sum_received": {"bytes": 250e6, "seconds": 2}}
    report = json.dumps({"start": {"protocol": "UDP"}, "end": end})
    client = {"client": [sys.executable, "-c", f"assert {{seconds}} == 2; print('ldp: a notice', {report!r})"]}
    result = measured(GoodputSession({"trial_count": 1, "trial_duration": 2, "dut_commands": client}))
    assert {figure["name"]: figure["value"] for figure in result["figures"]} == {"goodput": 1.0, "datagrams_lost": 50}
    own = parse_transfer("CLIENT RESULTS: Streamed 900 bytes", "SERVER RESULTS: Streamed 800 bytes\n  in 2.0 seconds")
    assert (own.received_bytes, own.actual_s) == (800, 2)


@pytest.mark.parametrize(
    ("client", "cause"),
    [
        ("", "holds no result: it is empty"),
        ('{"end": {}}', "holds no result"),
        ("CLIENT RESULTS: Streamed 900 bytes", "holds no result"),
        ('{"error": "unable to connect to server"}', "iperf3 failed: unable to connect"),
        ('{"end": {"sum_sent": {"bytes": 9}, "sum_received": {"bytes": 0, "seconds": 1}}}', "no data reached"),
    ],
)
def test_a_client_that_gives_no_figure_is_a_failure_and_not_a_zero(client, cause):
    with pytest.raises(BenchError, match=cause):
        parse_transfer(client, "")


def test_only_flows_that_the_nic_carries_whole_count_as_offloaded():
    marks = {700: ", offloaded:yes, dp:dpdk", 200: ", offloaded:partial, dp:ovs", 100: ", dp:ovs"}
    dump = "\n".join(
        f"ufid:1, in_port(a), packets:{n}, bytes:9, used:0.1s{mark}, actions:b" for n, mark in marks.items()
    )
    assert offloaded_percent(f"flow-dump from pmd on cpu core: 1\n{dump}") == 70
    assert offloaded_percent("") == 0


@pytest.mark.parametrize(("name", "number"), [("pf0vf3", 3), ("c1pf0vf3", 3), ("c1pf0", 65535)])
def test_a_representor_is_named_by_its_pf_and_function(tmp_path, name, number):
    (tmp_path / "0000:03:00.0").mkdir()
    (tmp_path / "device").symlink_to("0000:03:00.0")
    (tmp_path / "phys_port_name").write_text(name + "\n")
    assert representor(tmp_path) == f"0000:03:00.0,representor=[{number}]"


class SlowedByAChange(Generator):
    """Its DUT forwards 70% of the load from the first trial under a change on."""

    ends_on_request = True

    def __init__(self):
        super().__init__({"type": "builtin", "ports": ["a", "b"]}, parse_traffic({"directions": TRAFFIC["directions"]}))
        self.share, self.frames = 1.0, 0

    def open(self, cleanup):
        return {}

    def arrived(self):
        return self.frames

    def send(self, request, watch):
        seconds, started = request.duration_s, time.monotonic()
        while request.until and not request.until():
            time.sleep(0.01)
            self.share, seconds = 0.7, time.monotonic() - started
            self.frames = round(self.share * request.load_pps * seconds)
        count = round(request.load_pps * seconds)
        return Counts((count,), (round(count * (self.share if request.load_pps > 1e5 else 1)),), seconds)


def test_a_dut_that_a_change_leaves_slower_has_no_blocked_time(monkeypatch):
    monkeypatch.setattr(session, "make_generator", lambda *_: SlowedByAChange())
    options = {"max_load_pps": 1e6, "load_pps": 1e6, "margin_s": 0.1, "change_timeout": 5, "relayed": ["change"]}
    result = measured(SESSIONS["reconf"]({"generator": {}, **options}))
    assert "after the change the DUT still loses 30% of 1.000 Mpps" in result["msg"]


def test_the_longest_latency_of_http_is_that_of_any_trial():
    bursts = [Burst(1.0, 100, dict.fromkeys(ERRORS, 0), {"p50": us / 10, "max": us}) for us in (100.0, 900.0)]
    figures = {figure["name"]: figure["value"] for figure in http._figures("rps", bursts)}
    assert (figures["latency_p50"], figures["latency_max"]) == (50, 900)
