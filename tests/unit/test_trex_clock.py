"""How a trial ends, against a model of TRex's cores and on a clock that only the test moves."""

from collections import defaultdict

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.generators import trex_clock
from ansible_collections.dataplane.bench.plugins.module_utils.generators.base import Counts, Request
from ansible_collections.dataplane.bench.plugins.module_utils.generators.trex_counters import PortCounters
from ansible_collections.dataplane.bench.plugins.module_utils.host.cards import UNKNOWN
from ansible_collections.dataplane.bench.plugins.module_utils.measure.meter import account
from hypothesis import given
from hypothesis import strategies as st

from tests.support.trex_model import Transmission

TOLERANCE_S = 10e-6
AWAKE_S, ASLEEP_S = 2 * trex_clock.FLUSH_S, trex_clock.DEEP_SLEEP_S


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def trial(request, *, delays_s, skew_s, speed=1.0, read_s=0.001, lost_share=0.0):
    """Return the trial as the meter judges it, and how long the generator took over it."""
    clock, pps = Clock(), request.load_pps / 2
    ports = [
        Transmission([pps], [0.002 * port + delay for delay in delays_s], request.duration_s, max_pps=speed * pps)
        for port in (0, 1)
    ]

    def read():
        clock.sleep(read_s / 2)
        (first,), (second,) = (port.sent(clock.now) for port in ports)
        clock.sleep(read_s / 2)
        pairs = enumerate([(first, second), (second, first)])
        return {
            port: defaultdict(int, opackets=own, ipackets=int(other * (1 - lost_share))) for port, (own, other) in pairs
        }

    clock.now = -1.0
    counters = PortCounters(read, {0: UNKNOWN, 1: UNKNOWN}, [0, 1])
    clock.now = 0.004
    schedule = trex_clock.Schedule(
        rates_pps=(pps, pps), told_at=0.0, skew_s=skew_s, rounding_frames=len(delays_s) + 1, tolerance_s=TOLERANCE_S
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trex_clock, "time", clock)
        actual_s = trex_clock.TrialClock(request, schedule, counters).follow(lambda: None)
    for port in ports:
        port.stopped_at = clock.now + 0.0002
    took_s = clock.now
    counters.update()
    return account(request, Counts(counters.sent, counters.received, actual_s, TOLERANCE_S)), took_s


@given(
    load_pps=st.floats(2e3, 300e6),
    duration_s=st.sampled_from([0.02, 0.3, 1.0, 5.0]),
    skew_s=st.sampled_from([AWAKE_S, ASLEEP_S]),
    shares=st.lists(st.floats(0, 1), min_size=1, max_size=16),
    read_s=st.floats(0.0002, 0.01),
)
def test_cores_that_wake_apart_send_every_frame(load_pps, duration_s, skew_s, shares, read_s):
    delays_s = [share * skew_s for share in shares]
    result, _ = trial(Request(load_pps, duration_s, 0.01), delays_s=delays_s, skew_s=skew_s, read_s=read_s)
    assert (result.unsent, result.actual_s) == (0, duration_s)


def test_waiting_for_cores_that_are_awake_takes_a_few_milliseconds():
    _, took_s = trial(Request(20e6, 1.0, 0.01), delays_s=[0.0, 0.0005, 0.001], skew_s=AWAKE_S)
    assert took_s < 1.008


@pytest.mark.parametrize("skew_s", [AWAKE_S, ASLEEP_S])
@pytest.mark.parametrize("speed", [0.99, 0.97, 0.9, 0.5, 0.1])
def test_a_generator_that_lags_is_not_hidden_by_its_full_count(skew_s, speed):
    result, took_s = trial(Request(20e6, 1.0, 0.01), delays_s=[0.0, 0.001], skew_s=skew_s, speed=speed)
    assert result.unsent > 0
    assert result.offered / result.actual_s == pytest.approx(speed * 20e6, rel=0.008)
    assert took_s < 1.02 + skew_s


def test_a_trial_that_has_lost_too_much_ends_early():
    request = Request(20e6, 10.0, 0.01, max_lost=1000)
    result, took_s = trial(request, delays_s=[0.0, 0.001], skew_s=AWAKE_S, lost_share=0.1)
    assert result.stopped_early
    assert took_s < 0.5
