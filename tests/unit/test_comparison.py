"""Comparing sets of results, the gate, and bisection."""

import itertools

import numpy as np
import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.turns import Turns
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.bisection import bisect
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.changes import difference_table
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.comparison import compare
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.gate import gate_faults
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.noise import t_tail
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.selection import parse_selection

from tests.support.made_up import repeats, result
from tests.support.playbooks import ROOT
from tests.support.reports import publish, run_on

TALK = np.loadtxt(ROOT / "tests/support/talk_comparisons.txt")


def verdicts(old, new, **options):
    return [change.verdict for change in compare(old, new, **options) if change.headline]


def test_the_talks_tables_are_reproduced_to_within_their_rounding():
    assert len(TALK) == 47
    for *printed, percent, stdev in TALK:
        seen = []
        for errors in itertools.product((-0.005, 0.005), repeat=4):
            old, old_stdev, new, new_stdev = 1e6 * np.maximum(0, np.add(printed, errors))
            (change,) = compare(repeats(old, old_stdev, 2), repeats(new, new_stdev, 2))
            seen.append((change.percent, change.percent_stdev))
        assert (np.min(seen, 0) - 0.005 <= (percent, stdev)).all(), printed
        assert (np.max(seen, 0) + 0.005 >= (percent, stdev)).all(), printed


@pytest.mark.parametrize(
    ("t", "freedom", "tail"), [(12.706, 1, 0.05), (3.355, 8, 0.01), (3.300, 1000, 0.001), (0, 4, 1)]
)
def test_students_t_matches_its_tables(t, freedom, tail):
    assert t_tail(t, freedom) == pytest.approx(tail, rel=0.002)


def noisy(random, tests, slower=0):
    return [
        result(1e7 * random.normal(0.9 if test < slower else 1, 0.01 + 0.02 * (test % 2)), test=f"t{test}", repeat=n)
        for test in range(tests)
        for n in range(1, 6)
    ]


def test_a_build_measured_twice_shows_no_regression_however_many_tests_there_are():
    random = np.random.default_rng(7)
    assert sum("regression" in verdicts(noisy(random, 60), noisy(random, 60)) for _ in range(20)) <= 1


def test_one_real_regression_among_many_tests_fails_the_gate_unless_it_is_within_the_threshold():
    random = np.random.default_rng(8)
    old, new = noisy(random, 200), noisy(random, 200, slower=1)
    assert gate_faults(compare(old, new, threshold_percent=5))[0].test.identity["test"] == "t0"
    assert not gate_faults(compare(old, new, threshold_percent=15))


def each_of(*rates):
    return [result(rate and rate * 1e6, repeat=number) for number, rate in enumerate(rates, start=1)]


