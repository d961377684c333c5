"""The proofs against what real cards and clocks do, and against faults that byte counters are too coarse for."""

from dataclasses import replace

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.generators.base import Counts, Request
from ansible_collections.dataplane.bench.plugins.module_utils.generators.trex_counters import PortCounters
from ansible_collections.dataplane.bench.plugins.module_utils.host.cards import MLX5
from ansible_collections.dataplane.bench.plugins.module_utils.measure.agreement import disagreement

from tests.support.devices import make_device
from tests.support.faulty_lab import Faults, FaultyLab, traffic_of
from tests.support.stand_in_trex import Machine
from tests.unit.test_proofs import failure, lab
from tests.unit.test_trex import profile, running, send
from tests.unit.test_trex_clock import AWAKE_S, trial


class ConnectxLab(FaultyLab):
    """Its byte counters are read as TRex reads those of a ConnectX, which may count a received FCS twice."""

    doubled_fcs_bytes = 0

    def _counts(self, offered, forwarded, duration_s, faults):
        counts = super()._counts(offered, forwarded, duration_s, faults)
        ports = {port: dict.fromkeys(("opackets", "ipackets", "obytes", "ibytes", "ierrors"), 0) for port in (0, 1)}
        counters = PortCounters(
            lambda: {port: dict(each) for port, each in ports.items()}, {0: MLX5, 1: MLX5}, range(len(offered))
        )
        for way, (sent, got) in enumerate(zip(counts.sent_volume, counts.received_volume, strict=True)):
            ports[way] |= {"opackets": sent.frames, "obytes": sent.bytes}
            ports[1 - way] |= {"ipackets": got.frames, "ibytes": got.bytes + self.doubled_fcs_bytes * got.frames}
        counters.update()
        return replace(counts, sent_volume=counters.sent_volume(), received_volume=counters.received_volume())


@pytest.mark.parametrize("frame", [64, "imix"])
@pytest.mark.parametrize("doubled_fcs_bytes", [0, 4])
def test_a_connectx_passes_whether_or_not_it_counts_the_fcs(frame, doubled_fcs_bytes):
    healthy = ConnectxLab("trex", make_device("hard", 1), traffic_of(24, frame))
    healthy.doubled_fcs_bytes = doubled_fcs_bytes
    assert "received_size" in healthy.run("mrr")["frame_proof"]["proved"]


@pytest.mark.parametrize("added_bytes", [-4, -1, 2, 4])
def test_a_capture_finds_the_few_bytes_that_such_counters_cannot(added_bytes):
    faulty = ConnectxLab("trex", make_device("hard", 1), traffic_of(24), Faults(added_bytes=added_bytes))
    assert failure(faulty.run("mrr"))["kind"] == "frame_size"


def test_a_mix_whose_largest_frame_alone_is_cut_fails():
    faulty = lab("trex", frame="imix")
    faulty._through = lambda *arguments: [(port, frame[:1510]) for port, frame in FaultyLab._through(*arguments)]
    assert failure(faulty.run("mrr"))["kind"] == "frame_size"


def test_a_card_may_strip_a_tag_before_the_capture():
    traffic = traffic_of(24)
    traffic["directions"] = [{**way, "vlans": [10]} for way in traffic["directions"]]
    healthy = FaultyLab("trex", make_device("hard", 1), traffic, Faults(sent_added_bytes=4))  # Its counters' tag.
    healthy._through = lambda *arguments: [
        (port, each[:12] + each[16:]) for port, each in FaultyLab._through(*arguments)
    ]
    assert "address" in healthy.run("mrr")["frame_proof"]["proved"]


@pytest.mark.parametrize(("added_bytes", "fails"), [(0, False), (-64, True)])
def test_a_generator_that_counts_only_the_bytes_received_is_judged_by_them(added_bytes, fails):
    own = lab(added_bytes=added_bytes)
    send_with_both = own.send
    own.send = lambda *arguments: replace(send_with_both(*arguments), sent_volume=())
    assert bool(own.run("mrr").get("failed")) == fails


@pytest.mark.parametrize("kind", ["trex", "prox", "command"])
def test_late_flows_of_many_that_die_while_it_measures_are_found(kind):
    result = lab(kind, 60000, dead_flows=range(59000, 59010), from_s=5).run("mrr")
    assert failure(result).items() >= {"kind": "steady_loss", "phase": "after"}.items()


@pytest.mark.parametrize("duration_s", [1.0, 10.0, 60.0])
@pytest.mark.parametrize("speed", [0.9999, 2494.14 / 2500])  # A clock that NTP corrects, and a Skylake's nominal one.
def test_a_trex_whose_clock_is_a_little_slow_sends_every_frame(speed, duration_s):
    result, _ = trial(Request(200e6, duration_s, 0.01), delays_s=[0.0, 0.001], skew_s=AWAKE_S, speed=speed)
    assert (result.unsent, result.offered) == (0, 200e6 * duration_s)


def test_a_profile_of_many_streams_may_round_each_of_them_up(tmp_path):
    request = Request(load_pps=2200, duration_s=0.05, late_wait_s=0.01)
    with running(Machine(), {"profile": profile(tmp_path, "many.py", "[stream(64) for _ in range(50)]")}) as (trex, _):
        counts = send(trex, request)
    assert counts.offered == (100, 100)
    assert disagreement(request, counts, waited_s=0.1) is None


@pytest.mark.parametrize(
    ("offered", "actual_s", "waited_s", "said"),
    [
        (1_000_000, 2.0, 1.01, "check its clock"),
        (20_000, 0.02, 0.03, "stopped after 0.02 s"),
        (1_000_000, 2.0, 2.01, None),
        (500_000, 1.0, 1.01, None),
    ],
)
def test_an_answer_must_last_as_long_as_was_asked_and_no_longer_than_it_took(offered, actual_s, waited_s, said):
    found = disagreement(Request(1e6, 1.0, 0.01), Counts((offered,), (offered,), actual_s), waited_s)
    assert said in found if said else found is None


def test_a_cable_that_corrupts_frames_fails_though_the_generators_port_counts_them_as_its_drops():
    faulty = lab("trex", loss_ratio=0.02)
    send_over_the_cable = faulty.send

    def with_crc_errors(request, watch):
        counts = send_over_the_cable(request, watch)
        return replace(counts, tg_dropped=sum(counts.offered) - sum(counts.forwarded))

    faulty.send = with_crc_errors
    result = faulty.run("mrr")
    assert failure(result)["kind"] == "steady_loss"
    assert "check the cables" in result["msg"]
