import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.search.plrsearch import plrsearch
from ansible_collections.dataplane.bench.plugins.module_utils.search.trial import Trial

from tests.support.odd_devices import ODD_FAMILIES, any_device
from tests.support.searches import trials_on
from tests.support.soak_devices import SOAK_FAMILIES, critical_load, soak_device


def soak(device, duration_s=1800, trial=None):
    return list(plrsearch(trial or trials_on(device), 1e-7, device.min_load_pps, device.max_load_pps, duration_s))


@pytest.mark.parametrize("family", SOAK_FAMILIES)
def test_the_truth_is_within_three_deviations(family):
    device = soak_device(family, 1)
    final = soak(device)[-1]
    assert abs(final.critical_load_pps - critical_load(device, 1e-7)) <= 3 * final.stdev_pps + 1e-3
    assert final.limit == ("max_load" if family == "line_rate" else None)
    assert 1790 < device.clock_s <= 1800


@pytest.mark.parametrize("family", ODD_FAMILIES)
def test_odd_devices_give_an_estimate_within_the_range(family):
    device = any_device(family, 1)
    final = soak(device, 300)[-1]
    assert device.min_load_pps * 0.99 <= final.critical_load_pps <= device.capacity_pps * 1.03


def test_the_same_trials_give_the_same_estimates_and_they_converge():
    first, second = (soak(soak_device("knee", 2), 300) for _ in range(2))
    assert first == second
    assert first[-1].stdev_pps < first[10].stdev_pps


def test_a_generator_that_falls_short_is_named_as_the_limit():
    def trial(load, duration_s, max_lost=None):
        sent = round(min(load, 1e6) * duration_s)
        return Trial(load, duration_s, duration_s, sent, sent, unsent=round(load * duration_s) - sent)

    assert soak(soak_device("hard", 1), 120, trial)[-1].limit == "generator"


def test_loss_at_the_minimum_load_is_marked():
    device = soak_device("hard", 1)
    device.capacity_pps = 5000
    assert soak(device, 120)[-1].limit == "min_load"