@pytest.mark.parametrize(
    ("old", "new", "expected", "fails"),
    [
        (repeats(10e6, 1e4), repeats(11e6, 1e4), ["progression"], False),
        (repeats(10e6, 1e5), repeats(9.95e6, 1e5), ["within noise"], False),
        (repeats(10e6, 1e4), repeats(9.8e6, 1e4), ["regression"], False),
        (repeats(10e6, 1e6), repeats(9.4e6, 1e6), ["cannot tell"], True),
        (repeats(10e6, 1e4), repeats(10e6, 3e6), ["cannot tell"], True),
        (repeats(10e6, 1e4), each_of(10, 10, 1, 1, 1), ["cannot tell"], True),
        (repeats(10e6, 1e4), [result(9e6)], ["regression"], True),
        ([result(10e6)], [result(10e6)], ["cannot tell"], True),
        ([result(10e6, stdev=1e4)], [result(10e6, stdev=1e4)], ["within noise"], False),
        ([result(10e6, stdev=1e4)], [result(9.9e6, stdev=1e4)], ["noise unknown"], False),
        ([result(10e6, stdev=1e4)], [result(7e6, stdev=4e6)], ["cannot tell"], True),
        (repeats(10e6, 2e5, 2), repeats(7.5e6, 5e5, 2), ["cannot tell"], True),
        (repeats(10e6, 1e4), repeats(9e6, 1e4, limit="generator"), ["cannot tell"], True),
        (repeats(10e6, 1e4), repeats(11e6, 1e4, limit="generator"), ["progression"], False),
        (repeats(10e6, 0, limit="generator"), repeats(10e6, 0, limit="generator"), ["cannot tell"], True),
        (repeats(10e6, 0, limit="generator"), repeats(11e6, 1e4), ["cannot tell"], True),
        (repeats(10e6, 0, limit="max_load"), repeats(10e6, 0, limit="max_load"), ["both at the maximum load"], False),
        (repeats(10e6, 0, limit="max_load"), repeats(9e6, 1e4), ["regression"], True),
        (repeats(10e6, 0, limit="max_load"), [*each_of(5, 5, 5, 5), result(limit="max_load")], ["regression"], True),
        ([result(limit="max_load")], [result(5e6, limit="max_load") | {"max_load_pps": 5e6}], ["cannot tell"], True),
        (repeats(10e6, 1e4), [result(None)], ["newly failing"], True),
        (each_of(None, 10), [result(None)], ["newly failing"], True),
        (each_of(None, 10, 10, 10, 10), each_of(None, None, None, None, 10), ["newly failing", "within noise"], True),
        (each_of(None, 10, 10), each_of(10, None, 10), ["still failing", "within noise"], False),
        (repeats(10e6, 1e4), [result(9e6, test="new")], ["missing", "no baseline"], True),
        (repeats(10e6, 1e4), [*repeats(10e6, 1e4), result(9e6, test="new")], ["within noise", "no baseline"], False),
        (repeats(10e6, 1e4), [*repeats(10e6, 1e4), result(None, test="new")], ["newly failing", "within noise"], True),
        (repeats(0.01, 1e-4, unit="s"), repeats(0.02, 1e-4, unit="s"), ["regression"], True),
        (repeats(0, 0, unit="s"), repeats(0.02, 1e-4, unit="s"), ["regression"], True),
        (repeats(1e6, 1e3, unit="cps"), repeats(2e6, 1e3, unit="cps"), ["progression"], False),
    ],
)
def test_each_kind_of_change_has_its_verdict(old, new, expected, fails):
    assert verdicts(old, new, threshold_percent=3) == expected
    assert bool(gate_faults(compare(old, new, threshold_percent=3))) == fails


def test_a_step_within_the_searchs_width_is_no_change_though_repeats_agree():
    assert verdicts(repeats(10e6, 0, method="ndrpdr"), repeats(9.95e6, 0, method="ndrpdr")) == ["within noise"] * 2


def test_different_goals_are_compared_only_on_request_and_then_say_so():
    old, new = (repeats(rate, 1e4, method="ndrpdr") for rate in (10e6, 9e6))
    for each in new:
        each["identity"]["parameters"]["goals"][1]["loss_ratio"] = 0.001
    assert verdicts(old, new) == ["regression", "not compared: goals differ"]
    assert compare(old, new)[1].percent is None
    assert {change.goals_differ for change in compare(old, new, True)[:2]} == {"", "loss_ratio 0.005 and 0.001"}


def test_testbeds_are_compared_with_each_other_but_a_dut_only_with_itself_if_it_can_be():
    old = repeats(10e6, 1e4, testbed="3n-hsw", cores="1t1c", nic="x520")
    assert verdicts(old, repeats(12e6, 1e4) + repeats(1e6, 1e4, dut="linux")) == ["progression", "no baseline"]
    assert verdicts(repeats(20e6, 1e4, dut="external", cores=""), repeats(12e6, 1e4)) == ["regression"]


