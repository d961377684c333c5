"""The trex generator against the stand-in server, and against what the real one has answered."""

from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import yaml
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.generators.base import Request
from ansible_collections.dataplane.bench.plugins.module_utils.generators.registry import make_generator
from ansible_collections.dataplane.bench.plugins.module_utils.generators.trex_latency import (
    LatencyStream,
    read_stream,
    separate,
)

from tests.support.generators import TWO_WAYS
from tests.support.stand_in_trex import Machine, stand_in

SAMPLES = Path(__file__).parents[1] / "samples/trex"
BRIEF = Request(load_pps=20000, duration_s=0.05, late_wait_s=0.01)
WITH_LATENCY = Request(load_pps=20000, duration_s=0.05, late_wait_s=0.01, latency_pps=1000)
PROFILE = """
from trex_stl_lib.api import *
from scapy.all import IP, Ether

def stream(size, pps=1, **more):
    headers = Ether(src="02:00:00:00:00:09", dst="00:00:00:00:00:00") / IP(src="198.18.0.1", dst="198.19.0.1")
    packet = STLPktBuilder(pkt_buffer=bytes(headers).ljust(size - 4))
    return STLStream(packet=packet, mode=STLTXCont(pps=pps), mac_dst_override_mode=STLStreamDstMAC_CFG_FILE, **more)

class Profile:
    def get_streams(self, direction=0, **kwargs):
        return {streams}

def register():
    return Profile()
"""
CSIT_STREAMS = """[
            stream(kwargs["framesize"]),
            stream(kwargs["framesize"] + 50),
            stream(kwargs["framesize"], 9000, flow_stats=STLFlowLatencyStats(pg_id=0)),
            stream(kwargs["framesize"], 9000, flow_stats=STLFlowLatencyStats(pg_id=1)),
        ]"""


@contextmanager
def running(machine, traffic=None, **options):
    with stand_in(machine) as spec, ExitStack() as cleanup:
        generator = make_generator({**spec, **options}, traffic or {"directions": TWO_WAYS})
        yield generator, generator.open(cleanup)


def send(generator, request=BRIEF):
    return generator.send(request, lambda: None)


def sizes(volumes):
    return [volume.bytes / volume.frames for volume in volumes]


def profile(folder, name, streams):
    (folder / name).write_text(PROFILE.format(streams=streams))
    return str(folder / name)


def test_several_cores_send_the_whole_load_and_time_its_latency():
    with running(Machine(cores=8), {"frame": 1518, "directions": TWO_WAYS}) as (generator, described):
        for _ in range(2):
            counts = send(generator, WITH_LATENCY)
            assert counts.forwarded == counts.offered == pytest.approx((500, 500), abs=1)
            assert [histogram.buckets for histogram in counts.latency] == [((30.0, 50),)] * 2
            assert sizes(counts.sent_volume) == sizes(counts.received_volume) == [1518, 1518]
    assert (described["cores"], described["latency_histogram"], generator.latency_fault) == (8, "coarse", None)


def test_latency_frames_that_the_filter_misses_are_neither_load_nor_a_figure():
    with running(Machine(hardware_filter=True, tunnel=True)) as (generator, _):
        counts = send(generator, WITH_LATENCY)
    assert counts.forwarded == counts.offered
    assert [(histogram.sent, histogram.buckets) for histogram in counts.latency] == [(50, ())] * 2
    assert "--software" in generator.latency_fault


@pytest.mark.parametrize(
    ("recognised", "port_received", "forwarded"),
    [
        pytest.param(0, 1000, 1000, id="the DUT drops the latency frames"),
        pytest.param(40, 1030, 990, id="it drops some of both"),
        pytest.param(0, 1040, 990, id="the filter misses them, and the DUT drops some frames"),
        pytest.param(0, 1060, 1010, id="strays stay visible"),
    ],
)
def test_the_loads_loss_is_told_from_that_of_the_latency_frames(recognised, port_received, forwarded):
    stream = LatencyStream(sent=50, recognised=recognised, buckets=((30.0, recognised),) if recognised else ())
    direction = separate(stream, port_sent=1050, port_received=port_received, port_in_time=port_received)
    assert (direction.offered, direction.forwarded, direction.histogram.received) == (1000, forwarded, recognised)


