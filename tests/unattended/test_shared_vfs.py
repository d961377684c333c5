"""Functional runs side by side on one machine, with veth pairs for its VFs."""

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.host.shell import wait_until

from tests.support.playbooks import benchmark
from tests.support.ssh_lab import LIGHT, ssh_lab

FUNCTIONAL = {"benchmark_tests": "ethip4-ip4base,eth-l2xcbase,ethip6-ip6base", "benchmark_methods": "functional"}


def test_functional_runs_share_a_machine_and_a_measuring_run_has_it_alone(network, tmp_path):
    with ssh_lab(tmp_path, server=("unused",), spare=("unused",)) as lab:
        hosts = {"tg": lab.host("server", "tg"), "dut": lab.host("server", "dut")}
        for role, host in hosts.items():
            host["testbed_ports"] = {
                f"vf{n}": {"interface": f"{role}{n}", "nic": "veth", "link": f"vlan{n}", "vf": True} for n in range(4)
            }
        for n in range(4):
            lab.sh("server", f"ip link add tg{n} up type veth peer dut{n}; ip link set dut{n} up")
        lab.describe({"one": hosts}, reservation_wait="forever")
        measuring = {"benchmark_tests": "ethip4-ip4base", "benchmark_methods": "mrr"}
        measuring["benchmark_options"] = {"mrr": LIGHT | {"trial_count": 3000}}
        whole = lab.start("one", **measuring)
        assert whole.await_text("trial "), whole.output
        runs = [lab.start("one", **FUNCTIONAL, benchmark_results_dir=str(tmp_path / f"results{n}")) for n in range(3)]
        assert all(run.await_text("waiting, as it is held by") for run in runs)
        whole.process.kill()

        def held():
            return sorted(lease["rings"] for lease in lab.leases("server") if lease["held"])

        assert wait_until(lambda: held() == [[["dut0", "dut1", "tg0", "tg1"]], [["dut2", "dut3", "tg2", "tg3"]]], 120)
        outcomes = [run.finish() for run in runs]
        assert [outcome.output for outcome in outcomes if outcome.code] == []
        used = [{port["interface"] for port in each.results[0]["duts"]["dut"]["startup"]["ports"]} for each in outcomes]
        assert {frozenset(ports) for ports in used} == {frozenset({"dut0", "dut1"}), frozenset({"dut2", "dut3"})}
        assert wait_until(lambda: not lab.leftovers(), 5), lab.leftovers()


@pytest.mark.parametrize(("methods", "shares"), [("functional", True), ("functional,mrr", False)])
def test_the_shipped_1n_skx_shares_its_vfs_only_for_functional_runs(tmp_path, methods, shares):
    outcome = benchmark(tmp_path, "1n-skx", "--check", **FUNCTIONAL | {"benchmark_methods": methods})
    assert outcome.code == 0, outcome.output
    assert ("one of 4 rings of VFs" in outcome.output) == shares
    assert not shares or "with the builtin generator" in outcome.output
