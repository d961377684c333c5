import json

import pytest
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.asked import as_left_out
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.result import Identity, failed, new_result, now
from ansible_collections.dataplane.bench.plugins.plugin_utils.selftest import summary
from ansible_collections.dataplane.bench.plugins.plugin_utils.selftest.privacy import HIDDEN, without_private
from ansible_collections.dataplane.bench.plugins.plugin_utils.selftest.verdicts import judge

LINE_RATE = 20e6
COUNTED = {"proved": ["sent_size", "received_size"], "size_from": "counters", "directions": [{"received_bytes": 64}]}


def result(status="passed", pps=10e6, dut="vpp", cores="1t1c", frame="64", method="mrr", workers=(5,), **more):
    bare = new_result(Identity("bed", dut=dut, cores=cores, frame=frame, method=method), now())
    return {
        **bare,
        "status": status,
        "metrics": [{"name": method, "value": pps, "unit": "pps"}],
        "generator": {"type": "trex"},
        "duts": {"sut.example": {"workers": list(workers)}},
        "frame_proof": COUNTED,
        "line_rate_pps": LINE_RATE,
        "max_load_pps": LINE_RATE,
        **more,
    }


def verdict(check, *results):
    return next(each for each in judge(results) if each.check == check)


@pytest.mark.parametrize(
    ("looped", "grade", "said"),
    [
        ({"status": "at_max_load", "pps": LINE_RATE}, "good", "100.0% of what its ports can carry"),
        ({"status": "at_max_load", "pps": 2e6, "max_load_pps": 2e6}, "limited", "10.0% of what its ports can carry"),
        ({"status": "generator_limited"}, "limited", "raise trex_cores"),
        ({"status": "passed"}, "bad", "loses frames over its own cable"),
    ],
)
def test_the_tg_is_judged_against_its_ports_and_not_against_the_users_maximum_load(looped, grade, said):
    found = verdict("the TG's ceiling", result(dut="loop", cores="", **looped))
    assert found.grade == grade
    assert said in str(found)


def test_a_tg_that_loses_only_its_smallest_frames_has_found_its_ceiling_and_not_a_bad_cable():
    small, large = (result(dut="loop", cores="", frame=frame) for frame in ("64", "1518"))
    assert verdict("the TG's ceiling", small, large).grade == "bad"
    assert verdict("the TG's ceiling", small, {**large, "status": "at_max_load"}).grade == "limited"


def test_what_was_left_out_has_a_verdict_that_gives_the_reason():
    no_jumbo = as_left_out(new_result(Identity("bed", test="ip4"), now()), "af_xdp takes no jumbo frames")
    assert verdict("other tests of ip4", result(), no_jumbo).finding == "af_xdp takes no jumbo frames"
    far_node = as_left_out(result(dut="loop", cores=""), "TRex uses only NUMA nodes up to 3")
    assert verdict("the TG's ceiling", far_node).finding == "TRex uses only NUMA nodes up to 3"
    on_e810 = verdict("latency", result(method="ndrpdr", latency_left_out="TRex's filter does not work"))
    assert (on_e810.grade, on_e810.finding) == ("not checked", "TRex's filter does not work")
    assert "--software" in on_e810.remedy


def test_a_check_that_did_not_run_is_never_good_and_has_a_remedy():
    too_small = as_left_out(result(cores="4c"), "it needs 4 cores")
    for results in ([], [too_small], [result(frame_proof={"proved": ["agreement"]})], [result(method="ndrpdr")]):
        verdicts = judge(results)
        assert {each.grade for each in verdicts} == {"not checked"}
        assert all(each.remedy for each in verdicts)


def test_a_frame_size_is_good_once_its_bytes_were_counted():
    found = verdict("64 B frames through the DUT", result())
    assert found.grade == "good"
    assert found.finding == "they came back with 64 B by the byte counters, at 10.000 Mpps"


def test_lost_jumbo_frames_point_at_the_mtu():
    lost = failed(result(frame="9000", failure={"kind": "dead_path"}), "0 of 96 frames came back")
    found = verdict("9000 B frames through the DUT", lost)
    assert found.grade == "bad"
    assert "MTU" in found.remedy


