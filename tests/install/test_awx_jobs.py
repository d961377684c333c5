"""The jobs under ansible-runner, with the variables that AWX gives them."""

import json
import os
import sys
from pathlib import Path

import ansible_runner
import pytest

from tests.support.labs import shipped
from tests.support.namespace import sh
from tests.support.playbooks import ROOT
from tests.support.ssh_lab import LIGHT

# A survey sends the questions that were not answered as empty text.
SURVEY = dict.fromkeys(("benchmark_job", "benchmark_select", "benchmark_resume", "benchmark_dut", "vpp_release"), "")
SURVEY |= {"benchmark_tests": "ethip4-ip4base", "benchmark_methods": "mrr", "benchmark_options": {"mrr": LIGHT}}


def job(folder, playbook, inventory, limit=None, **variables):
    folder.mkdir()
    (folder / "hosts.json").write_text(json.dumps(inventory))
    return ansible_runner.run(
        private_data_dir=str(folder),
        project_dir=str(ROOT),
        playbook=playbook,
        inventory=str(folder / "hosts.json"),
        limit=limit,
        extravars={"awx_job_id": 7, "awx_workflow_job_id": 5, **variables},
        envvars={"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "ANSIBLE_NOCOLOR": "1"},
        quiet=True,
    )


def text(run):
    return "\n".join(event.get("stdout", "") for event in run.events)


def artifacts(run):
    return next(event["event_data"]["artifact_data"] for event in run.events if event["event"] == "playbook_on_stats")


@pytest.fixture
def mounted(network, tmp_path):
    sh(f"mkdir {tmp_path}/results; mount -t tmpfs tmpfs {tmp_path}/results")
    return {"benchmark_results_dir": str(tmp_path / "results")}


def test_a_workflows_jobs_show_progress_and_hand_their_figures_to_one_report(tmp_path, mounted):
    handed = {}
    for testbed, cores in (("2n-veth", 1), ("3n-veth", 200)):
        run = job(
            tmp_path / testbed, "benchmark.yml", shipped(testbed), testbed, **SURVEY, **mounted, benchmark_cores=cores
        )
        handed |= artifacts(run)
        if cores == 1:
            assert run.status == "successful", text(run)
            events = sorted(run.events, key=lambda event: event["counter"])
            progress = next(event["counter"] for event in events if "    trial " in event.get("stdout", ""))
            ended = next(e for e in events if e["event"] == "runner_on_ok" and "Measure " in e["event_data"]["task"])
            assert progress < ended["counter"]
    good, bad = handed.values()
    assert (good["failures"], bad["failures"]) == (0, 1)
    assert good["headlines"][0]["mrr_pps"] == pytest.approx(2000, rel=0.5)

    report = job(tmp_path / "report", "playbooks/awx_report.yml", shipped("2n-veth"), **handed, **mounted)
    assert "1 of 2 tests failed" in text(report)
    page = (tmp_path / "results/reports/5/report.md").read_text()
    assert "2n-veth" in page and "3n-veth" in page


@pytest.mark.parametrize(("playbook", "kept"), [("benchmark.yml", "tg"), ("playbooks/provision.yml", "dut1")])
def test_a_slice_is_refused(tmp_path, playbook, kept):
    lab = shipped("2n-skx")
    lab["2n-skx"]["hosts"] = {f"2n-skx-{kept}": lab["2n-skx"]["hosts"][f"2n-skx-{kept}"]}
    run = job(tmp_path / "job", playbook, lab, "2n-skx")
    assert run.status == "failed"
    assert "set Job Slicing to 1" in text(run)


def test_results_that_would_go_with_the_container_are_refused(tmp_path):
    run = job(tmp_path / "job", "benchmark.yml", shipped("2n-veth"), benchmark_results_dir="/nowhere/results")
    assert "would go with this job's container" in text(run)
    assert not Path("/nowhere").exists()
