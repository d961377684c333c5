"""A test whose card drew a key that leaves a worker idle is measured once more, and no other test is."""

from dataclasses import replace

import pytest
from ansible import constants
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.fit import fit
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.store import read_run
from ansible_collections.dataplane.bench.plugins.plugin_utils.run import testing
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.state import CaseState
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.step import Run, Step
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.workspace import Workspace

from tests.support.labs import plan_for
from tests.support.platforms import hosts_on, inventory

ALL_BUSY, HALF_IDLE = [250] * 4, [500, 0, 500, 0]


class Task:
    host = "tg"

    def say(self, text):
        pass


class Trying:
    """One test on two cores, whose measurements are made up."""

    def __init__(self, folder, card):
        plan = plan_for(inventory(card), tests="eth-l2xcbase", methods="mrr", cores=2)
        hosts = hosts_on(plan, "skylake", card)
        self.folder, self.work = folder / "run", Workspace()
        self.work.save(Run(self.folder, {"lab": list(hosts)}), "run")
        self.work.save(float("inf"), "next report")
        self.work.save(replace(CaseState.of(plan, 0), fitted=fit(plan, plan.cases[0], hosts)), "case", "lab", 0)

    def is_taken_again(self, workers, sent=1000):
        state = self.work.load("case", "lab", 0)
        state.measured = {"method": "mrr", "mean_pps": 1e6, "stdev_pps": 0, "limit": None, "forwarded": 1000}
        proofs = [1000] * len(state.fitted.duts["dut1"]["proofs"])
        state.duts = {"dut1": {"ports": [{"rx": sent, "tx": sent}], "workers": workers, "proof_values": proofs}}
        self.work.save(state, "case", "lab", 0)
        return testing.record(Step(Task(), self.work, {"case": 0}))["again"]

    def result(self):
        (result,), _ = read_run(self.folder)
        return result


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "DEFAULT_LOCAL_TMP", str(tmp_path))
    monkeypatch.setattr(testing, "_environment", lambda *_: {})


@pytest.mark.parametrize(
    ("workers", "status", "said"), [(ALL_BUSY, "passed", "measured again"), (HALF_IDLE, "failed", "was idle")]
)
def test_an_e810_gets_one_new_key(tmp_path, workers, status, said):
    test = Trying(tmp_path, "e810cq")
    assert test.is_taken_again(HALF_IDLE)
    assert test.work.load("failed", "lab")  # So the DUT restarts.
    assert not test.is_taken_again(workers)
    assert test.result()["status"] == status
    assert said in test.result()["message"]


@pytest.mark.parametrize(
    ("card", "workers", "sent", "status"),
    [("x710", HALF_IDLE, 1000, "failed"), ("e810cq", HALF_IDLE, 5, "failed"), ("e810cq", ALL_BUSY, 1000, "passed")],
    ids=["a fixed key", "another fault", "no fault"],
)
def test_nothing_else_is_measured_again(tmp_path, card, workers, sent, status):
    test = Trying(tmp_path, card)
    assert not test.is_taken_again(workers, sent)
    assert test.result()["status"] == status
