"""testpmd, and with TREX_DIR and VPP_PREFIX the real TRex and VPP, in the embedded lab."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.generators import TREX_DIR, VPP_PREFIX
from tests.support.playbooks import ONE_SHORT_TRIAL, ROOT, Outcome, benchmark, command

needs_vpp = pytest.mark.skipif(not VPP_PREFIX, reason="VPP_PREFIX is not set")
needs_trex = pytest.mark.skipif(not TREX_DIR, reason="TREX_DIR is not set")
VPP = {"benchmark_dut": "vpp", "vpp_prefix": VPP_PREFIX}


def test_testpmd_is_measured(tmp_path):
    options = {"mrr": {"trial_count": 3}}
    outcome = benchmark(
        tmp_path,
        "2n-veth",
        benchmark_dut="testpmd",
        benchmark_methods="mrr",
        benchmark_frames="64,9000",
        benchmark_options=options,
        netns_lab_limit_pps=20000,
    )
    assert outcome.code == 0, outcome.output
    assert [value for _, _, value in outcome.rates()] == pytest.approx([20000] * 2, rel=0.05)
    assert "--forward-mode=io" in outcome.results[0]["duts"]["2n-veth-dut1"]["details"]["command"]


@needs_vpp
@needs_trex
@pytest.mark.parametrize("testbed", ["2n-veth", "3n-veth"])
def test_trex_measures_vpp(tmp_path, testbed):
    options = {"mrr": {"trial_count": 3}, "ndrpdr": {"latency": {"duration": 0.5}}}
    trex = {
        "benchmark_generator": "trex",
        "trex_dir": TREX_DIR,
        "benchmark_preset": "quick",
        "benchmark_options": options,
    }
    outcome = benchmark(tmp_path, testbed, benchmark_tests="ethip4-ip4base", netns_lab_limit_pps=40000, **trex, **VPP)
    assert outcome.code == 0, outcome.output
    assert {metric: value for _, metric, value in outcome.rates()} == pytest.approx(
        dict.fromkeys(("mrr", "ndr", "pdr"), 40000), rel=0.05
    )
    figures = {row["metric"]: float(row["value"]) for row in outcome.rows}
    assert min(figures["latency_p50"], figures["clocks_per_packet"], figures["vectors_per_call"]) > 0
    dut = outcome.results[0]["duts"][f"{testbed}-dut1"]
    assert "ip4-lookup" in dut["details"]["show runtime"]
    assert dut["config"].keys() == {"startup.conf", "cli"}


@needs_vpp
@pytest.mark.parametrize(
    ("driver", "frames", "tests"),
    [
        ("af_packet", "78,9000", "eth-l2patch,eth-l2*base,ethip6-ip6base,ethip?-ip?scale20k,*-iacl50sf-10kflows"),
        ("af_xdp", "imix", "ethip4-ip4base"),
    ],
)
def test_vpp_proves_each_kind_of_test(tmp_path, driver, frames, tests):
    outcome = benchmark(
        tmp_path,
        "2n-veth",
        benchmark_tests=tests,
        benchmark_frames=frames,
        benchmark_driver=driver,
        **ONE_SHORT_TRIAL,
        **VPP,
    )
    assert outcome.code == 0, outcome.output
    assert all(result["duts"]["2n-veth-dut1"]["proofs"] for result in outcome.results)


@needs_vpp
def test_a_command_that_vpp_rejects_fails_the_test_with_vpps_words(tmp_path):
    (tmp_path / "blocks/typo").mkdir(parents=True)
    (tmp_path / "blocks/typo/block.yml").write_text("description: A mistake.")
    (tmp_path / "blocks/typo/vpp.j2").write_text("cli: set interface state side7 up")
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/typo.yml").write_text("{name: typo, blocks: [route, typo]}")
    outcome = benchmark(
        tmp_path, "2n-veth", benchmark_catalogue=str(tmp_path), benchmark_tests="typo", **ONE_SHORT_TRIAL, **VPP
    )
    assert "VPP rejected its configuration" in outcome.results[0]["message"]
    assert "unknown interface `side7" in outcome.results[0]["message"]


@pytest.mark.parametrize("dut", ["testpmd", pytest.param("vpp", marks=needs_vpp)])
def test_a_dut_that_dies_fails_its_test_with_the_log_and_the_next_starts_clean(tmp_path, dut):
    options = {
        "benchmark_methods": "ndrpdr,mrr",
        "benchmark_options": {"mrr": {"trial_count": 1}},
        "vpp_prefix": VPP_PREFIX or "",
    }
    tests = "ethip4-ip4base" if dut == "vpp" else "*-testpmd"
    marker = f"DATAPLANE_TEST={tmp_path}"
    argv = [
        "env",
        marker,
        *command("benchmark.yml", tmp_path, "-l", "2n-veth", benchmark_dut=dut, benchmark_tests=tests, **options),
    ]
    with subprocess.Popen(
        argv, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as playbook:
        assert any("trial " in line for line in playbook.stdout)
        named = subprocess.run(
            ["pgrep", "-x", "vpp_main|dpdk-testpmd"], capture_output=True, text=True, check=True
        ).stdout.split()
        (ours,) = [pid for pid in named if marker.encode() in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")]
        os.kill(int(ours), signal.SIGSEGV)
        output = playbook.stdout.read()
    died, after = Outcome(playbook.returncode, output, tmp_path / "latest").results
    assert f"{dut} died during the test. Its log ends:" in died["message"], output
    assert dut != "vpp" or "SIGSEGV" in died["message"]
    assert after["status"] != "failed"
