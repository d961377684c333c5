from dataclasses import replace

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.search.bounds import Bounds
from ansible_collections.dataplane.bench.plugins.module_utils.search.goal import PRESETS, Goal
from ansible_collections.dataplane.bench.plugins.module_utils.search.histogram import Histogram
from ansible_collections.dataplane.bench.plugins.module_utils.search.mlrsearch import mlrsearch
from ansible_collections.dataplane.bench.plugins.module_utils.search.trial import Trial
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.devices import FAMILIES, make_device
from tests.support.odd_devices import ODD_FAMILIES, any_device
from tests.support.searches import ours, trials_on


def search(device, goals, log=None, **options):
    return ours(trials_on(device, log), goals, device.min_load_pps, device.max_load_pps, **options)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("family", FAMILIES + ODD_FAMILIES)
def test_every_result_follows_from_its_trials(family, preset):
    device, log = any_device(family, 3), []
    results = search(device, PRESETS[preset], log)
    assert device.clock_s <= 1200
    for goal in PRESETS[preset]:
        bounds = Bounds(goal, device.min_load_pps, device.max_load_pps)
        for trial in log:
            assert device.min_load_pps <= trial.load_pps <= device.max_load_pps
            bounds.add(trial)
        assert results[goal.name] == bounds.result()
        if family in FAMILIES:
            assert results[goal.name].limit == ("max_load" if family == "line_rate" else None)


@pytest.mark.parametrize("factor", [None, 0.01, 0.97, 1.0, 1.03, 100.0])
def test_a_hint_right_or_wrong_gives_the_same_bracket_around_the_capacity(factor):
    device = make_device("hard", 1)
    hints = factor and dict.fromkeys(("ndr", "pdr"), factor * device.capacity_pps)
    results = search(device, PRESETS["csit"], hints=hints)
    assert results["ndr"].lower_pps <= device.capacity_pps < results["ndr"].upper_pps
    assert results["pdr"].throughput_pps == pytest.approx(device.capacity_pps, rel=0.005)


def test_a_trial_is_cut_short_only_once_it_has_failed_the_most_tolerant_goal():
    log = []
    search(make_device("knee", 1), PRESETS["csit"], log)
    cut = [trial for trial in log if trial.stopped_early]
    assert cut
    assert all(trial.lost > 0.005 * trial.load_pps * trial.duration_s for trial in cut)


def test_a_generator_that_cannot_stop_is_never_asked_to():
    log = []
    search(make_device("hard", 1), PRESETS["rfc2544"], log, stops_early=False)
    assert not any(trial.stopped_early for trial in log)


def test_loss_at_the_minimum_load_gives_no_throughput():
    device = make_device("hard", 1)
    device.capacity_pps = 5000
    result = search(device, PRESETS["csit"])["ndr"]
    assert (result.throughput_pps, result.limit) == (None, "min_load")


def test_a_search_ends_within_its_timeout_and_says_so():
    device = make_device("jitter", 1)
    results = mlrsearch(trials_on(device), PRESETS["csit"], device.min_load_pps, device.max_load_pps, 15, True)
    assert device.clock_s <= 15
    assert results["pdr"].limit == "timeout"


def test_a_latency_limit_bounds_a_load_that_loses_nothing():
    def trial(load, duration_s, max_lost=None):
        frames = round(load * duration_s)
        return Trial(
            load, duration_s, duration_s, frames, frames, latency=(Histogram(((10.0, 90), (load / 1e4, 10)), 100),)
        )

    result = mlrsearch(trial, [Goal("fast", latency_limit_us=200)], 1e4, 1e7, 1200, False)["fast"]
    assert result.regular
    assert result.lower_pps <= 2e6 < result.upper_pps


@settings(max_examples=40)
@given(
    st.lists(
        st.builds(
            Goal,
            name=st.just(""),
            loss_ratio=st.sampled_from([0, 1e-4, 0.005, 0.2]),
            exceed_ratio=st.sampled_from([0, 0.1, 0.5, 0.9]),
            final_trial_duration=st.sampled_from([0.05, 1, 3]),
            duration_sum=st.sampled_from([0.5, 3, 10]),
            relative_width=st.sampled_from([0.002, 0.005, 0.1, 0.5]),
        ),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from([1.0, 1.003, 2.0, 1000.0]),
    st.floats(0.5, 3.0),
)
def test_any_goals_and_range_end_with_bounds_around_the_truth(goals, span, capacity):
    device = replace(make_device("hard", 1), capacity_pps=1e6 * capacity, min_load_pps=1e6, max_load_pps=1e6 * span)
    goals = [replace(goal, name=str(index)) for index, goal in enumerate(goals)]
    results = search(device, goals)
    for goal in goals:
        result, edge = results[goal.name], device.capacity_pps / (1 - goal.loss_ratio)
        assert result.limit != "timeout"
        assert (result.lower_pps or 0) <= edge * 1.0001
        assert result.upper_pps is None or result.upper_pps >= edge * 0.9999


def test_a_slow_warm_up_does_not_become_an_upper_bound():
    device = any_device("slow_warmup", 1)
    assert search(device, PRESETS["rfc2544"])["ndr"].throughput_pps == pytest.approx(device.capacity_pps, rel=0.03)
