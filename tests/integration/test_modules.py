"""The measuring modules alone, in a user's own playbook."""

import json
import os
import sys
import time
from pathlib import Path

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.host.leases import LEASES
from ansible_collections.dataplane.bench.plugins.module_utils.host.shell import read, wait_until
from ansible_collections.dataplane.bench.plugins.module_utils.measure import worker
from ansible_collections.dataplane.bench.plugins.module_utils.measure.methods import MrrSession

from tests.support.devices import make_device
from tests.support.generators import PORTS, PYTHONPATH, TWO_WAYS
from tests.support.namespace import cable
from tests.support.playbooks import play_tasks

DEVICE = make_device("hard", 1)
SIMULATED = {
    "generator": {
        "type": "command",
        "argv": [sys.executable, "-m", "tests.support.simulated_generator", "hard", "1"],
        "env": {"PYTHONPATH": PYTHONPATH},
        "stops_early": True,
    },
    "max_load_pps": DEVICE.max_load_pps,
}


def kept(folder, module, args):
    """Return tasks that run a module, and save what it returned."""
    save = {"dest": str(folder / f"{module}.json"), "content": "{{ returned | to_json }}", "mode": "0600"}
    return [
        {"name": "My DUT", f"dataplane.bench.{module}": args, "register": "returned"},
        {"ansible.builtin.copy": save},
    ]


def test_each_module_returns_its_figures_and_the_report_role_renders_their_facts(tmp_path):
    goals = [{"name": "strict"}, {"name": "loose", "loss_ratio": "10%", "expected_pps": 1e6}]
    tasks = [
        *kept(tmp_path, "mlrsearch", {**SIMULATED, "goals": goals}),
        *kept(tmp_path, "plrsearch", {**SIMULATED, "duration": "1h", "precision": "0.1%"}),
        *kept(tmp_path, "mrr_burst", {**SIMULATED, "trial_count": "3"}),
        {"dataplane.bench.mrr_burst": SIMULATED, "name": "My DUT"},
        {"ansible.builtin.include_role": {"name": "dataplane.bench.report"}},
    ]
    outcome = play_tasks(tmp_path, tasks)
    assert outcome.code == 0, outcome.output
    search, soak, mrr = (
        json.loads((tmp_path / f"{name}.json").read_text()) for name in ("mlrsearch", "plrsearch", "mrr_burst")
    )
    assert search["goals"]["strict"]["lower_pps"] <= DEVICE.capacity_pps < search["goals"]["strict"]["upper_pps"]
    assert search["goals"]["loose"]["regular"]
    assert soak["critical_load_pps"] == pytest.approx(DEVICE.capacity_pps, abs=3 * soak["stdev_pps"])
    assert 360 <= soak["estimates"][-1]["elapsed_s"] < 3000
    assert len(mrr["trials"]) == 3
    assert mrr["trials"][0].keys() >= {"load_pps", "duration_s", "offered", "forwarded"}
    assert [metric for _, metric, _ in outcome.rates()] == ["strict", "loose", "soak", "mrr", "mrr"]
    assert [value for _, _, value in outcome.rates()] == pytest.approx([DEVICE.capacity_pps] * 5, rel=0.006)
    assert len(outcome.results) == 4


def test_bad_options_and_bad_generators_are_refused_with_their_cause(tmp_path):
    def program(code):
        return {"generator": {"type": "command", "argv": [sys.executable, "-c", code], "env": {"KEY": "hunter2"}}}

    cases = {
        "did you mean 'csit-1901'": {"preset": "csit1901"},
        "is over max_load_pps": {"min_load_pps": 1e10},
        "finite number": {"max_load_pps": "nan"},
        "does not measure latency": {"latency": {}},
        "cannot start the generator": {"generator": {"type": "command", "argv": ["/no/such/program"]}},
        "not a JSON line": program("input(); print('hello')"),
        "ended without an answer no licence for ********": program(
            "import os, sys; sys.exit('no licence for ' + os.environ['KEY'])"
        ),
    }
    outcome = play_tasks(
        tmp_path, [{"dataplane.bench.mlrsearch": SIMULATED | args, "ignore_errors": True} for args in cases.values()]
    )
    assert [cause for cause in cases if cause not in outcome.output] == [], outcome.output


def test_check_mode_starts_no_generator(tmp_path):
    generator = {"type": "command", "argv": ["touch", str(tmp_path / "started")]}
    outcome = play_tasks(
        tmp_path, [{"dataplane.bench.mrr_burst": {"generator": generator, "max_load_pps": 1e6}}], "--check"
    )
    assert outcome.code == 0, outcome.output
    assert not (tmp_path / "started").exists()


def test_traffic_stops_when_nobody_polls_and_resumes_when_somebody_does(network, monkeypatch):
    cable(*PORTS)
    monkeypatch.setattr(worker, "SILENCE_S", 0.5)
    options = {"generator": {"ports": PORTS}, "traffic": {"directions": TWO_WAYS}, "max_load_pps": 2000, "warmup_s": 0}
    folder = Path(worker.detach(MrrSession({**options, "trial_count": 1, "trial_duration": 1.5}).run))
    sent = Path("/sys/class/net/t0/statistics/tx_packets")
    assert wait_until(lambda: "fell silent" in read(folder / "journal"), 10)
    before = read(sent)
    time.sleep(0.2)
    assert read(sent) == before
    assert wait_until(lambda: os.utime(folder / "heartbeat") or '"result"' in read(folder / "journal"), 20)
    result = json.loads(read(folder / "journal").splitlines()[-1])["result"]
    assert [trial["forwarded"] for trial in result["trials"]] == [3000]


def test_a_generators_secrets_reach_no_log_or_result(tmp_path):
    generator = {**SIMULATED["generator"], "env": {"PYTHONPATH": PYTHONPATH, "PASSWORD": "hunter2", "RETRIES": "1"}}
    tasks = [
        {"dataplane.bench.mrr_burst": {**SIMULATED, "generator": generator}},
        {"ansible.builtin.include_role": {"name": "dataplane.bench.report"}},
    ]
    outcome = play_tasks(tmp_path, tasks, "-vvvv")
    assert outcome.code == 0, outcome.output
    assert "hunter2" not in outcome.output + json.dumps(outcome.results)


@pytest.mark.skipif(os.geteuid() != 0, reason="a reservation needs root")
def test_a_module_measures_under_its_playbooks_reservation_and_refuses_anothers(tmp_path):
    measure = {"dataplane.bench.mrr_burst": SIMULATED}
    lease = json.dumps({"holder": "a colleague", "purpose": "a soak", "lease_s": 600, "held": True})
    tasks = [
        {"ansible.builtin.import_role": {"name": "dataplane.bench.reservation"}},
        measure,
        {"ansible.builtin.import_role": {"name": "dataplane.bench.reservation", "tasks_from": "release"}},
        {"ansible.builtin.copy": {"dest": f"{LEASES}/other.json", "content": lease, "mode": "0600"}},
        measure,
    ]
    own_run = ("unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o mode=755 tmpfs /run && exec "$@"', "sh")
    outcome = play_tasks(tmp_path, tasks, prefix=own_run)
    assert outcome.output.count("trial 10:") == 1, outcome.output
    assert "this machine is reserved: held by a colleague for a soak" in outcome.output
