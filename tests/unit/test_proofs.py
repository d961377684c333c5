"""No faulty DUT or generator passes, and healthy ones on noisy hosts do."""

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.measure.steady_loss import SLOWEST_PPS
from ansible_collections.dataplane.bench.plugins.module_utils.search.histogram import Histogram
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.devices import FAMILIES, make_device
from tests.support.faulty_lab import KINDS, Faults, FaultyLab, traffic_of

SEEDED = settings(derandomize=True, deadline=None, database=None)
FAST_FAMILIES = [family for family in FAMILIES if family != "nearly_dead"]


def lab(kind="command", flows=24, family="hard", seed=1, frame=128, **faults):
    return FaultyLab(kind, make_device(family, seed), traffic_of(flows, frame), Faults(**faults))


def failure(result):
    assert result.get("failed"), result
    return result["failure"]


@st.composite
def faulty_labs(draw):
    """Draw a lab with a fault that its kind of generator can see, from the start or from a moment in its trials."""
    kind, flows = draw(st.sampled_from(KINDS)), draw(st.sampled_from([4, 24, 253]))
    first = draw(st.integers(0, flows // 2 - 1))
    dead = range(first, draw(st.integers(first + 1, flows // 2)))
    lasting = [
        {"dead_flows": dead},
        {"loss_ratio": draw(st.floats(0.01, 1))},
        {"added_bytes": draw(st.sampled_from([-64, -4, 4, 50]))},
        {"sent_share": draw(st.floats(1.03, 3))},
        {"clock_share": draw(st.one_of(st.floats(0.01, 0.95), st.floats(20, 1000)))},
    ]
    if kind != "command":
        lasting.append({"hairpin": True})
    if kind != "builtin":
        lasting.append({"sent_added_bytes": draw(st.sampled_from([-64, 4, 1000]))})
    if kind in ("builtin", "trex"):
        doubled = range(flows - len(dead), flows)
        lasting += [{"wrong_mac": True}, {"dead_flows": dead, "doubled_flows": doubled}]
    late = {"from_s": draw(st.floats(4, 8))}
    faults = draw(
        st.one_of(
            st.sampled_from(lasting),
            st.sampled_from(lasting).map(lambda fault: fault | late),
            st.floats(0.001, 0.5).map(lambda share: {"capacity_share": share, **late}),
        )
    )
    family = draw(st.sampled_from([family for family in FAST_FAMILIES if family != "line_rate"]))
    return lab(kind, flows, family, draw(st.integers(0, 99)), **faults)


@settings(SEEDED, max_examples=150)
@given(faulty_labs())
def test_no_faulty_lab_passes_mrr(faulty):
    result = faulty.run("mrr")
    assert failure(result)["kind"] != "error"
    assert "mean_pps" not in result
    assert not result["frame_proof"]["proved"]


@settings(SEEDED, max_examples=15)
@given(faulty_labs())
def test_no_faulty_lab_passes_a_search(faulty):
    assert failure(faulty.run("ndrpdr"))["kind"] != "error"


def test_under_1_in_200_healthy_labs_fails_though_a_tenth_of_their_trials_lose_a_burst():
    failures = []
    for seed in range(400):
        device = make_device(FAMILIES[seed // len(KINDS) % len(FAMILIES)], seed)
        result = FaultyLab(KINDS[seed % len(KINDS)], device, traffic_of(4), hiccups=0.1).run("mrr")
        failures += [result["msg"]] if result.get("failed") else []
    assert len(failures) < 2, failures


@pytest.mark.parametrize("kind", KINDS)
def test_the_proof_adds_under_half_a_second_of_traffic(kind):
    healthy = lab(kind, 253)
    result = healthy.run("mrr", warmup_s=0, trial_count=1)
    assert not result.get("failed")
    assert healthy.device.clock_s < 1.35


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("max_load", [2000, 4000])
def test_a_slow_stalling_lab_passes_and_is_never_sent_more_than_its_maximum_load(kind, max_load):
    slow = FaultyLab(kind, make_device("hard", 1), traffic_of(253), hiccups=0.3)
    slow._capacity_pps = 3 * SLOWEST_PPS
    result = slow.run("mrr", max_load_pps=max_load, late_wait_s=2)
    assert result.get("mean_pps") == pytest.approx(3 * SLOWEST_PPS, rel=0.1), result["msg"]
    assert max(request.load_pps * (2 if request.first_only else 1) for request in slow.requests) <= max_load


@pytest.mark.parametrize(
    ("kind", "size_from", "unproved"),
    [
        ("builtin", "capture", []),
        ("trex", "counters", []),
        ("prox", "counters", ["address"]),
        ("command", "counters", ["port", "address", "flows"]),
    ],
)
def test_a_result_claims_only_what_its_generator_can_tell(kind, size_from, unproved):
    proof = lab(kind).run("mrr")["frame_proof"]
    claims = ["agreement", "light_load", "sent_size", "received_size", "port", "address", "flows"]
    assert proof["proved"] == [claim for claim in claims if claim not in unproved]
    assert (proof["size_from"], proof["frame_bytes"]) == (size_from, 128)
    assert {(way["sent_bytes"], way["received_bytes"]) for way in proof["directions"]} == {(128, 128)}


@pytest.mark.parametrize("kind", KINDS)
def test_a_header_that_the_dut_adds_is_right_only_if_it_was_planned(kind):
    if kind != "builtin":  # Which knows a frame by its last bytes, and this DUT pads.
        result = lab(kind, added_bytes=24).run("mrr", arrival=[{"frame_bytes": 152}] * 2)
        assert result["frame_proof"]["directions"][0]["received_bytes"] == 152
    assert failure(lab(kind).run("mrr", arrival=[{"frame_bytes": 152}] * 2))["kind"] == "frame_size"


@pytest.mark.parametrize("kind", KINDS)
def test_frames_that_are_cut_short_are_named_as_such(kind):
    result = lab(kind, frame=1518, added_bytes=64 - 1518).run("mrr")
    assert failure(result)["kind"] == "frame_size"
    assert "frames of 1518 bytes came back with 64" in result["msg"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_mix_of_sizes_passes(kind):
    assert lab(kind, frame="imix").run("mrr")["frame_bytes"] == pytest.approx(353.83, abs=0.01)


@pytest.mark.parametrize("kind", ["builtin", "trex", "prox"])
def test_a_dut_that_reflects_is_named_as_such(kind):
    assert failure(lab(kind, hairpin=True).run("mrr"))["kind"] == "wrong_port"


@pytest.mark.parametrize(
    ("kind", "flows", "dead", "flow"),
    [
        ("builtin", 253, range(200, 201), "198.18.0.200 to 198.19.0.0"),
        ("trex", 253, range(128, 253), "198.18.0.128 to 198.19.0.0"),
        ("trex", 253, range(100), "198.18.0.0 to 198.19.0.0"),
        ("builtin", 2000, range(1234, 1235), "198.18.4.210 to 198.19.0.0"),
        ("trex", 2000, range(1234, 1235), None),
        ("prox", 30000, range(20000, 20100), None),
    ],
)
def test_a_flow_that_never_returns_fails_and_is_named_where_it_can_be(kind, flows, dead, flow):
    result = lab(kind, flows, dead_flows=dead).run("mrr", port_names=["west", "east"])
    assert failure(result).items() >= {"kind": "steady_loss", "flow": flow, "direction": 0, "phase": "before"}.items()
    assert "west -> east" in result["msg"]


@pytest.mark.parametrize(("method", "from_s"), [("mrr", 5), ("ndrpdr", 5), ("soak", 50)])
@pytest.mark.parametrize("share", [1e-6, 0.5])
def test_a_dut_that_breaks_fails_and_says_when(method, from_s, share):
    result = lab(from_s=from_s, capacity_share=share).run(method, duration=60)
    assert failure(result)["at_s"] == pytest.approx(from_s - 1, abs=1.5)
    assert f"trial {result['failure']['trial']}," in result["msg"]


def test_an_outage_fails_though_the_dut_recovers_and_one_stalled_trial_is_noted():
    assert failure(lab(from_s=4, until_s=7, capacity_share=1e-3).run("mrr"))["kind"] == "broke"
    (note,) = lab(from_s=4, until_s=5, capacity_share=1e-3).run("mrr")["notes"]
    assert "in one trial, first in trial 4" in note


@pytest.mark.parametrize(
    ("faults", "trial"),
    [({"from_s": 1, "until_s": 7, "capacity_share": 1e-3}, 1), ({"from_s": 2, "capacity_share": 0.5}, 2)],
)
def test_a_dut_that_breaks_in_the_first_trials_fails_too(faults, trial):
    assert failure(lab(**faults).run("mrr")).items() >= {"kind": "broke", "trial": trial}.items()


@pytest.mark.parametrize("faults", [{"capacity_share": 0.9}, {"until_s": 50, "loss_ratio": 0.2}])
def test_a_soak_whose_fit_does_not_explain_its_trials_fails(faults):
    found = failure(lab(from_s=30, **faults).run("soak", duration=60))
    assert (found["kind"], found["at_s"]) == ("unexplained_soak", pytest.approx(29, abs=1))


def test_a_short_soak_says_that_its_deviation_may_not_hold():
    assert "too short for its deviation to hold" in lab().run("soak", duration=20)["notes"][0]
    assert lab(family="line_rate").run("soak")["notes"] == []


@pytest.mark.parametrize("method", ["ndrpdr", "soak"])
def test_no_throughput_is_a_failure(method):
    slow = lab()
    slow._capacity_pps = 9000
    assert failure(slow.run(method, duration=20))["kind"] == "no_throughput"


class TimingLab(FaultyLab):
    """Times frames, sends at most so many a second meanwhile, and raises `error` at half of its capacity."""

    error, most_pps = None, float("inf")

    def send(self, request, watch):
        counts = super().send(request, watch)
        if not request.latency_pps:
            return counts
        if self.error and request.load_pps > 0.4 * self.device.capacity_pps:
            raise self.error
        sent = (round(min(self.most_pps, request.load_pps) * request.duration_s / 2),) * 2
        return type(counts)(sent, sent, counts.actual_s, latency=(Histogram(((10.0, 5),), 5),) * 2)


def timing_lab(family="hard"):
    return TimingLab("prox", make_device(family, 1), traffic_of(24))


@pytest.mark.parametrize("error", [BenchError("no room for a stamp"), KeyError("no room for a stamp")])
def test_a_latency_phase_that_fails_keeps_the_search_and_its_own_finished_rows(error):
    timing = timing_lab()
    timing.error = error
    result = timing.run("ndrpdr", preset="quick", latency={})
    assert not result.get("failed")
    assert result["goals"]["pdr"]["throughput_pps"] == pytest.approx(timing.device.capacity_pps, rel=0.02)
    assert [row["percent"] for row in result["latency"]] == [0, 0, 10, 10]
    assert "no room for a stamp" in result["latency_error"]


@pytest.mark.parametrize(("family", "most_share"), [("nearly_dead", 1), ("hard", 0.3)])
def test_latency_is_labelled_with_the_load_at_which_it_ran(family, most_share):
    timing = timing_lab(family)
    timing.most_pps = most_share * timing.device.capacity_pps
    result = timing.run("ndrpdr", preset="quick", latency={"percents": [10, 50]})
    base_pps = result["goals"]["pdr"]["lower_pps"]
    ran = [each["offered"] / each["actual_s"] for each in result["other_trials"] if each["purpose"] == "latency"]
    assert [row["percent"] for row in result["latency"][::2]] == pytest.approx([100 * r / base_pps for r in ran], abs=1)
    assert [row["asked_percent"] for row in result["latency"][::2]] == [10, 50]


def test_mrr_names_a_generator_that_falls_short_in_a_few_trials():
    assert lab(from_s=8, sent_share=1e-3).run("mrr")["limit"] == "generator"
