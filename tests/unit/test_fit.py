"""What is rendered for, and refused on, a two-socket Skylake."""

import re

import pytest
import yaml
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.checks import check_claimed, check_untouched
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.fit import fit
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.prove import unproved

from tests.support.labs import hosts_of, plan_for, shipped, skylake


def fitted(testbed="2n-skx", hosts=None, **settings):
    plan = plan_for(testbed, **{"tests": "ethip4-ip4base", "methods": "mrr", **settings})
    return fit(plan, plan.cases[0], hosts_of(plan, **(hosts or {})))


def stanzas(result):
    text = next(iter(result.duts.values()))["startup"]["file"]
    return {name: " ".join(body.split()) for name, body in re.findall(r"^(\S+) \{\n(.*?)^\}", text, re.M | re.S)}


@pytest.mark.parametrize(
    ("cores", "smt", "label", "workers", "queues"),
    [
        (1, 2, "2t1c", "29,85", 1),
        (2, 2, "4t2c", "29-30,85-86", 2),
        (4, 2, "8t4c", "29-32,85-88", 4),
        (1, 1, "1t1c", "29", 1),
        (4, 1, "4t4c", "29-32", 2),
    ],
)
def test_workers_sit_beside_the_nic_with_their_siblings(cores, smt, label, workers, queues):
    result = fitted(cores=cores, hosts={"numa": 1, "smt": smt})
    assert result.cores == label
    assert stanzas(result)["cpu"] == f"main-core 28 corelist-workers {workers}"
    assert f"num-rx-queues {queues} " in stanzas(result)["dpdk"]


def test_startup_conf_has_csits_settings_in_todays_syntax():
    conf = stanzas(fitted())
    assert re.findall(r"plugin (\S+) { (\w+)", conf["plugins"]) == [
        ("default", "disable"),
        ("dpdk_plugin.so", "enable"),
    ]
    for setting in (
        "uio-driver vfio-pci",
        "no-tx-checksum-offload",
        "no-multi-seg",
        "dev 0000:18:00.0 {",
        "dev 0000:18:00.1 {",
    ):
        assert setting in conf["dpdk"]
    assert "nodaemon" in conf["unix"]
    assert "buffers-per-numa" in conf["buffers"]


def test_startup_conf_follows_the_test():
    assert "no-multi-seg" not in stanzas(fitted(frames=9000))["dpdk"]
    assert "acl_plugin.so" in stanzas(fitted(tests="*-iacl1sl-100flows"))["plugins"]
    small, large = (stanzas(fitted(tests=name)) for name in ("ethip6-ip6base", "ethip6-ip6scale2m"))
    assert int(large["memory"].split()[1][:-1]) > 3 * int(small["memory"].split()[1][:-1])
    assert "hash-buckets" in large["ip6"]


def test_a_native_driver_takes_the_place_of_dpdk():
    inventory = shipped("2n-skx")
    for port in inventory["2n-skx"]["hosts"]["2n-skx-dut1"]["testbed_ports"].values():
        port["vf"] = True
    conf = stanzas(fitted(inventory, driver="iavf"))
    assert "dpdk" not in conf
    assert "dev pci/0000:18:00.0 { driver iavf port 0 { name side0 num-rx-queues 1" in conf["devices"]


def test_any_stanza_can_be_changed_removed_or_added():
    plan = plan_for("2n-skx")
    hosts = hosts_of(plan)
    hosts["2n-skx-dut1"].setup["vpp"]["stanzas"] = {
        "buffers": "buffers-per-numa 99",
        "api-segment": "",
        "l2learn": "limit 5",
    }
    conf = stanzas(fit(plan, plan.cases[0], hosts))
    assert conf["buffers"].endswith("page-size default-hugepage buffers-per-numa 99")
    assert (conf["l2learn"], "api-segment" in conf) == ("limit 5", False)


def test_trex_gets_cores_of_its_own_beside_its_ports_and_limited_memory():
    (config,) = yaml.safe_load(fitted(hosts={"numa": 1}).trex["config"])
    assert (config["version"], config["port_limit"], config["c"], config["limit_memory"]) == (2, 2, 7, 4096)
    assert config["interfaces"] == ["0000:18:00.0", "0000:18:00.1"]
    assert config["platform"] == {
        "master_thread_id": 29,
        "latency_thread_id": 30,
        "dual_if": [{"socket": 1, "threads": list(range(31, 38))}],
    }


