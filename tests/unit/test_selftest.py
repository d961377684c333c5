import json

import pytest
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.asked import as_left_out
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.result import Identity, failed, new_result, now
from ansible_collections.dataplane.bench.plugins.plugin_utils.selftest import summary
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
        ({"status": "at_max_load", "pps": LINE_RATE}, "good", "100.0% of line rate"),
        ({"status": "at_max_load", "pps": 2e6, "max_load_pps": 2e6}, "limited", "10.0% of line rate"),
        ({"status": "generator_limited"}, "limited", "raise trex_cores"),
        ({"status": "passed"}, "bad", "loses frames over its own cable"),
    ],
)
def test_the_tg_is_judged_against_line_rate_and_not_against_the_users_maximum_load(looped, grade, said):
    found = verdict("the TG's ceiling", result(dut="loop", cores="", **looped))
    assert found.grade == grade
    assert said in str(found)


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
        ({"pps": 19e6, "workers": (10, 0)}, "bad"),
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
        "nics": [{"pci": "0000:18:00.0", "firmware": "9.20", "mac": "02:00:00:00:00:01"}],
    }
    testbeds = {"bed": summary.testbed_summary(judge([broken]), [broken], {"sut.example": facts})}
    text = summary.write_summary(tmp_path, testbeds, {"sut.example": "DUT 1", "hunter2": summary.HIDDEN}).read_text()

    for private in ("secret", "t0ken", "hunter2", "sut.example", "198.18.0.9", "02:00:00"):
        assert private not in text
    assert json.loads(text)["testbeds"]["bed"]["hosts"]["DUT 1"] == {
        "kernel": "6.12",
        "kernel_arguments": ["isolcpus=2-7", "intel_iommu=on"],
        "nics": [{"pci": "0000:18:00.0", "firmware": "9.20"}],
    }
