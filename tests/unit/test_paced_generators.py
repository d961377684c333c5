"""What PROX and Pktgen are told, and what is made of their counters."""

import numpy as np
import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.generators import base, paced, prox_streams
from ansible_collections.dataplane.bench.plugins.module_utils.generators.base import Request
from ansible_collections.dataplane.bench.plugins.module_utils.generators.paced import PacedGenerator, Sample
from ansible_collections.dataplane.bench.plugins.module_utils.generators.pcap import cycle, frames_of, write_pcap
from ansible_collections.dataplane.bench.plugins.module_utils.generators.prox_control import parse_address
from ansible_collections.dataplane.bench.plugins.module_utils.generators.prox_latency import LatencyLog
from ansible_collections.dataplane.bench.plugins.module_utils.generators.registry import make_generator
from ansible_collections.dataplane.bench.plugins.module_utils.generators.traffic import parse_traffic
from ansible_collections.dataplane.bench.plugins.module_utils.host.prox_config import prox_config
from ansible_collections.dataplane.bench.plugins.module_utils.measure.meter import account
from ansible_collections.dataplane.bench.plugins.module_utils.search.latency import summary
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.fit import fit
from hypothesis import given
from hypothesis import strategies as st
from scapy.layers.inet import IP
from scapy.utils import rdpcap

from tests.support.generators import TWO_WAYS, pod_manifests
from tests.support.labs import hosts_of, plan_for, shipped


def frames_for(frame=64, **direction):
    return frames_of(parse_traffic({"frame": frame, "directions": [{**TWO_WAYS[0], **direction}]}))[0]


@given(*[st.integers(1, 6)] * 4, st.integers(250, 256))
def test_where_prox_needs_no_file_its_ranges_make_the_tests_flows(sources, destinations, src_ports, dst_ports, port):
    frames = frames_for(
        src_ip=f"198.18.0.1-198.18.0.{sources}",
        dst_ip=f"0.0.0.1-0.0.0.{destinations}",
        src_port=f"{port}-{port + src_ports - 1}",
        dst_port=f"1-{dst_ports}",
    )
    if prox_streams.needs_file(frames):
        assert any(field.every > 1 for field in frames.fields)
        return
    header, sent = bytearray(42), set()
    for offset, word in prox_streams.header_writes(frames):
        header[offset : offset + 2] = word.to_bytes(2, "big")
    for number in range(1, cycle(frames) + 1):
        for offset, first, last in prox_streams.ranges(frames):
            value = (first + number % (last - first + 1)).to_bytes(4, "big")[-((last.bit_length() + 7) // 8) :]
            header[offset : offset + len(value)] = value
        sent.add(bytes(header[26:]))
    assert sent == {row[26:].tobytes() for row in frames.headers(np.arange(cycle(frames)))}


def test_a_replay_holds_each_flow_in_each_size_once(tmp_path):
    write_pcap(tmp_path / "a.pcap", frames_for("imix", src_ip="198.18.0.1-198.18.0.5"))
    frames = rdpcap(str(tmp_path / "a.pcap"))
    assert [frame[IP].src for frame in frames] == [f"198.18.0.{host}" for host in range(1, 6)] * 12
    assert sorted(len(frame) + 4 for frame in frames) == [64] * 35 + [570] * 20 + [1518] * 5


def test_a_stamp_is_read_where_the_far_ends_tag_leaves_it():
    streams = frames_of(parse_traffic({"directions": [{**TWO_WAYS[0], "vlans": [5]}, TWO_WAYS[1]]}))
    assert prox_streams.stamp_offsets(streams) == [(52, 48), (52, 56)]


def test_the_latency_stream_takes_every_size_of_a_mix():
    assert [prox_streams.stamp_period(11000, 1000, sizes) for sizes in (1, 12)] == [12, 13]


def histogram_answer(max_us, counts):
    return [f"0,{max_us},0,0,0,0,2048000000,1,1,0,0,0", *(f"Bucket [{i}]: {counts.get(i, 0)}" for i in range(128))]


def test_latency_is_a_buckets_upper_edge_and_beyond_the_last_the_largest_seen():
    log = LatencyLog(12)
    log.add(histogram_answer(20, {4: 97, 10: 1}))
    log.add(histogram_answer(4999, {4: 1, 127: 2}))
    assert log.histogram(101).buckets == ((10.0, 98), (21, 1), (5000, 2))
    figures = summary(log.histogram(101))["us"]
    assert [figures[name] for name in ("p90", "p99", "mean", "max")] == [10, None, None, 5000]


def test_buckets_of_another_width_are_refused():
    with pytest.raises(BenchError, match="bucket_bits"):
        LatencyLog(12).add(histogram_answer(80, {10: 1}))


def test_the_documented_pod_has_the_tasks_that_the_generator_expects():
    tasks = [prox_streams.sender_task(52, None), prox_streams.receiver_task(52, 12)]
    expected = prox_config(["$eal"], [{"rx desc": 2048, "tx desc": 2048}], "$master", {"$worker": tasks})
    assert pod_manifests()[0]["data"]["prox.cfg"] == expected


@pytest.mark.parametrize(
    ("text", "address"),
    [("tg", ("tg", 8474)), ("127.0.0.1:9", ("127.0.0.1", 9)), ("[::1]", ("::1", 8474)), ("/run/p", "/run/p")],
)
def test_a_control_sockets_address(text, address):
    assert parse_address(text) == address


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"type": "prox", "address": "tg"}, "two different control sockets"),
        ({"type": "prox", "ports": ["a", "b"], "cpus": [1, 2, 3]}, "1 or 2 or 4 cpus"),
        ({"type": "pktgen", "ports": ["a", "0000:18:00.0"]}, "not one of each"),
    ],
)
def test_wrong_options_are_refused(spec, message):
    with pytest.raises(BenchError, match=message):
        make_generator(spec, {"directions": TWO_WAYS})