def test_one_machine_under_two_names_gives_no_core_twice():
    plan = plan_for("1n-skx")
    hosts = hosts_of(plan)
    hosts["1n-skx-dut1"].facts["boot_id"] = hosts["1n-skx-tg"].facts["boot_id"]
    assert fit(plan, plan.cases[0], hosts).duts["1n-skx-dut1"]["startup"]["workers"] == [10, 66]


def test_two_duts_on_one_machine_get_different_cores():
    plan = plan_for("3n-skx")
    hosts = hosts_of(plan)
    hosts["3n-skx-dut2"].facts["boot_id"] = hosts["3n-skx-dut1"].facts["boot_id"]
    assert [dut["startup"]["workers"] for dut in fit(plan, plan.cases[0], hosts).duts.values()] == [[1, 57], [2, 58]]


@pytest.mark.parametrize(
    ("nic", "frame", "mpps"),
    [("x710", 64, 29.761904), ("xxv710", 64, 37.5), ("xxv710", 1518, 3.982445), ("x710", "imix", 6.687472)],
)
def test_the_maximum_load_is_the_lower_of_the_nics_two_limits(nic, frame, mpps):
    assert fitted(nic=nic, frames=frame).arguments["max_load_pps"] == pytest.approx(mpps * 1e6, rel=1e-6)


def test_three_nodes_route_through_each_other():
    first, second = (spec["config"]["cli"] for spec in fitted("3n-skx").duts.values())
    assert "side1 198.18.1.1/24" in first
    assert "198.19.128.0/17 via 198.18.1.2 side1" in first
    assert "198.18.128.0/17 via 198.18.1.1 side0" in second


def test_too_few_cores_or_hugepages_are_named_with_both_numbers():
    with pytest.raises(BenchError, match="28 cores were asked for, and it has 27"):
        fitted(cores=28)
    with pytest.raises(BenchError, match="TRex needs 4,096 MB of hugepages on NUMA node 0, and 200 MB are free"):
        fitted(hosts={"free_pages": 100})


@pytest.mark.parametrize(
    ("nic", "message"),
    [
        ({"management": True}, "management connection"),
        ({"in_use": True}, "has an IP address"),
        ({"pcie_width": 2}, "8 GT/s on 2 lanes, and the card can do 8 GT/s on 8"),
        ({"pci": "0000:99:00.0"}, "no network port 0000:18:00.0"),
    ],
)
def test_an_unfit_port_is_refused_before_any_change(nic, message):
    plan = plan_for("2n-skx")
    with pytest.raises(BenchError, match=message):
        check_untouched(plan, plan.testbed.duts[0], skylake(plan.testbed.duts[0], **nic).facts)


@pytest.mark.parametrize(
    ("nic", "message"),
    [
        ({"link": False}, "no link; check the cable to 2n-skx-tg port x710_0"),
        ({"speed_mbps": 1000}, "1 Gbps, not 10"),
        ({"flow_control": True}, "flow control"),
        ({"mtu": 1400}, "MTU of 1400"),
    ],
)
def test_an_unfit_link_is_named(nic, message):
    plan = plan_for("2n-skx")
    good = {"interface": "eth1", "link": True, "speed_mbps": 10000, "flow_control": False, "mtu": 1500}
    with pytest.raises(BenchError, match=message):
        check_claimed(plan, plan.testbed.duts[0], skylake(plan.testbed.duts[0], **good | nic).facts, {})


def test_an_idle_worker_or_a_bypassed_dut_fails_the_proof():
    seen = {"ports": [{"tx": 50}, {"tx": 50}], "workers": [60, 40]}
    assert not unproved("dut", [], seen, 100)
    assert "worker 2 of 2 was idle" in unproved("dut", [], {**seen, "workers": [100, 0]}, 100)[0]
    assert "took another way" in unproved("dut", [], seen, 1000)[0]


def test_a_tag_that_a_pf_adds_lowers_the_maximum_load():
    inventory = shipped("2n-skx")
    inventory["2n-skx"]["hosts"]["2n-skx-tg"]["testbed_ports"]["x710_0"] |= {"vf": True, "vlan": 1100}
    result = fitted(inventory)
    assert result.arguments["max_load_pps"] == pytest.approx(2 * 10e9 / 8 / 88)
    assert "vlans" not in result.arguments["traffic"]["directions"][0]
