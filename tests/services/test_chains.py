"""Frames through real guests and containers in the embedded lab. VPP_PREFIX adds the real VPP."""

import json
import os
from pathlib import Path

import pytest

from tests.support.generators import VPP_PREFIX
from tests.support.playbooks import ONE_SHORT_TRIAL, benchmark

GUESTS = "eth-l2xcbase-eth-4vhostvr1024-2vm"
CONTAINERS = "eth-l2xcbase-eth-4memif-2dcr-testpmd"


def run(folder, tests, **variables):
    return benchmark(
        folder, "2n-veth", benchmark_tests=tests, **{**ONE_SHORT_TRIAL, "benchmark_dut": "ovs", **variables}
    )


def proofs(result):
    return {proof["what"]: proof["value"] for proof in result["duts"]["2n-veth-dut1"]["proofs"]}


@pytest.fixture(autouse=True)
def no_cgroup_is_left():
    before = set(Path("/sys/fs/cgroup").glob("**/*"))
    yield
    assert not [
        path
        for path in set(Path("/sys/fs/cgroup").glob("**/*")) - before
        if "libpod-" in path.name or "dpb-" in path.name
    ]


def test_frames_cross_chains_of_two_guests_and_of_two_containers_and_reach_the_report(tmp_path):
    tests = [GUESTS, CONTAINERS, CONTAINERS.replace("dcr", "lxc")]
    outcome = run(tmp_path, [*tests, "eth-l2xcbase-eth-2vhostvr256-1vm-cfsrr1"])
    assert outcome.code == 0, outcome.output
    assert [result["identity"]["test"] for result in outcome.results] == tests
    assert "left out, as cfsrr1 would starve all else" in outcome.output
    report = (outcome.folder / "report.md").read_text()
    for result in outcome.results:
        forwarded = result["trials"][0]["forwarded"]
        assert min(proofs(result)[f"frames back from function {n}"] for n in (1, 2)) >= forwarded > 0
        assert result["identity"]["test"] in report
    guests = outcome.results[0]
    emulated = not guests["environment"]["2n-veth-dut1"]["kvm"]
    assert guests["identity"]["parameters"].get("emulated", False) == emulated == ("were emulated" in report)


def test_too_few_hugepages_are_named_before_anything_starts(tmp_path):
    if int(Path("/sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages").read_text()) >= 512:
        pytest.skip("this machine has enough")
    outcome = run(tmp_path, GUESTS, functions_hugepages="always")
    assert outcome.code
    assert "its functions need" in outcome.results[0]["message"]
    assert "1,024 MB of hugepages" in outcome.results[0]["message"]


@pytest.mark.skipif(os.cpu_count() > 100, reason="this machine might hold it")
def test_a_run_in_which_nothing_fits_fails_with_the_reason(tmp_path):
    family = {"name": "huge", "blocks": {"service": {"runtime": "container", "functions": 100}}}
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/huge.yml").write_text(json.dumps(family))
    outcome = run(tmp_path, "huge", benchmark_catalogue=str(tmp_path))
    assert outcome.code
    assert "left out, as its functions need 150 cores" in outcome.results[0]["message"]


@pytest.mark.skipif(not VPP_PREFIX, reason="VPP_PREFIX is not set")
@pytest.mark.parametrize(
    "test",
    [
        "ethip4-ip4base-eth-2virtiovr1024-1vm-vppip4",
        "ethip4vxlan-l2bdbasemaclrn-eth-iacldstbase-aclpermitreflect-2vhostvr1024-1vm",
        "eth-l2bd-2ch-8mif-4dcr2t-vppip4",
        "eth-l2bd-2pl-4mif-4dcr2t-vppip4",
        "eth-l2bdbasemaclrn-eth-2memif-1lxc",
    ],
)
def test_vpp_as_the_vswitch_proves_each_family(tmp_path, test):
    outcome = run(tmp_path, test, benchmark_dut="vpp", vpp_prefix=VPP_PREFIX)
    assert outcome.code == 0, outcome.output
    assert proofs(outcome.results[0])["links that carried frames"] >= 2
