"""What may count as evidence for the gate, and which runs its verdict is held against."""

import shutil

import pytest
from ansible_collections.dataplane.bench.plugins.plugin_utils.report import publishing
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.options import parse_options
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.runs import (
    UNFINISHED,
    failed_its_gate,
    is_unfinished,
    read_whole_run,
)
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.asked import as_left_out, write_asked
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.result import Identity, new_result

from tests.support.made_up import repeats, result
from tests.support.playbooks import play
from tests.support.reports import publish, run_on
from tests.unit.test_gate import gate, junit, steady


@pytest.fixture
def no_pages(monkeypatch):
    monkeypatch.setattr(publishing, "render", lambda *_: {})


def gate_on_all(folder, /, **given):
    options = parse_options({"run": str(folder), "gate": 3, **given})
    runs = {run: read_whole_run(run)[0] for run in options.run.folders}
    made = publishing.Publication(options, runs, [], folder / "selection")
    made.publish()
    return made.gate


def test_a_testbed_whose_tests_no_longer_fit_is_missed(tmp_path, no_pages):
    run_on(tmp_path, 1, steady() + steady(testbed="3n-skx"))
    run = run_on(tmp_path, 2, steady())
    bare = new_result(Identity("3n-skx", test="ethip4-ip4base"), result()["started"])
    write_asked(run, "3n-skx", [as_left_out(bare, "too few cores")])
    assert "3n-skx vpp xxv710-vfio-pci-64B-2t1c-ethip4-ip4base-mrr is missing" in gate(run).text


def test_a_run_that_failed_the_first_releases_gate_is_not_the_baseline(tmp_path, no_pages):
    run_on(tmp_path, 1, steady())
    slower = run_on(tmp_path, 2, steady(9e6))
    (slower / "report.md").write_text("# Lab\n\n**The gate fails at 3% for 1 of 1. The worst is ...**\n")
    assert "-10.00" in gate(run_on(tmp_path, 3, steady(9e6))).text
    assert gate(slower, gate=15).passed
    assert not failed_its_gate(slower)


def test_a_gate_on_many_runs_neither_blames_the_good_nor_clears_the_bad(tmp_path, no_pages):
    builds = {"a": 10e6, "b": 10e6, "c": 9e6}
    runs = [run_on(tmp_path, day, steady(builds[name], build=name)) for day, name in enumerate(builds)]
    assert not gate_on_all(tmp_path, baseline="build=a").passed
    assert list(map(failed_its_gate, runs)) == [False, False, True]
    assert gate_on_all(tmp_path, baseline="build=c").passed
    assert failed_its_gate(runs[2])


def test_a_copy_of_a_result_is_no_repeat(tmp_path, no_pages):
    old = run_on(tmp_path, 1, steady())
    new = run_on(tmp_path, 2, [result(10e6, stdev=3e6)])
    (file,) = new.glob("tests/**/*.json")
    shutil.copy(file, file.with_stem(f"{file.stem} (copy)"))
    assert "cannot tell" in gate(new, baseline=str(old)).text


def test_a_copy_of_the_baseline_is_no_repeat(tmp_path, no_pages):
    shutil.copytree(run_on(tmp_path, 1, [result(10e6, stdev=3e6)]), tmp_path / "backup")
    assert "cannot tell" in gate(run_on(tmp_path, 2, steady()), baseline=str(tmp_path)).text


@pytest.mark.parametrize(("width", "passes"), [(0.005, True), (0.1, False)])
def test_repeats_that_agree_rule_out_no_drop_within_the_searchs_width(tmp_path, no_pages, width, passes):
    for day in (1, 2):
        results = repeats(10e6, 0, method="ndrpdr")
        for goal in (goal for each in results for goal in each["identity"]["parameters"]["goals"]):
            goal["relative_width"] = width
        run = run_on(tmp_path, day, results)
    assert gate(run).passed == passes


@pytest.mark.parametrize(("ndr", "passes"), [(9.8e6, True), (1e6, False)])
def test_one_repeat_of_the_baseline_with_no_figure_excuses_no_drop(tmp_path, no_pages, ndr, passes):
    old, new = steady(method="ndrpdr"), steady(method="ndrpdr")
    old[0]["status"] = "partial"
    old[0]["metrics"][0] |= {"value": None, "limit": "min_load"}
    for each in new:
        each["metrics"][0]["value"] = ndr
    run_on(tmp_path, 1, old)
    assert gate(run_on(tmp_path, 2, new)).passed == passes


def test_a_test_that_is_still_failing_fails_the_play_and_is_a_failure_in_junit(tmp_path):
    runs = [run_on(tmp_path, day, [*steady(), result(None, test="dead")]) for day in (1, 2)]
    outcome = play("playbooks/report.yml", tmp_path, report_run=str(runs[1]), report_baseline="previous", report_gate=3)
    assert "still failing: 1" in outcome.output
    assert (outcome.code, "1 of 4 tests failed" in outcome.output) == (2, True)
    assert [text for _, text in junit(runs[1], "failure")] == ["vpp died during the test"]


def test_a_threshold_needs_a_figure_for_each_name_that_it_lists(tmp_path, no_pages):
    threshold = {"test": ["ethip4-ip4base", "ethip6-*"], "at_least": "1 Mpps"}
    verdict = publish(run_on(tmp_path, 1, steady()), thresholds=[threshold]).gate
    assert "no result has a figure for the threshold of at least 1 Mpps on test=ethip6-*" in verdict.text


def test_a_threshold_is_not_met_by_the_repeats_that_happen_to_have_the_figure(tmp_path, no_pages):
    results = steady(method="ndrpdr")
    threshold = {"metric": "latency_p99", "at_most": "10 s"}
    assert publish(run_on(tmp_path, 1, results), thresholds=[threshold]).gate.passed
    for row in results[0]["latency"]:
        row["us"]["p99"] = None
    assert "no value in 1 of 3 repeats" in publish(run_on(tmp_path, 2, results), thresholds=[threshold]).gate.text


@pytest.mark.parametrize("metrics", ["none", "no value"])
def test_a_repeat_that_lacks_its_figure_and_claims_to_pass_fails_the_gate(tmp_path, no_pages, metrics):
    run_on(tmp_path, 1, steady())
    results = steady()
    results[1]["metrics"] = [] if metrics == "none" else [each | {"value": None} for each in results[1]["metrics"]]
    assert not gate(run_on(tmp_path, 2, results)).passed


def test_an_infinite_figure_is_damage(tmp_path):
    (file,) = run_on(tmp_path, 1, [result(12345678.0)]).glob("tests/**/*.json")
    file.write_text(file.read_text().replace("12345678.0", "12345e678"))
    assert "a figure is infinite" in read_whole_run(file.parents[3])[1][0]


def unfinished(run):
    (run / "report.md").write_text(f"# Run {run.name}, {UNFINISHED}\n")
    return run


def test_a_run_that_was_killed_after_its_last_test_and_before_its_gate_is_not_the_baseline(tmp_path, no_pages):
    run_on(tmp_path, 1, steady())
    unfinished(run_on(tmp_path, 2, steady(9e6)))
    assert "-10.00" in gate(run_on(tmp_path, 3, steady(9e6))).text


def test_a_run_whose_report_goes_elsewhere_is_finished_in_its_own_folder_too(tmp_path):
    run = unfinished(run_on(tmp_path, 1, [result()]))
    publishing.Publication(parse_options({}), {run: read_whole_run(run)[0]}, [], tmp_path / "dest").publish()
    assert not is_unfinished(run)
    assert (run / "junit.xml").read_text() == (tmp_path / "dest/junit.xml").read_text()
