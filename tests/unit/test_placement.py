"""Where VPP and TRex run, and in which memory, on servers that are not a plain Skylake."""

import re

import pytest
import yaml
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.host.cpu_facts import cpu_threads
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.fit import fit
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.placement import DoesNotFitError

from tests.support import sysfs
from tests.support.labs import plan_for
from tests.support.platforms import hosts_on, inventory, provisioned


class Lab:
    """One test on a TG and a DUT, whose facts can be changed before it is fitted."""

    def __init__(self, server="skylake", card="x710", numa=None, **settings):
        self.plan = plan_for(inventory(card), **{"tests": "ethip4-ip4base", "methods": "mrr", **settings})
        self.hosts = hosts_on(self.plan, server, card, **({} if numa is None else {"numa": numa}))
        self.tg, self.dut = self.hosts["tg"], self.hosts["dut1"]

    def fitted(self):
        return fit(self.plan, self.plan.cases[0], self.hosts)

    def startup(self):
        return self.fitted().duts["dut1"]["startup"]

    def stanza(self, name):
        found = re.search(rf"^{name} \{{\n(.*?)^\}}", self.startup()["file"], re.M | re.S)
        return found and " ".join(found[1].split())

    def trex(self):
        return yaml.safe_load(self.fitted().trex["config"])[0]


def set_pages(host, node, **pools):
    host.facts["numa"][node]["hugepages"] = {size: {"total": count, "free": count} for size, count in pools.items()}


def test_the_main_thread_takes_a_spare_core_on_a_node_that_has_no_housekeeping_one():
    startup = Lab("snc", numa=1).startup()
    assert (startup["workers"], startup["main_cpu"]) == ([16, 80], 31)


def test_workers_that_would_push_the_main_thread_off_their_node_are_left_out():
    assert Lab("nps4", cores=7).startup()["main_cpu"] == 23
    with pytest.raises(DoesNotFitError, match="leave none on NUMA node 2 for the main thread"):
        Lab("nps4", cores=8).fitted()


def test_a_hybrid_cpu_gives_big_cores_unless_only_little_ones_are_named():
    lab = Lab("hybrid", cores=4)
    assert (lab.startup()["workers"], lab.fitted().core_kind) == (list(range(2, 10)), "big")
    lab.dut.cpus = list(range(16, 24))
    assert (lab.fitted().cores, lab.fitted().core_kind) == ("4t4c", "little")
    lab.dut.cpus = list(range(12, 24))
    with pytest.raises(DoesNotFitError, match="4 cores were asked for, and it has 2"):
        lab.fitted()
    assert Lab().fitted().core_kind is None


def test_arms_little_cores_are_known_by_their_capacity(tmp_path):
    sysfs.server(tmp_path, 1, 4, vendor="arm")
    for cpu, capacity in enumerate([414, 414, 1004, 1024]):
        sysfs.put(tmp_path, f"sys/devices/system/cpu/cpu{cpu}/cpu_capacity", capacity)
    assert [thread["kind"] for thread in cpu_threads(tmp_path)] == ["little", "little", "big", "big"]


def test_a_nic_on_a_node_without_memory_is_served_from_its_socket(tmp_path):
    sysfs.server(tmp_path, 2, 16, nodes=2, vendor="amd")
    sysfs.numa_node(tmp_path, 3, "24-31", memory_mb=0)
    lab = Lab(numa=3)
    for host in (lab.tg, lab.dut):
        host.facts |= provisioned(tmp_path)
    assert (lab.startup()["workers"], lab.trex()["platform"]["dual_if"][0]["socket"]) == ([17], 2)


def test_vpp_uses_pages_of_a_gigabyte_where_there_are_no_others_and_counts_them_whole():
    lab = Lab(numa=0)
    assert "default-hugepage-size 2M" in lab.stanza("memory")
    set_pages(lab.dut, 0, **{"2M": 0, "1G": 3})
    assert "default-hugepage-size 1G" in lab.stanza("memory")
    set_pages(lab.dut, 0, **{"2M": 0, "1G": 2})
    with pytest.raises(DoesNotFitError, match="vpp needs 3,072 MB of hugepages"):
        lab.fitted()
    set_pages(lab.dut, 0, **{"2M": 0, "1G": 0})
    with pytest.raises(BenchError, match=r"0 MB are free; run provision\.yml"):
        lab.fitted()


