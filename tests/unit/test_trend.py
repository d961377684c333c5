"""Groups beside jumpavg's, the quality of alerts, and the history that feeds them."""

import csv
import shutil
from itertools import accumulate

import jumpavg
import numpy as np
import polars as pl
import pytest
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.shelf import Folder
from ansible_collections.dataplane.bench.plugins.plugin_utils.trend import history
from ansible_collections.dataplane.bench.plugins.plugin_utils.trend.groups import group_starts
from ansible_collections.dataplane.bench.plugins.plugin_utils.trend.series import make_trends
from ansible_collections.dataplane.bench.plugins.plugin_utils.trend.shifts import find_shifts

from tests.support.made_up import HOSTILE, lab_series, repeats, result
from tests.support.reports import publish, run_on


def confirmed(series):
    return [[shift for shift in found if shift.confirmed] for found in find_shifts(list(series), [0] * len(series))]


def test_groups_are_jumpavgs():
    random = np.random.default_rng(11)
    values, stdev = lab_series(random, 90, outliers=0.04)
    values += stdev * np.cumsum((random.random(values.shape) < 0.05) * random.normal(0, 4, values.shape), axis=1)
    series = [each[: random.integers(1, 50)] for each in values[:45]] + list(values[45:48])
    series += [np.round(each[:30] / 1e5) for each in values[48:]] + [np.full(9, 37.5e6), np.array([0, 0, 5.0, 0])]
    sizes = ([len(group.run_list) for group in jumpavg.classify(each.tolist())] for each in series)
    assert group_starts(series) == [[0, *accumulate(each)][:-1] for each in sizes]


def test_few_flat_series_ever_raise_an_alert_when_watched_day_by_day():
    values, _ = lab_series(np.random.default_rng(12), 150)
    alerted = np.any([list(map(bool, confirmed(values[:, :days]))) for days in range(1, 181)], axis=0)
    assert alerted.mean() <= 0.05


def test_steps_of_three_deviations_are_found_among_outliers():
    random = np.random.default_rng(13)
    (values, stdev), steps = lab_series(random, 400), random.integers(10, 171, 400)
    found = confirmed(values - 3 * stdev * (np.arange(180) >= steps[:, None]))
    assert np.mean([any(abs(s.start - at) <= 3 for s in each) for each, at in zip(found, steps, strict=True)]) >= 0.95


def last_shifts(values, resolution=0):
    return [(shift.start, shift.confirmed) for shift in find_shifts([np.array(values, float)], [resolution])[0]]


QUIET = [100, 101, 99, 100.5, 99.5] * 6


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([*QUIET, 90], [(30, False)]),
        ([*QUIET, 90, 90.5], [(30, True)]),
        ([*QUIET, 90, 100], []),
        ([*QUIET, 91, *QUIET, 90, 90.5], [(61, False)]),
        ([*QUIET, 91, *QUIET, 90, 90.5, 89], [(61, True)]),
        ([100, 101, 100, 50], [(3, False)]),
        ([100, 50], []),
        ([0] * 20, []),
    ],
)
def test_a_drop_is_suspected_at_once_and_confirmed_when_it_repeats_more_than_the_tests_dips_do(values, expected):
    assert last_shifts(values) == expected


def test_a_search_that_settles_on_the_next_load_has_not_changed():
    assert last_shifts([100] * 30 + [99.6] * 10, resolution=0.005) == []


def stored(folder):
    return pl.read_parquet(folder / "*/*/*.parquet", hive_partitioning=True)


def test_a_run_stored_twice_or_from_a_copy_counts_once(tmp_path):
    run, where = run_on(tmp_path, 1, [*repeats(1e7, 1e4), result(None, test="other")]), tmp_path / "history"
    assert [publish(run, check, history=str(where)).changed for check in (True, False, True, False)] == [
        True,
        True,
        False,
        False,
    ]
    publish(shutil.copytree(run, tmp_path / "copy"), history=str(where))
    assert stored(where).filter("headline")["metric"].value_counts(sort=True).rows() == [("mrr", 5), ("", 1)]


def test_check_mode_stores_nothing(tmp_path):
    run = run_on(tmp_path, 1, [result()])
    publish(run, True, history=str(tmp_path / "history"))
    assert [path.name for path in (*tmp_path.iterdir(), *run.iterdir())] == [run.name, "tests"]


def test_a_resumed_run_replaces_its_first_part(tmp_path):
    broken, good = result(None, test="a"), result(test="b")
    history.store(Folder(tmp_path), "run", [broken, good])
    history.store(Folder(tmp_path), "run", [good, result(test="a", day=1)])
    assert stored(tmp_path).filter("headline")["status"].to_list() == ["passed"] * 2


def test_a_damaged_or_newer_file_is_named_and_the_rest_make_the_trend(tmp_path):
    for day in range(4):
        history.store(Folder(tmp_path), "run", [result(day=day, testbed="a/b c=d")])
    cut, newer, *_ = sorted(tmp_path.glob("*/*/*"))
    cut.write_bytes(cut.read_bytes()[:500])
    pl.read_parquet(newer).with_columns(format=99).write_parquet(newer)
    skipped = []
    (trend,) = make_trends(history.read_runs(Folder(tmp_path), 730, skipped), 180).trends
    assert (len(trend.values), trend.identity["testbed"]) == (2, "a/b c=d")
    assert [cut.name in skipped[0], f"{newer.name} in the history has format 99" in skipped[1]] == [True, True]


def test_patches_and_other_goals_stay_out_of_a_trend(tmp_path):
    longer = result(5e6, day=2)
    longer["identity"]["parameters"]["trial_duration"] = 60
    for results in (repeats(1e7, 1e5), [result(1e6, day=1, variant="patch")], [longer]):
        history.store(Folder(tmp_path), "run", results)
    trends = make_trends(history.read_runs(Folder(tmp_path), 730, []), 180).trends
    assert sorted(list(trend.values) for trend in trends) == [[5e6], [pytest.approx(1e7)]]


def test_the_dashboard_has_csits_figures(tmp_path):
    for day, level in enumerate([10] * 20 + [12] * 20 + [11] * 15 + [9] * 5):
        results = (
            [result(level * (1e6 + day % 2), day, test=HOSTILE, build=f"b{day}")]
            if day != 3
            else [result(None, day, test=HOSTILE)]
        )
        history.store(Folder(tmp_path / "history"), "run", results)
    made = publish(run_on(tmp_path, 59, results), history=str(tmp_path / "history"))
    (row,) = csv.DictReader((made.folder / "trending.csv").read_text().splitlines(keepends=True))
    assert row.pop("Test") == "'" + HOSTILE
    assert float(row.pop("Trend")) == pytest.approx(9)
    assert list(row.values()) == [
        "64",
        "MRR [Mpps]",
        "5",
        "-18.18",
        "-25.0",
        "2",
        "1",
        "1",
        "regression",
        "2026-07-30",
        "",
    ]
    assert "at build b55 (before it, b54)" in made.findings.trend[0].text