@pytest.mark.parametrize(
    ("two_cores", "grade"),
    [
        ({"pps": 19e6, "workers": (5, 5)}, "good"),
        ({"pps": 10.5e6, "workers": (5, 5)}, "limited"),
        ({"pps": 10.5e6, "workers": (5, 5), "status": "at_max_load"}, "good"),
        ({"pps": 19e6, "workers": (10, 0), "status": "failed"}, "bad"),
        ({"pps": 19e6, "workers": (10, 0)}, "limited"),  # It passed, so its card has no RSS.
        ({"pps": 19e6, "workers": (9000, 2), "status": "at_max_load"}, "limited"),
        ({"pps": 19e6, "workers": ()}, "not checked"),
    ],
)
def test_more_cores_must_all_work_and_should_add_to_the_rate(two_cores, grade):
    assert verdict("2 cores", result(), result(cores="2t2c", **two_cores)).grade == grade


@pytest.mark.parametrize(("received", "median", "grade"), [(100, 12, "good"), (0, None, "bad"), (100, None, "limited")])
def test_latency_is_good_if_the_timed_frames_came_back(received, median, grade):
    rows = [{"percent": 50, "sent": 100, "received": received, "us": {"p50": median}}]
    assert verdict("latency", result(method="ndrpdr", latency=rows)).grade == grade


def test_the_file_for_a_bug_report_holds_no_secret(tmp_path):
    broken = failed(result(), "sut.example: cannot get https://me:url-secret@mirror.invalid/x?token=t0ken as hunter2")
    broken["duts"]["sut.example"] |= {"config": {"cli": "key cli-secret"}, "startup": {"stanzas": "stanza-secret"}}
    broken["generator"] |= {"env": {"TOKEN": "env-secret"}, "argv": ["--key", "argv-secret"]}
    facts = {
        "cmdline": "root=iscsi:me:boot-secret@198.18.0.9 isolcpus=2-7 intel_iommu=on",
        "kernel": "6.12",
        "cpu": {"cores": 8, "calibration": {"conditions": {"cmdline": "root=iscsi:me:calibrated-secret"}}},
        "nics": [{"pci": "0000:18:00.0", "firmware": "9.20", "mac": "02:00:00:00:00:01"}],
    }
    testbeds = {"bed": summary.testbed_summary(judge([broken]), [broken], {"sut.example": facts})}
    text = summary.write_summary(tmp_path, testbeds, {"sut.example": "DUT 1", "hunter2": HIDDEN}).read_text()

    for private in ("secret", "t0ken", "hunter2", "sut.example", "198.18.0.9", "02:00:00"):
        assert private not in text
    assert json.loads(text)["testbeds"]["bed"]["hosts"]["DUT 1"] == {
        "kernel": "6.12",
        "cpu": {"cores": 8},
        "kernel_arguments": ["isolcpus=2-7", "intel_iommu=on"],
        "nics": [{"pci": "0000:18:00.0", "firmware": "9.20"}],
    }


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("ssh: connect to host 192.0.2.7 port 22", "ssh: connect to host (hidden) port 22"),
        ("Could not resolve hostname jump.example: unknown", "Could not resolve hostname (hidden): unknown"),
        ("no route to 2001:db8::7, or to 192.0.2.7.", "no route to (hidden), or to (hidden)."),
        ("sut.lab.example is held by ann@laptop.example", "DUT 1 is held by (hidden)"),
        ("ci@rack7.example: p@ss.word is wrong", "(hidden): (hidden) is wrong"),
        ("0000:18:00.0 lost 198.18.0.1 and 2001:2::1 at 10:15:00", None),
    ],
)
def test_names_and_addresses_that_the_inventory_lacks_are_hidden_too(message, shown):
    assert without_private(message, {"sut": "DUT 1", "ci": HIDDEN, "p@ss.word": HIDDEN}) == (shown or message)


def test_a_host_that_is_called_dut_or_trex_spoils_no_other_word():
    test = {"dut": "vpp", "generator": {"type": "trex"}, "duts": {"dut": {"firmware": "1.3.36.0"}}}
    hidden = without_private(test, {"dut": "DUT 1", "trex": "the TG", "vpp": HIDDEN})
    assert hidden == {**test, "duts": {"DUT 1": {"firmware": "1.3.36.0"}}}
