"""Real TRex and VPP on PCI ports. `make test-pci` starts and provisions the guests, and then runs these in order."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.playbooks import ANSIBLE_PLAYBOOK, ROOT, benchmark

INVENTORY = ROOT / "molecule/pci/inventory"
POLICED_PPS = 1200  # Both directions together.
# A guest's CPUs take turns on few real ones, so loads are tiny and waits are long.
SLOW = {"min_load_pps": 200, "max_load_pps": 2000, "late_wait_s": 2, "warmup_s": 0}
MRR = {**SLOW, "trial_count": 2}
SEARCH = {**SLOW, "timeout": 600, "latency": {"percents": [50], "duration": 4}}
MEASURED = {"passed", "at_max_load", "generator_limited"}
HOST_STATE = (
    "grep . /sys/devices/system/node/node*/hugepages/*/{nr,free}_hugepages; ls /dev/hugepages;"
    " find /sys/bus/pci/drivers -name '0000:*' | sort; ip -brief link | sort; nft list tables"
)


def run(folder, options=None, **variables):
    options = {"mrr": MRR, "ndrpdr": SEARCH, **(options or {})}
    outcome = benchmark(folder, "2n-qemu", "-i", INVENTORY, timeout_s=4 * 3600, benchmark_options=options, **variables)
    assert outcome.code == 0, outcome.output
    return outcome


def state_of_the_hosts():
    ansible = Path(ANSIBLE_PLAYBOOK).with_name("ansible")
    argv = [ansible, "2n-qemu", "-i", INVENTORY, "--forks=1", "-m", "raw", "-a", HOST_STATE]
    state = subprocess.run(argv, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert state.count("free_hugepages") >= 4
    return state


@pytest.fixture(autouse=True)
def each_run_leaves_hugepages_and_bindings_as_they_were():
    before = state_of_the_hosts()
    yield
    assert state_of_the_hosts() == before


def test_the_selftest_installs_both_programs_and_finds_the_lab_sound(tmp_path):
    outcome = run(tmp_path, benchmark_job="selftest")
    summary = json.loads((outcome.folder / "selftest.json").read_text())
    grades = {each["check"]: each["verdict"] for each in summary["testbeds"]["2n-qemu"]["verdicts"]}
    assert grades.pop("the TG's ceiling") == "limited"  # It is asked for a fraction of line rate.
    assert set(grades.values()) == {"good"}, outcome.output
    assert {"9000 B frames through the DUT", "IMIX frames from the TG to itself", "4 cores", "latency"} <= grades.keys()
    assert "127.0.0.1" not in json.dumps(summary)


@pytest.mark.parametrize("cores", [2, 4])
def test_every_worker_forwards_frames_of_each_size(tmp_path, cores):
    results = run(
        tmp_path,
        benchmark_tests="ethip4-ip4base",
        benchmark_methods="mrr",
        benchmark_frames="64,imix,9000",
        benchmark_cores=cores,
    ).results
    assert [result["identity"]["frame"] for result in results] == ["64", "imix", "9000"]
    for result, size in zip(results, (64, 353.83, 9000), strict=True):
        assert result["status"] in MEASURED
        assert (result["identity"]["driver"], result["identity"]["cores"]) == ("vfio-pci", f"{cores}t{cores}c")
        assert (result["generator"]["type"], result["generator"]["cores"]) == ("trex", 2)
        assert result["frame_proof"]["frame_bytes"] == pytest.approx(size, rel=0.02)
        workers = result["duts"]["2n-qemu-dut1"]["workers"]
        assert len(workers) == cores
        assert min(workers) > 0.5 * max(workers)


@pytest.mark.parametrize("cores", [2, 4])
def test_a_search_finds_the_policers_rate_and_measures_latency(tmp_path, cores):
    # Long trials, so that the policer's burst is a small part of each.
    goal = {"name": "pdr", "loss_ratio": 0.005, "final_trial_duration": 4, "duration_sum": 4, "relative_width": 0.05}
    (result,) = run(
        tmp_path,
        options={"ndrpdr": {**SEARCH, "goals": [goal]}},
        benchmark_catalogue=str(ROOT / "molecule/pci/catalogue"),
        benchmark_tests="ethip4-ip4base-policed",
        benchmark_methods="ndrpdr",
        benchmark_cores=cores,
    ).results
    assert result["status"] == "passed"
    assert result["goals"]["pdr"]["throughput_pps"] == pytest.approx(POLICED_PPS, rel=0.15)
    assert len(result["latency"]) == 2
    assert all(row["received"] == row["sent"] > 0 and row["us"]["p50"] > 0 for row in result["latency"])


@pytest.mark.skipif(not os.environ.get("PCI_DAILY"), reason="it takes long; set PCI_DAILY=1")
def test_every_daily_test_that_the_guests_can_hold_passes(tmp_path):
    # A guest has no VM inside it, and is too slow for millions of flows and for TCP's timers.
    held = "*-l2patch,*-l2xcbase,*-l2bdbasemaclrn,*-ip?base,*-10kflows,*udp-nat44*,*-udir,*-maglev,*-1dcr,*-testpmd"
    results = run(
        tmp_path,
        options={"mrr": {**MRR, "min_load_pps": 3000, "max_load_pps": 4000}},
        benchmark_job="daily",
        benchmark_tests=held,
        benchmark_dut="vpp,testpmd",
        benchmark_cores=2,
    ).results
    assert len(results) >= 21
    assert {result["status"] for result in results} <= MEASURED