def test_vpp_makes_no_buffers_on_a_node_whose_pool_it_would_have_to_grow():
    lab = Lab("snc")
    set_pages(lab.dut, 1, **{"2M": 16})
    assert re.findall(r"numa (\d) \{ buffers 0 \}", lab.stanza("buffers")) == ["1"]


def test_af_xdp_gets_other_cores_for_its_interrupts():
    startup = Lab(driver="af_xdp", cores=2).startup()
    assert (startup["workers"], startup["irq_cpus"]) == ([29, 85, 30, 86], [31, 32, 33, 34])


def test_vpp_on_mlx5_uses_dpdk_and_binds_nothing():
    lab = Lab(card="cx6", driver="mlx5")
    assert "dev 0000:18:00.1 { name side1 }" in lab.stanza("dpdk")
    assert "uio-driver" not in lab.stanza("dpdk")
    assert re.findall(r"(\w+)_plugin", lab.stanza("plugins")) == ["dpdk"]


@pytest.mark.parametrize(
    ("card", "cores", "memory_mb"), [("x710", 8, 4096), ("cx6", 16, 8192), ("ena", 6, 4096), ("igb", 2, 4096)]
)
def test_trex_is_sized_for_its_card(card, cores, memory_mb):
    lab = Lab(card=card)
    assert (lab.trex()["c"], lab.fitted().trex_cores, lab.trex()["limit_memory"]) == (cores, cores, memory_mb)


def test_trex_gets_what_each_card_needs():
    assert Lab().trex()["ext_dpdk_opt"] == ["--huge-unlink"]
    assert Lab(card="e810cq").trex()["ext_dpdk_opt"] == ["--huge-unlink", "--force-max-simd-bitwidth=128"]
    assert Lab(card="cx6", frames=9000).trex()["port_mtu"] == 8982


def test_trex_beyond_node_3_is_left_out_until_the_cpus_that_the_message_names_are_set():
    lab = Lab("nps4", numa=5)
    with pytest.raises(DoesNotFitError, match=r"nodes up to 3.*testbed_cpus.*such as 8-15,72-79$"):
        lab.fitted()
    lab.tg.cpus = [*range(8, 16), *range(72, 80)]
    assert lab.trex()["platform"]["dual_if"] == [{"socket": 1, "threads": list(range(10, 16))}]


def test_trex_keeps_to_the_cpus_that_it_can_number():
    lab = Lab("arm")
    lab.tg.cpus = list(range(115, 130))
    assert lab.trex()["platform"]["dual_if"][0]["threads"] == [117, 118, 119]
    lab.tg.cpus = list(range(120, 130))
    with pytest.raises(DoesNotFitError, match="CPUs up to 119"):
        lab.fitted()


@pytest.mark.parametrize(("cpus", "threads"), [([29, 30], (0, 29, 30)), ([29, 85], (0, 85, 29))])
def test_trex_on_under_three_cores_keeps_its_memory_limited_and_beside_its_nic(cpus, threads):
    lab = Lab()
    lab.tg.cpus = cpus
    config = lab.trex()
    assert ("low_end" in config, config["limit_memory"]) == (False, 1024)
    assert config["platform"] == {
        "master_thread_id": threads[0],
        "latency_thread_id": threads[1],
        "dual_if": [{"socket": 1, "threads": [threads[2]]}],
    }


def test_trex_on_one_cpu_is_told_its_memory_through_dpdk_and_needs_it_on_node_0():
    lab = Lab()
    lab.tg.cpus = [29]
    assert (lab.trex()["low_end_core"], lab.trex()["ext_dpdk_opt"][1]) == (29, "--socket-mem=512,128")
    set_pages(lab.tg, 0, **{"2M": 0})
    with pytest.raises(BenchError, match="TRex needs 512 MB of hugepages on NUMA node 0"):
        lab.fitted()


