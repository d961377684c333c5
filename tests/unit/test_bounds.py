"""The specification's arithmetic, with PyPI's mlrsearch as the oracle."""

from types import SimpleNamespace

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.search.bounds import Bounds, Tally
from ansible_collections.dataplane.bench.plugins.module_utils.search.goal import Goal
from ansible_collections.dataplane.bench.plugins.module_utils.search.trial import Trial
from hypothesis import given
from hypothesis import strategies as st
from MLRsearch.target_stat import TargetStat

# Powers of two add exactly, so that ties fall the same way on both sides.
durations = st.sampled_from([0.125, 0.5, 1.0, 2.0, 4.0])
goals = st.builds(
    Goal,
    name=st.just("goal"),
    loss_ratio=st.sampled_from([0.0, 0.005, 0.1]),
    exceed_ratio=st.sampled_from([0.0, 0.25, 0.5, 0.75]),
    final_trial_duration=durations,
    duration_sum=st.sampled_from([1.0, 4.0, 5.0, 21.0]),
)
trials = st.builds(
    lambda seconds, lost: Trial(1000.0, seconds, seconds, 1000, 1000 - lost),
    durations,
    st.sampled_from([0, 0, 0, 1, 5, 6, 100, 400]),
)


@given(goals, st.lists(trials, min_size=1, max_size=40))
def test_classification_and_conditional_throughput_agree_with_the_peer(goal, history):
    target = SimpleNamespace(**vars(goal), trial_duration=goal.final_trial_duration)
    ours, theirs = Tally(goal), TargetStat(target)
    for trial in history:
        ours.add(trial)
        theirs.add(
            SimpleNamespace(
                duration_with_overheads=trial.duration_s,
                intended_duration=trial.duration_s,
                loss_ratio=trial.loss_ratio,
            )
        )
        optimistic, pessimistic = theirs.estimates()
        assert (ours.is_upper, ours.is_lower) == (not optimistic, optimistic and pessimistic)
        if ours.is_lower:
            assert ours.conditional_throughput() == pytest.approx(1000 * (1 - theirs.pessimistic_loss_ratio))


def bounds_after(*trials):
    bounds = Bounds(Goal("ndr", exceed_ratio=0, duration_sum=1), 100, 10000)
    for trial in trials:
        bounds.add(trial)
    return bounds.result()


def test_a_pass_above_a_failure_is_not_the_lower_bound():
    result = bounds_after(Trial(2000, 1, 1, 2000, 2000), Trial(1000, 1, 1, 1000, 999), Trial(996, 1, 1, 996, 996))
    assert (result.lower_pps, result.upper_pps, result.regular) == (996, 1000, True)


def test_a_short_pass_is_no_lower_bound():
    assert bounds_after(Trial(1000, 0.5, 0.5, 500, 500)).lower_pps is None


@pytest.mark.parametrize(
    "failure", [Trial(1000, 1, 1, 990, 990, unsent=10), Trial(1000, 1, 1, 1000, 990, tg_dropped=10)]
)
def test_an_upper_bound_that_the_generator_caused_is_not_regular(failure):
    result = bounds_after(failure, Trial(996, 1, 1, 996, 996))
    assert (result.regular, result.limit) == (False, "generator")
