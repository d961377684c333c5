"""Builds in alternation and a bisection, on real DUTs in the embedded lab."""

import shutil

from tests.support.playbooks import benchmark

SHORT = {
    "benchmark_methods": "mrr",
    "benchmark_options": {"mrr": {"trial_count": 1, "trial_duration": 0.5, "warmup_s": 0.1}},
    "netns_lab_limit_pps": 20000,
}


def build(folder, name, slow):
    """Return a testpmd that notes each start. A slow one is policed on its way out, however busy the machine is."""
    rule = "priority 0; limit rate over 5000/second burst 200 packets drop"
    chains = " ".join(f"chain {port} {{ type filter hook egress device {port} {rule}; }};" for port in ("p0", "p1"))
    lines = [
        "#!/bin/sh -e",
        f"echo {name} >>{folder}/starts",
        "nft 'table netdev slow; delete table netdev slow'",
        f"nft 'table netdev slow {{ {chains} }}'" if slow else "",
        f'exec {shutil.which("dpdk-testpmd")} "$@"',
    ]
    path = folder / name
    path.write_text("\n".join(lines))
    path.chmod(0o755)
    return f"{name}={path}"


def test_a_bisection_finds_the_first_slow_build(tmp_path):
    builds = [build(tmp_path, f"b{number}", number >= 3) for number in range(5)]
    chosen = {"benchmark_dut": "testpmd", "benchmark_builds": builds, "benchmark_bisect": True, "benchmark_repeat": 3}
    chosen["report_fail_on_failures"] = False  # A busy machine can starve one short trial, and the answer must stand.
    outcome = benchmark(tmp_path / "out", "2n-veth", benchmark_tests="*-testpmd", **chosen, **SHORT)
    assert outcome.code == 0, outcome.output
    order = ["b0", "b4", "b4", "b0", "b0", "b4", "b2", "b2", "b2", "b3", "b3", "b3"]
    assert (tmp_path / "starts").read_text().split() == order
    assert [result["identity"]["variant"] for result in outcome.results] == order
    assert "The first bad build is b3 (b0 good, b2 good, b3 bad, b4 bad)" in outcome.output


def test_the_gate_passes_a_build_against_itself(tmp_path):
    testpmd = shutil.which("dpdk-testpmd")
    chosen = {
        "benchmark_dut": "testpmd",
        "benchmark_builds": f"parent={testpmd},patch={testpmd}",
        "benchmark_repeat": 3,
    }
    outcome = benchmark(tmp_path, "2n-veth", benchmark_tests="*-testpmd", report_gate="2%", **chosen, **SHORT)
    assert outcome.code == 0, outcome.output
    assert "The gate passes: a drop past 2% is ruled out for 1 figure." in outcome.output


def test_latest_as_a_baseline_is_the_run_before_and_a_slower_lab_shuts_the_gate(tmp_path):
    chosen = {**SHORT, "benchmark_tests": "ethip4-ip4base", "benchmark_repeat": 3}
    benchmark(tmp_path, "2n-veth", **chosen)
    slower = {"netns_lab_limit_pps": 10000, "report_baseline": f"{tmp_path}/latest", "report_gate": 5}
    outcome = benchmark(tmp_path, "2n-veth", **chosen | slower)
    assert outcome.code != 0
    assert "ERROR: The gate fails at 5%: 2n-veth" in outcome.output, outcome.output
    assert "| limit\\_pps | 20000 | 10000 | 1 |" in (outcome.folder / "report.md").read_text()
