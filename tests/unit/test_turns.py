"""Repeats, builds in alternation and bisection, as they are planned."""

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.fit import fit
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.store import result_path
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.state import CaseState

from tests.support.labs import hosts_of, plan_for


def planned(**settings):
    return plan_for("2n-skx", **{"tests": "ethip4-ip4base", "methods": "mrr", **settings})


def startups(plan):
    return [next(iter(fit(plan, case, hosts_of(plan)).duts.values()))["startup"] for case in plan.cases]


def test_each_repeat_restarts_the_dut():
    first, second, third = startups(planned(repeat=3))
    assert first != second != third


def test_a_job_runs_whole_before_it_repeats():
    assert [case.turn.repeat for case in planned(repeat=2, frames="64,1518").cases] == [1, 1, 2, 2]


@pytest.mark.parametrize(
    "builds", ["old=/a, new=/b", "old = /a\r\nnew = /b\r\n", ["old=/a", "new=/b"], {"old": "/a", "new": "/b"}]
)
def test_two_builds_take_turns_so_that_drift_favours_neither(builds):
    assert [startup["prefix"] for startup in startups(planned(builds=builds, repeat=2))] == ["/a", "/b", "/b", "/a"]


def test_every_turn_has_a_file_of_its_own(tmp_path):
    plan = planned(builds="/opt/a+b,/opt/a_b")
    paths = {result_path(tmp_path, CaseState.of(plan, i).bare_result()["identity"]) for i in range(len(plan.cases))}
    assert len(paths) == 10


def test_a_bisection_of_a_hundred_builds_plans_for_a_few():
    assert len(planned(builds=[f"/b{i}" for i in range(100)], bisect=True, repeat=2).cases) == 2 * (2 + 7 + 2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"repeat": 0}, "benchmark_repeat must be from 1 to 1000"),
        ({"builds": "/a"}, "two builds or more"),
        ({"builds": "a,b"}, "needs an absolute path"),
        ({"builds": "/a,/a"}, "has '/a' twice"),
        ({"builds": {25.1: "/a", "b": "/b"}}, "put its name in quotes"),
        ({"builds": {0o123456: "/opt/0123456", "b": "/b"}}, "the build 42798 was not read by YAML as text"),
        ({"builds": "/a,/b", "dut": "linux"}, "these are of linux"),
        ({"builds": "/a,/b", "bisect": True, "repeat": 1}, "from 2 to 1000"),
    ],
)
def test_turns_that_cannot_work_are_refused(settings, message):
    with pytest.raises(BenchError, match=message):
        planned(**settings)
