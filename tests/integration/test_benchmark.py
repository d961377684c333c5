"""benchmark.yml on the embedded lab, as a user runs it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.asked import unmeasured
from playwright.sync_api import sync_playwright

from tests.support.devices import make_device
from tests.support.generators import PYTHONPATH
from tests.support.labs import shipped
from tests.support.namespace import cable
from tests.support.playbooks import ONE_SHORT_TRIAL, ROOT, benchmark, command, network_namespaces, play

QUICK = {
    "benchmark_tests": "ethip4-ip4base",
    "benchmark_preset": "quick",
    "benchmark_options": {"mrr": {"trial_count": 5}, "ndrpdr": {"latency": {"duration": 0.3}}},
}


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    before = network_namespaces()
    outcome = benchmark(
        tmp_path_factory.mktemp("run"), "2n-veth,2n-skx", benchmark_rehearse=True, netns_lab_limit_pps=30000, **QUICK
    )
    assert outcome.code == 0, outcome.output
    assert network_namespaces() <= before
    return outcome


def test_two_testbeds_side_by_side_both_find_a_known_limit(limited):
    expected = {
        (testbed, metric): 30000 for testbed in ("2n-veth", "2n-skx-rehearsal") for metric in ("mrr", "ndr", "pdr")
    }
    assert {(testbed, metric): value for testbed, metric, value in limited.rates()} == pytest.approx(expected, rel=0.03)
    assert {row["status"] for row in limited.rows} == {"passed"}


def test_latency_is_measured_at_four_loads_each_way(limited):
    medians = [row for row in limited.rows if row["metric"] == "latency_p50" and row["testbed"] == "2n-veth"]
    assert [row["labels"] for row in medians] == [
        f"load={load}% direction={way}" for load in (0, 10, 50, 90) for way in (0, 1)
    ]
    assert all(float(row["value"]) > 0 for row in medians)


def test_the_output_shows_progress_and_ends_with_the_table(limited):
    assert "trial " in limited.output
    assert f"Report: {limited.folder.resolve()}/report.html" in limited.output
    assert "skipping" not in limited.output
    assert len(ElementTree.parse(limited.folder / "junit.xml").findall(".//testcase")) == 4


def test_the_page_opens_offline_and_says_that_it_is_a_rehearsal(limited):
    with sync_playwright() as playwright:
        page, trouble = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        page.on("console", trouble.append)
        page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request.url))
        page.goto((limited.folder / "report.html").as_uri())
        assert page.locator("#summary tbody tr").count() == 2
        assert "Rehearsal" in page.locator(".banner").inner_text()
        page.locator("#summary a").last.click()
        page.locator("dialog .scatterlayer .point").first.wait_for()
        assert page.get_by_text("Proof, frames routed").locator("visible=true").count() == 1
    assert not trouble


def test_a_stored_run_renders_again_without_a_lab(limited):
    before = (limited.folder / "report.html").read_text()
    (limited.folder / "report.html").unlink()
    assert play("playbooks/report.yml", limited.folder.parent).code == 0
    assert (limited.folder / "report.html").read_text() == before


def test_the_linux_dut_proves_each_kind_of_test_on_three_nodes(tmp_path):
    tests = (
        "eth-l2xcbase,eth-l2bdbasemaclrn,ethip6-ip6base,ethip4-ip4scale20k,*4base-iacl50sf-10kflows,"
        "*4base-oacl10sl-100flows,ethip4-ip4base-tg"
    )
    outcome = benchmark(tmp_path, "3n-veth", benchmark_tests=tests, benchmark_frames="9000", **ONE_SHORT_TRIAL)
    assert outcome.code == 0, outcome.output
    assert len(outcome.results) == 7
    assert all(dut["proofs"] for result in outcome.results for dut in result["duts"].values())


def test_a_generator_that_cannot_reach_the_load_is_named_as_the_limit(tmp_path):
    outcome = benchmark(
        tmp_path, "2n-veth", benchmark_job="selftest", benchmark_tests="*-tg", benchmark_frames=64, **ONE_SHORT_TRIAL
    )
    assert [row["status"] for row in outcome.rows] == ["generator_limited"] * 2
    assert "limited     the TG's ceiling" in outcome.output


def own_block(folder, name, template):
    (folder / "blocks" / name).mkdir(parents=True)
    (folder / "blocks" / name / "block.yml").write_text("description: A fault.")
    (folder / "blocks" / name / "linux.j2").write_text(template)
    (folder / "tests").mkdir(exist_ok=True)
    (folder / "tests" / f"{name}.yml").write_text(f"{{name: {name}, blocks: [route, {name}]}}")


def test_failed_tests_are_explained_and_reported_and_stop_no_others(tmp_path):
    own_block(
        tmp_path, "one-way", "nft: 'table ip x { chain c { type filter hook forward priority 0; iif side1 drop; }; }'"
    )
    own_block(tmp_path, "unproved", "prove: {what: tunnels, show: ip link, match: vxlan, at_least: 1}")
    own_block(tmp_path, "rejected", "ip: route add nonsense")
    tests = "one-way,unproved,rejected,ethip4-ip4base"
    outcome = benchmark(
        tmp_path / "out",
        "2n-veth",
        benchmark_catalogue=str(tmp_path),
        benchmark_tests=tests,
        benchmark_cores="1,200",
        **ONE_SHORT_TRIAL,
    )
    dead, unproved, rejected, good = outcome.results
    assert outcome.code != 0
    assert "came back in the direction 2n-veth-tg port p1 -> 2n-veth-tg port p0" in dead["message"]
    assert "2n-veth-dut1 port p1 received" in dead["message"]
    assert "tunnels: 0, and at least 1" in unproved["message"]
    assert "nonsense" in rejected["message"]
    too_many, _ = unmeasured(outcome.folder, outcome.results)
    assert [result["status"] for result in too_many] == ["left_out"] * 4
    assert "200 cores were asked for" in too_many[0]["message"]
    assert good["status"] != "failed"
    assert [(row["value"], row["status"]) for row in outcome.rows[:3]] == [("", "failed")] * 3
    assert re.search(r"3 of \d tests failed", outcome.output)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((), "choose a testbed with -l: "),
        (
            ("-l", "2n-skx"),
            "inventories/lab/2n-skx.yml. To try it on this machine instead, add -e benchmark_rehearse=true",
        ),
        (("-l", "2n-veth-tg"), "the limit leaves 2n-veth-dut1 out"),
        (("-l", "2n-veth", "-e", "benchmark_tests=ethip4-ip4bse"), "did you mean 'ethip4-ip4base'?"),
        (("-l", "2n-veth", "-e", "report_gate=3%"), "report_gate needs report_baseline"),
    ],
)
def test_a_run_that_should_not_start_says_why_once_and_leaves_nothing(tmp_path, args, message):
    outcome = play("benchmark.yml", tmp_path, *args)
    assert outcome.code != 0
    assert outcome.output.count(message) == 1, outcome.output
    assert not list(tmp_path.iterdir())


def test_check_mode_prints_the_plan_of_a_testbed_as_shipped(tmp_path):
    outcome = benchmark(tmp_path, "3n-hsw", "--check")
    assert outcome.code == 0, outcome.output
    assert "64B-1c-ethip4-ip4base-mrr" in outcome.output
    assert not list(tmp_path.iterdir())


def test_a_host_that_cannot_be_reached_is_in_the_report(tmp_path):
    inventory = shipped("2n-skx")
    inventory["2n-skx"]["vars"] |= {"ansible_connection": "dataplane.bench.netns", "ansible_become": False}
    for host in inventory["2n-skx"]["hosts"].values():
        del host["ansible_host"]
    (tmp_path / "lab.json").write_text(json.dumps(inventory))
    outcome = benchmark(tmp_path / "out", "2n-skx", "-i", tmp_path / "lab.json", benchmark_tests="ethip4-ip4base")
    assert outcome.code != 0
    assert ["2n-skx-dut1 cannot be reached" in row["message"] for row in outcome.rows] == [True, True]


def test_a_killed_controller_leaves_no_lab(tmp_path):
    before = network_namespaces()
    argv = command(
        "benchmark.yml", tmp_path, "-l", "2n-veth", benchmark_tests="ethip4-ip4base", benchmark_methods="mrr"
    )
    options = {
        "cwd": ROOT,
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "text": True,
    }
    with subprocess.Popen(argv, **options) as playbook:
        assert any("warm-up" in line or "trial" in line for line in playbook.stdout)
        assert network_namespaces() - before
        os.kill(playbook.pid, signal.SIGKILL)
    deadline = time.monotonic() + 15
    while network_namespaces() - before:
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_swapped_cables_are_named_before_any_test(tmp_path, network):
    cable("t0", "d1")
    cable("t1", "d0")
    lab = shipped("2n-veth")["2n-veth"]
    lab["vars"] = {"testbed_dut": "linux", "testbed_generator": "builtin", "ansible_connection": "local"}
    for host, prefix in zip(lab["hosts"].values(), "td", strict=True):
        host["ansible_python_interpreter"] = "{{ ansible_playbook_python }}"
        host["testbed_ports"] = {
            f"p{i}": {"interface": f"{prefix}{i}", "nic": "veth", "link": f"link{i}"} for i in (0, 1)
        }
    (tmp_path / "lab.json").write_text(json.dumps({"swapped": lab}))
    outcome = benchmark(tmp_path / "out", "swapped", "-i", tmp_path / "lab.json")
    message = (
        "frames from 2n-veth-tg port p1 arrive at 2n-veth-dut1 port p0,"
        " which the inventory cables to 2n-veth-tg port p0"
    )
    assert message in outcome.results[0]["message"], outcome.output
    assert not outcome.results[0]["trials"]


def test_a_testbeds_own_generator_program_runs_a_soak(tmp_path):
    argv = [sys.executable, "-m", "tests.support.simulated_generator", "nearly_dead", "1"]
    own = {
        "testbed_generator_options": {"argv": argv, "env": {"PYTHONPATH": PYTHONPATH}},
        "benchmark_generator": "command",
    }
    chosen = {"benchmark_dut": "external", "benchmark_tests": "ethip4-ip4base", "benchmark_methods": "soak"}
    outcome = benchmark(tmp_path, "2n-veth", **own, **chosen)
    assert outcome.code == 0, outcome.output
    assert outcome.rates() == [
        ("2n-veth", "soak", pytest.approx(make_device("nearly_dead", 1).capacity_pps, rel=0.001))
    ]
    assert "the critical load is" in outcome.output
