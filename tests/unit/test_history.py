"""A history that is old, damaged or shared by several jobs, and the alerts that come from it."""

import shutil

import numpy as np
import polars as pl
import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.figures import gather
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.shelf import Folder, open_shelf
from ansible_collections.dataplane.bench.plugins.plugin_utils.trend import history
from ansible_collections.dataplane.bench.plugins.plugin_utils.trend.alerts import OwnTrends
from ansible_collections.dataplane.bench.plugins.plugin_utils.trend.dips import find_dips
from ansible_collections.dataplane.bench.plugins.plugin_utils.trend.series import make_trends

from tests.support.made_up import FIRST_DAY, lab_series, result
from tests.support.playbooks import ROOT

RELEASED = ROOT / "tests/formats/history-1"


def store(folder, day, results, job="daily"):
    results = [each | {"job": job} for each in results]
    history.store(Folder(folder), f"{FIRST_DAY:%Y%m}{day + 1:02}-000000-{job}", results)
    return results


def trends(folder, skipped=None):
    return make_trends(history.read_runs(Folder(folder), 730, [] if skipped is None else skipped), 180)


def events(folder, results):
    return [(event.kind, event.text) for event in OwnTrends(trends(folder), gather(results)).events()]


def statuses(folder):
    rows = pl.read_parquet(folder / "*/*/*.parquet").filter("headline")
    return sorted(rows.select("test", "status").rows())


def with_descriptors(made, count):
    made["duts"]["2n-veth-dut1"]["startup"]["descriptors"] = count
    return made


def test_each_job_continues_its_own_trends_of_a_history_of_the_first_release(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    store(tmp_path, 5, [result(10e6, 5), result(8e6, 5, "ndrpdr")])
    smoke = result(9e6, 6)
    smoke["identity"]["parameters"]["trial_count"] = 1
    store(tmp_path, 6, [smoke], job="smoke")
    found = trends(tmp_path, skipped := [])
    assert sorted((t.identity["job"], t.identity["metric"], len(t.values)) for t in found.trends) == [
        ("daily", "mrr", 5),
        ("daily", "ndr", 4),
        ("daily", "pdr", 4),
        ("smoke", "mrr", 2),
    ]
    assert (skipped, [trend.marks for trend in found.trends]) == ([], [{}] * 4)
    assert [len(each.failed) for each in found.outcomes if each.identity["method"] == "ndrpdr"] == [1]
    assert pl.read_parquet(tmp_path / "*/*/*.parquet", hive_partitioning=True)["run"].n_unique() == 7


def test_a_trend_marks_a_change_of_settings_and_goes_on(tmp_path):
    for day in range(3):
        last = store(tmp_path, day, [with_descriptors(result(day=day), 128 if day < 2 else 4096)])
    (trend,) = trends(tmp_path).trends
    assert (len(trend.values), trend.marks) == (3, {2: "DUT1 descriptors went from 128 to 4096."})
    assert "descriptors went from 128 to 4096" in OwnTrends(trends(tmp_path), gather(last)).news()[0].text


def test_unlike_results_of_one_run_or_of_two_jobs_are_not_one_point(tmp_path):
    store(tmp_path, 0, [with_descriptors(result(12e6), 128), with_descriptors(result(7e6), 4096)])
    store(tmp_path, 1, [result(5e6, 1)], job="weekly")
    store(tmp_path, 2, [result(6e6, 2)], job="other")
    assert sorted(list(trend.values) for trend in trends(tmp_path).trends) == [[5e6], [6e6], [7e6], [12e6]]


def test_a_file_dated_years_ahead_is_named_and_hides_nothing(tmp_path):
    history.store(Folder(tmp_path), "run", [result(1e6, day=365 * 80)])
    store(tmp_path, 0, [result()])
    (trend,) = trends(tmp_path, skipped := []).trends
    assert (list(trend.values), "dated in the future" in skipped[0]) == ([10e6], True)


@pytest.mark.parametrize("lost", [0, 2])
def test_storing_a_damaged_copy_of_a_run_takes_nothing_away(tmp_path, lost):
    results = store(tmp_path, 0, [result(test=name) for name in "abc"])
    planned = result(None, day=1, test=results.pop(lost)["identity"]["test"]) | {"status": "not_run"}
    assert not history.store(Folder(tmp_path), "copy", results)
    assert not history.store(Folder(tmp_path), "copy", [*results, planned])
    assert statuses(tmp_path) == [(name, "passed") for name in "abc"]


def test_a_run_that_failed_wholly_and_was_resumed_keeps_no_failure(tmp_path):
    failures = [result(None, test=name) for name in "ab"]
    store(tmp_path, 0, failures)
    store(tmp_path, 0, [result(day=3, test=name) for name in "ab"])
    store(tmp_path, 0, failures)  # From a copy that was made before.
    assert statuses(tmp_path) == [("a", "passed"), ("b", "passed")]


def test_a_flipped_bit_anywhere_is_named_or_harmless(tmp_path):
    store(tmp_path, 0, [result()])
    (path,) = tmp_path.glob("*/*/*")
    whole = path.read_bytes()
    for place in range(0, len(whole), 101):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        found = trends(tmp_path, skipped := [])
        values = [list(trend.values) for trend in found.trends]
        assert (values, len(skipped)) in (([], 1), ([[10e6]], 0))


def test_a_flipped_bit_that_makes_polars_panic_in_a_file_with_no_checksum_is_named(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    path = min(tmp_path.glob("*/*/*"))
    data = bytearray(path.read_bytes())
    data[7110] ^= 1
    path.write_bytes(data)
    found = trends(tmp_path, skipped := [])
    assert (found.runs, [path.name in message for message in skipped]) == (4, [True])


def test_a_test_that_is_no_longer_run_is_told(tmp_path):
    store(tmp_path, 0, [result(), result(test="gone")])
    assert events(tmp_path, store(tmp_path, 1, [result(day=1)], job="smoke")) == []
    ((kind, text),) = events(tmp_path, store(tmp_path, 2, [result(day=2)]))
    assert (kind, "gone-mrr (daily) is no longer run" in text) == ("missing test", True)


def test_a_test_that_halves_every_third_night_is_told(tmp_path):
    for day in range(9):
        last = store(tmp_path, day, [result((5e6 if day % 3 == 2 else 10e6) + 1e4 * (day % 2), day)])
    ((kind, text),) = events(tmp_path, last)
    assert (kind, "in 3 of the last 9 runs" in text) == ("unstable test", True)


def test_a_step_and_a_labs_usual_dips_are_not_called_unstable():
    assert not find_dips(np.array([10.0] * 10 + [5.0] * 10), 1)
    values, _ = lab_series(np.random.default_rng(5), 100)
    assert np.mean([any(find_dips(each[:days], 1) for days in range(1, 181)) for each in values]) <= 0.05


def test_a_test_that_stops_being_run_just_after_the_first_release_is_told(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    ((kind, text),) = events(tmp_path, store(tmp_path, 5, [result(10e6, 5)]))
    assert (kind, "ndrpdr is no longer run" in text) == ("missing test", True)


@pytest.mark.parametrize("login", ["KEY:s3cret", "KEY:s3cret/more"])
def test_a_login_in_the_historys_address_is_refused_and_not_repeated(login):
    with pytest.raises(BenchError, match="with no credentials") as refusal:
        open_shelf(f"s3://{login}@lab/history")
    assert "s3cret" not in str(refusal.value)
