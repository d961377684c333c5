"""What a measurement's outcome is called, and what a run says of the tests that have no result."""

import json

import pytest
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.asked import unmeasured
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.identity import Identity, key_in_run
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.result import new_result, now, with_measurement
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.status import is_failure
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.store import read_result, read_run, write_result
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.accounting import record_plan
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.state import CaseState

from tests.support.labs import plan_for
from tests.support.playbooks import ROOT


def searched(ndr=None, pdr=None, traffic=None, **more):
    goals = {
        name: {"throughput_pps": None if limit == "min_load" else 1e6, "limit": limit}
        for name, limit in (("ndr", ndr), ("pdr", pdr))
    }
    bare = new_result(Identity("bed", frame="64", method="ndrpdr"), now())
    return with_measurement(bare, {"method": "ndrpdr", "goals": goals, **more}, traffic or {}, 64)


def figures(result):
    return {metric["name"]: metric["value"] for metric in result["metrics"]}


@pytest.mark.parametrize(
    ("ndr", "pdr", "status", "fails"),
    [
        (None, None, "passed", False),
        ("max_load", "max_load", "at_max_load", False),
        (None, "max_load", "at_max_load", False),
        ("timeout", "max_load", "irregular", False),
        ("timeout", "generator", "generator_limited", False),
        ("min_load", "max_load", "partial", True),
        ("min_load", "min_load", "failed", True),
    ],
)
def test_each_outcome_has_its_own_status(ndr, pdr, status, fails):
    result = searched(ndr, pdr)
    assert (result["status"], is_failure(result)) == (status, fails)
    assert figures(result).get("pdr") == (None if status == "failed" else 1e6)


def test_a_failed_latency_phase_keeps_the_searchs_figures():
    result = searched(latency_error="TRex refused the stream")
    assert (result["status"], figures(result)["ndr"]) == ("partial", 1e6)
    assert "TRex refused the stream" in result["message"]


def test_a_note_is_in_the_message_and_is_no_failure():
    result = searched(notes=["the DUT stalled twice"])
    assert (result["status"], result["message"]) == ("passed", "the DUT stalled twice")


def test_a_profile_has_the_size_and_bandwidth_that_were_sent_and_keeps_its_place_in_the_plan():
    result = searched(traffic={"profile": "mine.py"}, frame_proof={"frame": "980", "frame_bytes": 980.0})
    assert (result["identity"]["frame"], figures(result)["ndr_bandwidth"]) == ("980", pytest.approx(8.0))
    assert key_in_run(result["identity"]) == key_in_run(searched()["identity"])


def test_a_profile_whose_sizes_were_not_seen_has_no_bandwidth():
    assert "ndr_bandwidth" not in figures(searched(traffic={"profile": "mine.py"}))


@pytest.mark.parametrize(
    ("name", "status"), [("mrr", "passed"), ("ndrpdr", "partial"), ("soak", "failed"), ("failed", "failed")]
)
def test_a_result_of_format_1_opens_whole_with_todays_status(name, status):
    path = ROOT / f"tests/formats/1/{name}.json"
    assert read_result(path) == {**json.loads(path.read_text()), "format": 2, "status": status}


@pytest.mark.parametrize(("limit", "status"), [("max_load", "at_max_load"), ("timeout", "irregular")])
def test_format_1s_irregular_is_told_apart(tmp_path, limit, status):
    write_result(tmp_path, {**searched(limit, limit), "format": 1, "status": "irregular"})
    assert [result["status"] for result in read_run(tmp_path)[0]] == [status]


def test_a_run_accounts_for_every_test_that_was_asked_for(tmp_path):
    plan = plan_for("2n-skx", tests="ethip4-ip4base,eth-l2xcbase-testpmd", methods="mrr", cores="1,2,4,64")
    record_plan(tmp_path, plan, unfit={3: "it needs 64 cores"})
    for index in (0, 1):
        state = CaseState.of(plan, index)
        result = state.bare_result()
        result["identity"]["cores"] = f"{2 * state.case.cores}t{state.case.cores}c"
        write_result(tmp_path, result)
    next(tmp_path.glob("tests/**/*4t2c*")).write_text("{")

    missing, damaged = unmeasured(tmp_path, read_run(tmp_path)[0])
    assert not damaged
    assert [(each["identity"]["test"], each["identity"]["cores"], each["status"]) for each in missing] == [
        ("ethip4-ip4base", "2c", "not_run"),
        ("ethip4-ip4base", "4c", "not_run"),
        ("ethip4-ip4base", "64c", "left_out"),
        ("eth-l2xcbase-testpmd", "", "left_out"),
    ]
    assert [each["message"] for each in missing[2:]] == ["it needs 64 cores", *plan.left_out]


@pytest.mark.parametrize("text", ["", "[]", "{}", "[1]", json.dumps([searched()])], ids=range(5))
def test_a_damaged_plan_is_named(tmp_path, text):
    (tmp_path / "plans").mkdir()
    (tmp_path / "plans/bed.json").write_text(text)
    missing, (message,) = unmeasured(tmp_path, [])
    assert not missing
    assert "bed.json" in message and "tests may be missing" in message