def test_trex_cfg_adds_keys_and_keeps_the_generated_ones():
    lab = Lab(card="cx6")
    usual = lab.trex()
    more = {"rx_desc": 1024, "port_mtu": 2000, "memory": {"mbuf_64": 99}}
    lab.tg.setup["trex"]["cfg"] = {**more, "ext_dpdk_opt": ["--iova-mode=va"], "port_info": [{"vlan": 5}, {}]}
    usual["port_info"][0]["vlan"] = 5
    assert lab.trex() == {**usual, **more, "ext_dpdk_opt": ["--huge-unlink", "--iova-mode=va"]}
    lab.tg.setup["trex"]["cfg"] = {"c": 3}
    with pytest.raises(BenchError, match=r"trex_cfg cannot set 'c'.*trex_cores"):
        lab.fitted()


def test_vpp_stanzas_are_merged_into_those_that_the_run_depends_on():
    lab = Lab()
    usual = {name: lab.stanza(name) for name in ("unix", "plugins")}
    lab.dut.setup["vpp"]["stanzas"] = {
        "unix": "poll-sleep-usec 10  # not cli-listen here",
        "plugins": ["plugin dpdk_plugin.so {enable}", "plugin ping_plugin.so {enable}"],
        "dpdk": "dev 0000:18:00.1 { name side1 devargs a=1 } dev default { num-rx-desc 512 }",
        "memory": "main-heap-size 2G",
    }
    assert lab.stanza("unix") == f"{usual['unix']} poll-sleep-usec 10"
    assert re.findall(r"plugin (\S+)", lab.stanza("plugins")) == ["default", "dpdk_plugin.so", "ping_plugin.so"]
    assert "num-tx-desc 1024 num-rx-desc 512 }" in lab.stanza("dpdk")
    assert re.findall(r"dev 0000:18:00.1 \{(.*?)\}", lab.stanza("dpdk")) == [" name side1 name side1 devargs a=1 "]
    assert lab.startup()["heap_mb"] == 2048


@pytest.mark.parametrize(
    ("stanzas", "message"),
    [
        ({"cpu": "main-core 1"}, "cannot set 'main-core 1'.*benchmark_cores"),
        ({"cpu": "corelist-workers 29"}, "cannot set 'corelist-workers 29'"),
        ({"unix": "cli-listen /tmp/cli"}, "cannot set 'cli-listen"),
        ({"unix": None}, "cannot remove the stanza 'unix'"),
        ({"plugins": "plugin default {enable}"}, "vpp_plugins"),
        ({"plugins": "plugin dpdk_plugin.so { disable }"}, "cannot disable the plugin dpdk_plugin.so"),
        ({"dpdk": "dev default { num-rx-queues 4 }"}, "cannot set 'num-rx-queues 4'"),
        ({"ip": "} cpu { main-core 1"}, "braces in ip do not match"),
        ({"buffers": {"buffers-per-numa": 9}}, "must be text"),
    ],
)
def test_vpp_stanzas_that_would_break_or_mislabel_a_test_are_refused(stanzas, message):
    lab = Lab()
    lab.dut.setup["vpp"]["stanzas"] = stanzas
    with pytest.raises(BenchError, match=message):
        lab.fitted()


def test_a_dpdk_stanza_is_kept_from_a_vpp_that_has_no_dpdk():
    lab = Lab(card="cx6", driver="rdma")
    lab.dut.setup["vpp"]["stanzas"] = {"dpdk": "telemetry"}
    assert lab.stanza("dpdk") is None


@pytest.mark.parametrize("pools", [{"2M": 2200}, {"2M": 2048}, {"2M": 100, "1G": 4}])
def test_a_dut_that_shares_its_machine_has_only_the_hugepages_that_trex_leaves(pools):
    lab = Lab()
    for host in (lab.tg, lab.dut):
        set_pages(host, 1, **pools)
    assert lab.startup()
    lab.dut.facts["boot_id"] = lab.tg.facts["boot_id"]
    with pytest.raises(DoesNotFitError, match="beside the generator's 4,096 MB; raise host_tuning_hugepages"):
        lab.fitted()


@pytest.mark.parametrize("server", ["skylake", "nps4"])
def test_the_usual_hugepages_hold_the_largest_nat_test_and_trex_at_100_gbps(server):
    lab = Lab(server, "cx6", tests="ethip4udp-nat44det-h262144-p63-s16515072", cores=4)
    assert lab.startup()["hugepages_mb"] > 8192
    lab = Lab(server, "cx6")
    assert lab.trex()["limit_memory"] < 2 * lab.tg.facts["numa"][0]["hugepages"]["2M"]["total"]