@pytest.mark.parametrize(
    ("generator", "testbed", "test", "frame", "reason"),
    [
        ("prox", "2n-skx", "ethip4-ip4scale20k-rnd", 64, "at random"),
        ("pktgen", "2n-skx", "ethip4-ip4scale20k-rnd", 64, "at random"),
        ("pktgen", "2n-skx", "ethip4-ip4scale2m", 1518, "in memory"),
        ("pktgen", "2n-veth", "ethip4-ip4base", 9000, "on a kernel port"),
    ],
)
def test_traffic_that_it_cannot_send_is_left_out(generator, testbed, test, frame, reason):
    with pytest.raises(BenchError, match=f"none of the selected tests.*{reason}"):
        plan_for(testbed, generator=generator, tests=test, frames=frame, methods="mrr")


def fitted(inventory, generator, **settings):
    plan = plan_for(inventory, **{"generator": generator, "tests": "ethip4-ip4base", "methods": "ndrpdr", **settings})
    hosts = hosts_of(plan, numa=1)
    hosts[plan.testbed.tg.name].setup[generator] = {"dir": "/opt/x", "cores": 8}
    return plan, fit(plan, plan.cases[0], hosts).arguments


@pytest.mark.parametrize(("generator", "cpus", "latency"), [("prox", 4, True), ("pktgen", 3, False)])
def test_it_gets_cores_beside_its_nic(generator, cpus, latency):
    plan, arguments = fitted("2n-skx", generator)
    options = arguments["generator"]
    assert [options["main_cpu"], *options["cpus"]] == list(range(29, 30 + cpus))
    assert (plan.generator_roles, "latency" in arguments) == ([generator], latency)
    assert make_generator(options, arguments["traffic"]).ports == [port.pci for port in plan.cases[0].path.tg_ports]


def test_a_prox_that_runs_elsewhere_takes_nothing_from_the_tg():
    inventory = shipped("2n-skx")
    inventory["2n-skx"]["vars"]["testbed_generator_options"] = {"address": ["127.0.0.1:8474", "127.0.0.1:8475"]}
    plan, arguments = fitted(inventory, "prox", tests="ethip4-ip4base,ethip6-ip6base")
    assert set(arguments["generator"]) == {"type", "address"}
    assert not plan.generator_roles
    assert plan.testbed.tg.name not in {port.host for port in plan.used_ports()}
    assert [list(tests) for reason, tests in plan.left_out.items() if "elsewhere" in reason] == [["ethip6-ip6base"]]


class Simulated(PacedGenerator):
    """Sends at a share of the rate that it is given, on a clock that moves only when it sleeps."""

    title, burst, worker_counts = "It", 1, (1,)
    frames_obstacle = memory_mb = classmethod(lambda *_: None)
    _open, size = None, 60

    def __init__(self, share, monkeypatch):
        super().__init__(
            {"type": "it", "ports": ["a", "b"], "tolerance_s": 0.01}, parse_traffic({"directions": TWO_WAYS})
        )
        self.now, self.sent, self.pps, self.count, self.share = 0.0, 0.0, 0.0, 0, share
        for module in (paced, base):
            monkeypatch.setattr(module, "time", self)

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += max(seconds, 1e-6)
        self.sent = min(self.count, self.sent + self.pps * seconds)

    def _begin(self, _directions, rate, count):
        self.pps, self.count = rate * self.share, count

    def _end(self):
        self.pps = 0

    def _sample(self, fresh=True):
        return Sample(
            self.now,
            self.now,
            (int(self.sent),) * 2,
            (int(self.sent),) * 2,
            0,
            ((int(self.sent), int(self.sent) * self.size),) * 2,
        )


@pytest.mark.parametrize(("share", "short"), [(1, False), (0.998, False), (0.97, True), (0.1, True)])
def test_a_slow_generator_is_credited_with_what_it_sent(monkeypatch, share, short):
    request = Request(1e6, 1, 0.01)
    trial = account(request, Simulated(share, monkeypatch).send(request, lambda: None))
    assert bool(trial.unsent) == short
    assert trial.forwarding_pps == pytest.approx(share * 1e6, rel=0.003)


def test_a_generator_that_runs_ahead_spoils_its_trial(monkeypatch):
    assert "faster" in Simulated(1.05, monkeypatch).send(Request(1e6, 1, 0.01), lambda: None).spoiled


def test_frames_of_another_size_spoil_a_trial(monkeypatch):
    generator = Simulated(1, monkeypatch)
    assert not generator.send(Request(1e6, 1, 0.01), lambda: None).spoiled
    generator = Simulated(1, monkeypatch)
    generator.size = 124
    assert "124 bytes, not 64" in generator.send(Request(1e6, 1, 0.01), lambda: None).spoiled