def test_the_real_answer_of_one_core_gives_its_hdr_histogram():
    stream = read_stream(yaml.safe_load((SAMPLES / "latency_one_core.yml").read_text()), 0)
    assert sum(count for _, count in stream.buckets) == stream.recognised == stream.sent == 51
    assert (stream.buckets[0], stream.buckets[-1]) == ((12.0, 1), (1238.0, 1))


def test_the_real_answer_of_four_cores_gives_its_coarse_histogram_without_the_miscounted_first_bucket():
    stream = read_stream(yaml.safe_load((SAMPLES / "latency_four_cores.yml").read_text()), 0)
    assert stream.buckets == ((10.0, 35), (20.0, 10), (30.0, 1), (80.0, 2), (90.0, 1), (100.0, 2))


def test_an_e810_that_cuts_frames_short_fails_with_the_bugs_name():
    with (
        running(Machine(driver="net_ice", cuts_frames=True), {"frame": "imix", "directions": TWO_WAYS}) as (trex, _),
        pytest.raises(BenchError, match=r"frames of 64 bytes, not 354.*issue 1205.*force-max-simd-bitwidth"),
    ):
        send(trex)


def test_an_e810s_receive_count_may_wrap_in_a_trial():
    with running(Machine(driver="net_ice", rx_wraps_after=2**32 // 1000)) as (generator, _):
        counts = send(generator, Request(load_pps=117e6, duration_s=0.1, late_wait_s=0.01))
    assert counts.forwarded == counts.offered == pytest.approx((5.85e6, 5.85e6), rel=1e-4)
    assert sizes(counts.received_volume) == [64, 64]
    assert counts.received_volume[0].slack_bytes == 0


def test_a_profile_keeps_its_own_sizes_and_ratio(tmp_path):
    path = profile(tmp_path, "uneven.py", "[stream(70)] if direction else [stream(1400, 2), stream(1200, 2)]")
    with running(Machine(), {"profile": path}, link_gbps=10) as (generator, described):
        counts = send(generator)
    assert counts.offered == pytest.approx((800, 200), abs=2)
    assert sizes(counts.sent_volume) == pytest.approx([1300, 70], abs=1)
    assert described["profile"] == {"frame_bytes": [1300, 70], "shares": [0.8, 0.2]}
    assert generator.ceiling_pps == pytest.approx(10e9 / (8 * 1320) / 0.8)


def test_a_profile_in_csits_form_is_split_by_direction_and_aimed_at_the_dut(tmp_path):
    traffic = {"frame": 100, "profile": profile(tmp_path, "trex-stl-both.py", CSIT_STREAMS)}
    with running(Machine(), traffic, dst_macs=["02:00:00:00:00:aa", "02:00:00:00:00:bb"]) as (generator, _):
        capture = generator.capture(Request(load_pps=2000, duration_s=0.02, late_wait_s=0.01), lambda: None)
        assert [histogram.received for histogram in send(generator, WITH_LATENCY).latency] == [50, 50]
    assert capture.complete
    assert capture.counts.offered == (20, 20)
    assert {(port, frame[5], len(frame) + 4) for port, frame in capture.sent} == {(0, 0xAA, 100), (1, 0xBB, 150)}


@pytest.mark.parametrize(
    ("streams", "message"),
    [("[stream(64)] if direction else []", "no stream for the first direction"), ("1 / 0", "ZeroDivisionError")],
)
def test_a_profile_that_cannot_be_sent_is_refused_with_the_reason(tmp_path, streams, message):
    with (
        pytest.raises(BenchError, match=message),
        running(Machine(), {"profile": profile(tmp_path, "bad.py", streams)}),
    ):
        pass


def test_ipv6_udp_in_several_flows_is_refused_before_anything_is_sent():
    flows = {"src_ip": "2001:2::1-2001:2::9", "dst_ip": "2001:2::ff", "protocol": "udp"}
    with pytest.raises(BenchError, match="UDP checksums over IPv6"):
        make_generator({"type": "trex"}, {"frame": 78, "directions": [flows]})


def test_a_frame_with_no_room_for_a_timestamp_has_longer_latency_frames():
    flow = {"src_ip": "2001:2::1", "dst_ip": "2001:2::ff", "protocol": "udp"}
    with running(Machine(), {"frame": 78, "directions": [flow]}) as (generator, described):
        counts = send(generator, WITH_LATENCY)
    assert described["latency_frame_bytes"] == [82]
    assert (counts.latency[0].received, sizes(counts.received_volume)) == (50, [78])