def test_what_differed_leaves_out_what_always_does():
    old, new = result(), result(build="v26.10")
    host = new["environment"]["2n-veth-dut1"]
    host["cpu"] |= {"microcode": "0x2", "calibration": {"rows": [{"value": 7}]}}
    host["nics"][0] |= {"mac": "02:00:00:00:00:01", "firmware": "9.5"}
    host["numa"][0]["hugepages"]["2M"]["free"] = 12
    assert [[cell.text for cell in row[:3]] for row in difference_table(compare([old], [new])).rows] == [
        ["Build", "v26.06-release", "v26.10"],
        ["DUT1 cpu microcode", "0x1000065", "0x2"],
        ["DUT1 nics 0 firmware", "", "9.5"],
    ]


def test_the_previous_run_is_the_last_that_had_the_test(tmp_path):
    first = run_on(tmp_path, 1, repeats(10e6, 1e4))
    run_on(tmp_path, 2, repeats(5e6, 1e4, testbed="other"))
    assert "fails: no test has a baseline" in publish(first, baseline="previous", gate=3).gate.text
    assert "MRR -10.00 ±" in publish(run_on(tmp_path, 3, repeats(9e6, 1e4)), baseline="Previous", gate="3 %").gate.text


def test_a_glob_that_takes_in_the_run_itself_leaves_it_out(tmp_path):
    run_on(tmp_path, 1, repeats(10e6, 1e4))
    run = run_on(tmp_path, 2, repeats(9e6, 1e4))
    assert publish(run, baseline=f"{tmp_path}/2*").findings.changes[0].percent == pytest.approx(-10)
    assert publish(run, baseline=f"{tmp_path},dut=vpp").findings.changes[0].percent == pytest.approx(-10)
    assert publish(run, baseline=str(run), gate=3).gate.style == "failed"


@pytest.mark.parametrize("baseline", ["dut=linux", " DUT = Linux ", {"dut": "linux"}, ["dut=lin*", "cores=1"]])
def test_conditions_pick_the_baseline_from_the_run_itself(tmp_path, baseline):
    run = run_on(tmp_path, 1, repeats(10e6, 1e4) + repeats(1e6, 1e4, dut="linux", driver="kernel"))
    assert [round(change.percent) for change in publish(run, baseline=baseline).findings.changes] == [900]


def test_a_gate_with_nothing_to_judge_stays_shut(tmp_path):
    other = run_on(tmp_path, 1, [result(test="other")])
    assert "other-mrr is missing" in publish(run_on(tmp_path, 2, [result()]), baseline=str(other), gate=3).gate.text


@pytest.mark.parametrize(("given", "message"), [("nowhere", "not a run's folder"), ("bild=1", "did you mean 'build'")])
def test_a_baseline_that_is_not_one_is_refused(given, message):
    with pytest.raises(BenchError, match=message):
        parse_selection(given, "report_baseline")


def test_too_many_results_are_refused_before_any_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(f"{parse_selection.__module__}.MAX_RESULTS", 4)
    with pytest.raises(BenchError, match="report_baseline hold over 4 results"):
        publish(run_on(tmp_path, 1, repeats(1e7, 1e4)), baseline=str(tmp_path))


def bisected(rates):
    names = [f"b{index}" for index in range(len(rates))]

    def measured(name):
        rate = rates[names.index(name)]
        return repeats(rate, 1e4, 3, variant=name) if rate else [result(None, variant=name)]

    results = measured(names[0]) + measured(names[-1])
    for _ in range(Turns(3, dict.fromkeys(names), True).steps):
        results += measured(name) if (name := bisect(results, names).next_build) else []
    return bisect(results, names).suspects


@pytest.mark.parametrize("count", [2, 3, 8, 21])
def test_a_bisection_finds_the_first_bad_build_wherever_it_is(count):
    for bad in range(1, count):
        assert bisected([10e6] * bad + [9e6] * (count - bad)) == [f"b{bad}"]


def test_a_bisection_steps_around_a_build_that_does_not_run():
    assert bisected([10e6, 10e6, 10e6, None, 10e6, 9e6, 9e6]) == ["b5"]
    assert bisected([10e6, 10e6, None, 9e6, 9e6]) == ["b2", "b3"]
    assert bisected([10e6, 10e6, None, None]) == ["b2"]
    assert bisected([10e6] * 5) == []
