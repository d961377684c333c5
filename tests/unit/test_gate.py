"""The gate on stored runs: its baseline, its thresholds, and runs that are damaged or cut short."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.plugin_utils.report import publishing
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.options import parse_options
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.asked import as_left_out, as_not_run, write_asked
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.result import Identity, new_result
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.store import result_path
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.made_up import repeats, result
from tests.support.reports import publish, run_on


@pytest.fixture
def no_pages(monkeypatch):
    """Rendering takes far longer than judging."""
    monkeypatch.setattr(publishing, "render", lambda *_: {})


def steady(rate=10e6, job="", **identity):
    return [each | {"job": job} for each in repeats(rate, 1e4, 3, **identity)]


def gate(run, /, **options):
    return publish(run, **{"baseline": "previous", "gate": 3, **options}).gate


def plan(run, results, left_out=()):
    bare = [new_result(Identity(**each["identity"]), each["started"]) for each in results]
    unfit = [as_left_out(new_result(Identity("2n-skx", test=name), bare[0]["started"]), "no QAT") for name in left_out]
    write_asked(run, "2n-skx", [*map(as_not_run, bare), *unfit])
    return run


def junit(run, outcome):
    cases = ElementTree.parse(run / "junit.xml").iter("testcase")
    return [(case.get("name"), case.find(outcome).text) for case in cases if case.find(outcome) is not None]


def test_a_run_that_failed_the_gate_is_never_the_baseline(tmp_path, no_pages):
    assert not gate(run_on(tmp_path, 1, steady())).passed  # The first has no baseline, and still becomes one.
    for day in range(2, 5):
        run = run_on(tmp_path, day, steady(9e6))
        assert "-10.00" in gate(run).text
    publish(run)  # A report with no gate does not undo the verdict.
    assert gate(run, gate=20, run="dut=vpp").passed  # Nor does one on a part of the run.
    assert publish(run, thresholds=[{"at_least": "1 Mpps"}]).gate.passed
    assert not gate(run_on(tmp_path, 5, steady(9e6))).passed
    assert gate(run_on(tmp_path, 6, steady())).passed


def test_a_drop_is_accepted_by_passing_its_run_through_a_wider_gate(tmp_path, no_pages):
    run_on(tmp_path, 1, steady())
    slower = run_on(tmp_path, 2, steady(9e6))
    assert [gate(slower).passed, gate(slower, gate=15).passed] == [False, True]
    assert gate(run_on(tmp_path, 3, steady(9e6))).passed


def test_a_killed_run_is_never_the_baseline(tmp_path, no_pages):
    run_on(tmp_path, 1, steady() + steady(test="b"))
    plan(run_on(tmp_path, 2, slow := steady(9e6)), slow + steady(test="b"))
    assert "-10.00" in gate(run_on(tmp_path, 3, steady(9e6) + steady(test="b"))).text


@pytest.mark.parametrize("named", [True, False], ids=["jobs with names", "format 1"])
def test_previous_finds_the_run_with_the_same_goals(tmp_path, no_pages, named):
    def job(name, rate):
        results = steady(rate, name, method="ndrpdr")
        for each in results:
            each["identity"]["parameters"]["goals"][1]["duration_sum"] = 21 if name == "weekly" else 2
            if not named:
                del each["job"]
        return results

    run_on(tmp_path, 1, job("weekly", 10e6))
    run_on(tmp_path, 2, job("smoke", 12e6))
    assert gate(run_on(tmp_path, 3, job("weekly", 10e6))).passed


def test_another_jobs_tests_are_not_missing(tmp_path, no_pages):
    run_on(tmp_path, 1, steady(job="daily") + steady(job="daily", test="b"))
    assert gate(run_on(tmp_path, 2, steady(job="smoke"))).passed
    assert "b-mrr is missing" in gate(run_on(tmp_path, 3, steady(job="daily"))).text


def test_a_run_in_which_all_failed_excuses_no_failure(tmp_path, no_pages):
    run_on(tmp_path, 1, steady())
    run_on(tmp_path, 2, [result(None, repeat=n) for n in (1, 2, 3)])
    assert "newly failing" in gate(run_on(tmp_path, 3, [*steady(), result(None, repeat=4)])).text


def test_a_change_of_driver_does_not_hide_a_drop(tmp_path, no_pages):
    run_on(tmp_path, 1, steady())
    assert "-10.00" in gate(run_on(tmp_path, 2, steady(9e6, driver="iavf"))).text


def test_tests_that_the_report_is_not_asked_for_are_not_missing(tmp_path, no_pages):
    old, new = (run_on(tmp_path, day, steady() + steady(test="b")) for day in (1, 2))
    assert gate(new, baseline=str(old), run="test=b").passed


def test_junit_carries_the_verdict(tmp_path):
    run_on(tmp_path, 1, steady())
    verdict = gate(run := run_on(tmp_path, 2, steady(9e6)))
    assert [name for name, _ in junit(run, "failure")] == [
        "verdict",
        "2n-skx vpp xxv710-vfio-pci-64B-2t1c-ethip4-ip4base-mrr",
    ]
    assert junit(run, "failure")[0][1] == verdict.text


def test_a_killed_runs_report_accounts_for_every_test(tmp_path):
    done = result()
    run = plan(run_on(tmp_path, 1, [done]), [done, result(test="late")], left_out=["crypto"])
    made = publish(run)
    for text in (made.as_text(), (run / "report.md").read_text(), (run / "report.html").read_text()):
        assert "incomplete: it has no result for 1 of 2 planned tests" in text
        assert "no QAT" in text
    assert junit(run, "skipped") == [("crypto", "no QAT")]
    assert ["late" in name for name, _ in junit(run, "failure")] == [True]
    assert [status in (run / "results.csv").read_text() for status in ("not_run", "left_out")] == [True, True]


def test_a_run_whose_tests_were_all_left_out_has_a_report_and_fails_the_gate(tmp_path):
    run_on(tmp_path, 1, steady())
    (run := run_on(tmp_path, 2, [])).joinpath("tests").mkdir(parents=True)
    write_asked(run, "2n-skx", [as_left_out(new_result(Identity("2n-skx", test="a"), result()["started"]), "no QAT")])
    made = publish(run, baseline="previous", gate=3, history=str(tmp_path / "history"))
    assert (made.gate.passed, "no QAT" in made.as_text()) == (False, True)


@pytest.mark.parametrize(
    ("threshold", "results", "fault"),
    [
        ({"at_least": "9.9 Mpps"}, steady(), ""),
        ({"at_least": "9900kpps", "test": "*-ip4base", "frame": 64, "cores": 1}, steady(), ""),
        ({"at_least": "6.5 Gbps", "metric": "MRR"}, steady(), ""),
        ({"at_least": "7 Gbps"}, steady(), "is 6.72 Gbps, and must be at least 7 Gbps"),
        ({"at_least": "10.1 Mpps"}, steady(), "is 10.000 Mpps, and must be at least 10.1 Mpps"),
        ({"at_least": "9.9 Mpps"}, repeats(10e6, 1e6), "cannot tell"),
        ({"at_least": "9.9 Mpps"}, [result(limit="generator")], ""),
        ({"at_least": "11 Mpps"}, [result(limit="generator")], "cannot tell"),
        ({"at_least": "9.9 Mpps"}, [*steady(), result(None, repeat=4)], "failed"),
        ({"at_least": "9.9 Mpps", "metric": "pdr"}, steady(method="ndrpdr"), ""),
        ({"at_least": "9.9 Mpps"}, steady(method="ndrpdr"), "NDR is 9.800 Mpps"),
        ({"at_least": "1 Mpps", "test": "misspelt"}, steady(), "no result has a figure"),
        ({"at_most": "20 ms"}, repeats(0.01, 1e-4, unit="s"), ""),
        ({"at_most": "1 us", "metric": "latency_p99"}, steady(method="ndrpdr"), "must be at most 1 us"),
    ],
)
def test_an_absolute_threshold_needs_no_baseline(tmp_path, no_pages, threshold, results, fault):
    verdict = publish(run_on(tmp_path, 1, results), thresholds=[threshold]).gate
    assert (verdict.passed, fault in verdict.text) == (not fault, True), verdict.text


@pytest.mark.parametrize(
    ("threshold", "message"),
    [
        ({"at_least": 10}, "a number and its unit"),
        ({"at_least": "1,5 Mpps"}, "must be a finite number"),
        ({"test": "x"}, "needs at_least or at_most"),
        ({"atleast": "1 Mpps"}, "at_least"),
    ],
)
def test_a_wrong_threshold_is_refused(threshold, message):
    with pytest.raises(BenchError, match=message):
        parse_options({"thresholds": [threshold]})


def rewritten(change):
    def damage(path):
        path.write_text(json.dumps(change(json.loads(path.read_text()))))

    return damage


def with_figure(factor, limit=None):
    def change(stored):
        stored["metrics"][0] |= {"value": stored["metrics"][0]["value"] * factor, "limit": limit}
        return stored

    return rewritten(change)


UNREADABLE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_text(""),
    "cut short": lambda path: path.write_text(path.read_text()[:900]),
    "of a newer format": rewritten(lambda stored: stored | {"format": 99}),
}
DAMAGE = UNREADABLE | {
    "failed": rewritten(lambda stored: stored | {"status": "failed", "metrics": []}),
    "partly failed": rewritten(lambda stored: stored | {"status": "partial"}),
    "without its figure": rewritten(lambda stored: stored | {"metrics": []}),
    "stalled": with_figure(0.1),
    "slower": with_figure(0.8),
    "limited by the generator": with_figure(0.5, "generator"),
    "on another driver": rewritten(lambda stored: stored | {"identity": stored["identity"] | {"driver": "iavf"}}),
}


@settings(max_examples=60, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    damage=st.dictionaries(st.integers(0, 5), st.sampled_from(sorted(DAMAGE)), max_size=3),
    lost_from_baseline=st.none() | st.sampled_from(sorted(UNREADABLE)),
    previous=st.booleans(),
)
def test_no_damaged_run_passes_the_gate_even_when_it_is_tried_again(
    tmp_path_factory, no_pages, damage, lost_from_baseline, previous
):
    folder, runs = tmp_path_factory.mktemp("runs"), []
    for day in (1, 2, 3):
        results = steady() + steady(test="b")
        runs.append(plan(run_on(folder, day, results), results))
        paths = [result_path(runs[-1], each["identity"]) for each in results]
        for index, name in damage.items() if day > 1 else ():
            DAMAGE[name](paths[index])
        for path in paths[3:] if day == 1 and lost_from_baseline else ():
            UNREADABLE[lost_from_baseline](path)
    verdicts = [gate(run, baseline="previous" if previous else str(runs[0])).passed for run in runs[1:]]
    sound = not damage and not lost_from_baseline
    # A run with no file of a test is taken for one that was killed. The sound run after it is then the first baseline.
    starts_anew = previous and not damage and lost_from_baseline == "deleted"
    assert verdicts == [sound, sound or starts_anew]
    shutil.rmtree(folder)
