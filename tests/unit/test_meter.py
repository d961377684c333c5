"""Each way in which a trial can lie, and what is made of it."""

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.generators.base import Counts, settle
from ansible_collections.dataplane.bench.plugins.module_utils.measure.meter import InterruptedTrialError, Meter, Pacing
from ansible_collections.dataplane.bench.plugins.module_utils.search.mrr import mrr_burst

CLEAN = Counts((500, 500), (500, 500), 1.0)


class Scripted:
    """A generator that gives these answers in turn, and its own follower."""

    ports = ("a", "b")

    def __init__(self, *answers):
        self.answers, self.requests, self.waited = list(answers), [], False
        self.meter = Meter(self, Pacing(100, 0.01), self)

    def send(self, request, watch):
        self.requests.append(request)
        if isinstance(answer := self.answers.pop(0), Exception):
            raise answer
        return answer

    def direction_name(self, index):
        return ("a -> b", "b -> a")[index]

    def await_return(self):
        self.waited = True

    def say(self, text=""):
        pass

    watch = say


def test_frames_that_were_not_sent_count_against_the_trial():
    trial = Scripted(Counts((400, 400), (400, 400), 1.0)).meter.trial(1000, 1)
    assert trial.loss_ratio == pytest.approx(0.2, abs=0.005)
    assert trial.dut_loss_ratio == 0


def test_a_shortfall_within_the_tolerance_is_forgiven():
    assert Scripted(Counts((495, 495), (495, 495), 1.0, tolerance_s=0.01)).meter.trial(1000, 1).lost == 0


def test_a_stretched_trial_is_a_shortfall():
    assert Scripted(Counts((500, 500), (500, 500), 1.25)).meter.trial(1000, 1).loss_ratio == pytest.approx(
        0.2, abs=0.005
    )


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (Counts((500, 500), (499, 501), 1.0), "501 frames came back of 500 sent in the direction b -> a"),
        (Counts((500, 500), (-3, 500), 1.0), "negative"),
        (Counts((500, 500), (500, 500), 1.0, spoiled="pause frames"), "pause frames"),
    ],
)
def test_an_invalid_trial_is_repeated_a_bounded_number_of_times(bad, cause):
    meter = Scripted(bad, bad, CLEAN).meter
    assert meter.trial(1000, 1).lost == 0
    assert (len(meter.trials), len(meter.other_trials)) == (1, 2)
    with pytest.raises(BenchError, match=cause):
        Scripted(bad, bad, bad).meter.trial(1000, 1)


def test_an_early_stop_stands_only_if_settled_counters_confirm_it():
    confirmed = Scripted(Counts((100, 100), (90, 90), 0.2)).meter.trial(1000, 1, 5)
    assert (confirmed.stopped_early, confirmed.duration_s, confirmed.actual_s, confirmed.unsent) == (True, 1, 0.2, 0)
    generator = Scripted(Counts((100, 100), (99, 99), 0.2), CLEAN)
    assert generator.meter.trial(1000, 1, 5).lost == 0
    assert generator.requests[1].max_lost is None


def test_a_direction_that_dies_fails_the_test_by_name():
    dead = Counts((500, 500), (500, 0), 1.0)
    with pytest.raises(BenchError, match="b -> a"):
        Scripted(dead, dead).meter.trial(1000, 1)


def test_an_interrupted_trial_is_discarded_and_run_again():
    generator = Scripted(InterruptedTrialError(), CLEAN)
    assert generator.meter.trial(1000, 1).forwarded == 1000
    assert generator.waited


@pytest.mark.parametrize(
    ("counts", "limit"),
    [
        (Counts((500, 500), (300, 300), 1.0), None),
        (Counts((400, 400), (300, 300), 1.0), None),
        (Counts((300, 300), (300, 300), 1.0), "generator"),
        (Counts((500, 500), (300, 300), 1.0, tg_dropped=400), "generator"),
        (CLEAN, "max_load"),
    ],
)
def test_mrr_is_the_duts_only_if_the_dut_was_overloaded(counts, limit):
    assert mrr_burst(Scripted(counts).meter.trial, 1000, 1, 1).limit == limit


def test_frames_after_the_wait_are_drained_and_not_counted():
    arriving = iter([0, 1, 2, 3, 4, 5])
    in_time, late = settle(lambda: [next(arriving, 5)], lambda: [100], 1e-6)
    assert (in_time, late) == ((1,), 4)
