"""Debian's Open vSwitch in the embedded lab."""

import os

import pytest

from tests.support.generators import VPP_PREFIX
from tests.support.playbooks import ONE_SHORT_TRIAL, benchmark

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="Open vSwitch needs its installed schema and a tap device")


def test_a_stateful_acl_is_proved_and_the_switchs_statistics_are_kept(tmp_path):
    outcome = benchmark(
        tmp_path, "2n-veth", benchmark_dut="ovs", benchmark_tests="*-ip4base-iacl10sf-100flows", **ONE_SHORT_TRIAL
    )
    assert outcome.code == 0, outcome.output
    figures = {row["metric"]: float(row["value"]) for row in outcome.rows}
    assert figures["connections_tracked"] >= 100
    assert min(figures["mrr"], figures["cycles_per_packet"], figures["flows_in_datapath"]) > 0
    details = outcome.results[0]["duts"]["2n-veth-dut1"]["details"]
    assert "ct(" in details["datapath flows"]
    assert "packets received" in details["pmd-stats-show"]


def test_one_command_compares_the_duts_and_flows_that_are_not_offloaded_fail(tmp_path):
    duts = ["linux", "ovs", "testpmd", *(["vpp"] if VPP_PREFIX else [])]
    outcome = benchmark(
        tmp_path,
        "2n-veth",
        benchmark_dut=[*duts, "ovs-offload"],
        benchmark_tests="eth-l2xcbase",
        vpp_prefix=VPP_PREFIX or "",
        **ONE_SHORT_TRIAL,
    )
    measured = [row["dut"] for row in outcome.rows if row["metric"] == "mrr" and float(row["value"])]
    assert measured == duts, outcome.output
    report = (outcome.folder / "report.md").read_text().splitlines()
    assert any(all(dut in map(str.strip, line.split("|")) for dut in duts) for line in report)
    assert "the flows are not offloaded: the NIC carried 0.0%" in outcome.results[-1]["message"]
