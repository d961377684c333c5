"""CPU and hugepage planning, on sysfs trees of real shapes."""

from pathlib import Path

import pytest
import yaml
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.host.cpu_facts import cpu_facts, numa_facts
from ansible_collections.dataplane.bench.plugins.module_utils.provision import kernel
from ansible_collections.dataplane.bench.plugins.module_utils.provision.hugepages import hosts_own_pools
from ansible_collections.dataplane.bench.plugins.module_utils.provision.restore import boot_tuning_changes
from ansible_collections.dataplane.bench.plugins.module_utils.provision.tuning_plan import plan_tuning

from tests.support.sysfs import numa_node, put, server

DEFAULTS = yaml.safe_load((Path(__file__).parents[2] / "roles/host_tuning/defaults/main.yml").read_text())


def plan(root, boot_line="", before_tuning=None, **options):
    params = {name.removeprefix("host_tuning_"): value for name, value in DEFAULTS.items()}
    numa = numa_facts(root)
    hosts_own = hosts_own_pools(numa, boot_line.split(), before_tuning or {})
    return plan_tuning({**params, **options}, cpu_facts(root), numa, hosts_own)


SHAPES = {
    "2x28 with SMT": ({"sockets": 2, "cores": 28, "threads": 2}, "1-27,29-55,57-83,85-111", "0,28,56,84"),
    "2x18 without": ({"sockets": 2, "cores": 18}, "1-17,19-35", "0,18"),
    "interleaved": ({"sockets": 2, "cores": 8, "threads": 2, "numbering": "interleaved"}, "2-15,18-31", "0-1,16-17"),
    "adjacent siblings": ({"sockets": 2, "cores": 2, "threads": 2, "numbering": "adjacent"}, "2-3,6-7", "0-1,4-5"),
    "sub-NUMA": ({"sockets": 2, "cores": 32, "threads": 2, "nodes": 2}, "1-31,33-63,65-95,97-127", "0,32,64,96"),
    "AMD": ({"sockets": 1, "cores": 64, "threads": 2, "nodes": 4, "vendor": "amd"}, "1-63,65-127", "0,64"),
    "Arm": ({"sockets": 2, "cores": 80, "vendor": "arm"}, "1-79,81-159", "0,80"),
    "offline": ({"sockets": 2, "cores": 4, "threads": 2, "offline": (4, 12, 10)}, "1-3,6-7,9,11,14-15", "0,5,8,13"),
    "two cores": ({"sockets": 1, "cores": 2}, "1", "0"),
}


@pytest.mark.parametrize(("shape", "isolated", "housekeeping"), SHAPES.values(), ids=SHAPES)
def test_all_but_the_first_core_of_each_socket_is_isolated(tmp_path, shape, isolated, housekeeping):
    assert plan(server(tmp_path, **shape))["arguments"][:4] == [
        f"isolcpus={isolated}",
        f"nohz_full={isolated}",
        f"rcu_nocbs={isolated}",
        f"irqaffinity={housekeeping}",
    ]


def test_one_core_isolates_nothing(tmp_path):
    assert not [a for a in plan(server(tmp_path, 1, 1, 2))["arguments"] if a.startswith(("isol", "irq", "nohz"))]


@pytest.mark.parametrize(
    ("vendor", "has", "lacks"),
    [
        ("intel", {"intel_iommu=on", "iommu=pt", "intel_pstate=disable"}, ("cpuidle", "iommu.")),
        ("amd", {"iommu=pt", "processor.max_cstate=1"}, ("intel",)),
        ("arm", {"iommu.passthrough=1"}, ("intel", "tsc", "hpet", "processor")),
    ],
)
def test_arguments_suit_the_vendor_and_weaken_no_defence(tmp_path, vendor, has, lacks):
    arguments = plan(server(tmp_path, 1, 4, vendor=vendor))["arguments"]
    assert has <= set(arguments)
    assert not [a for a in arguments if a.startswith((*lacks, "mitigations", "audit", "mce", "vfio"))]


def test_arguments_can_be_added_replaced_and_left_out(tmp_path):
    given = {"mce": "off", "idle": "poll", "nosmt": True, "tsc": "nowatchdog", "hpet": False}
    arguments = plan(server(tmp_path, 1, 4), arguments=given)["arguments"]
    assert {"mce=off", "idle=poll", "nosmt", "tsc=nowatchdog"} <= set(arguments)
    assert not {"tsc=reliable", "hpet=disable"} & set(arguments)


@pytest.mark.parametrize(
    ("memory_mb", "pages"), [(96_000, 8192), (31_700, 6144), (15_700, 4096), (7_700, 2304), (1_900, 512), (700, 0)]
)
def test_default_hugepages_hold_trex_and_vpp_where_memory_allows(tmp_path, memory_mb, pages):
    assert plan(server(tmp_path, 2, 4, memory_mb=memory_mb))["hugepages"] == {"2M": {"0": pages, "1": pages}}


def test_a_count_follows_its_size_and_auto_takes_the_rest(tmp_path):
    wanted = plan(server(tmp_path, 2, 4), hugepages={"2M": "auto", "1G": {"1": 6}})
    assert wanted["arguments"][-3:] == ["default_hugepagesz=2M", "hugepagesz=1G", "hugepages=6"]
    assert wanted["hugepages"] == {"1G": {"0": 0, "1": 6}, "2M": {"0": 8192, "1": 5120}}


def pool(root, size_kb, count):
    return put(root, f"sys/devices/system/node/node0/hugepages/hugepages-{size_kb}kB/nr_hugepages", count)


@pytest.mark.parametrize(
    ("running", "boot_line"),
    [
        ({1048576: 24}, ""),
        ({32768: 768}, ""),  # Arm has more sizes.
        ({}, "hugepagesz=1G hugepages=24"),
        ({}, "hugepages=24 default_hugepagesz=1024M"),
        ({1048576: 2}, "hugepagesz=1g hugepages=0:24"),
    ],
)
def test_the_hosts_own_pools_count_whether_it_has_them_or_will_boot_with_them(tmp_path, running, boot_line):
    server(tmp_path, 1, 4, memory_mb=32_000)
    for size_kb, count in running.items():
        pool(tmp_path, size_kb, count)
    assert plan(tmp_path, boot_line)["hugepages"] == {"2M": {"0": 0}}
    assert plan(tmp_path, boot_line, hugepages={"2M": 1024})["hugepages"] == {"2M": {"0": 1024}}
    with pytest.raises(BenchError, match=r"8,192 MB of hugepages .* the host's own hugepages take 24,576 MB"):
        plan(tmp_path, boot_line, hugepages={"2M": 4096})


def test_a_large_host_gets_its_pages_beside_others_and_pages_given_up_do_not_count(tmp_path):
    pool(server(tmp_path / "large", 1, 4), 1048576, 24)
    pool(server(tmp_path / "small", 1, 4, memory_mb=32_000), 1048576, 24)
    assert plan(tmp_path / "large")["hugepages"] == {"2M": {"0": 8192}}
    assert plan(tmp_path / "small", before_tuning={"1G": {"0": 0}})["hugepages"] == {"2M": {"0": 6400}}


def test_auto_keeps_the_larger_pool_that_a_host_has_for_its_guests(tmp_path):
    pool(server(tmp_path, 1, 4), 2048, 30_000)
    assert plan(tmp_path)["hugepages"] == {"2M": {"0": 30_000}}
    assert plan(tmp_path, before_tuning={"2M": {"0": 0}})["hugepages"] == {"2M": {"0": 8192}}
    assert plan(tmp_path, hugepages={"2M": 100})["hugepages"] == {"2M": {"0": 100}}


def test_a_boot_reserves_only_what_still_fits(tmp_path):
    wanted = plan(server(tmp_path, 1, 4, memory_mb=32_000), sysctls={})
    put(tmp_path, "proc/meminfo", "Hugepagesize:       2048 kB")
    ours, _ = pool(tmp_path, 2048, 0), pool(tmp_path, 1048576, 26)
    for change in boot_tuning_changes(tmp_path, wanted):
        change.make()
    assert ours.read_text() == "1088"
    (keeper,) = tmp_path.glob("*/sysctl.d/*")
    assert keeper.is_relative_to(tmp_path / "run")
    assert "vm.nr_hugepages = 1088" in keeper.read_text()
    assert "granted 1088 of the 6400" in kernel.hugepage_shortfalls(tmp_path, wanted)[0]


def test_nodes_without_memory_or_without_cpus_get_no_hugepages(tmp_path):
    server(tmp_path, 1, 8, nodes=2, vendor="amd")
    numa_node(tmp_path, 1, "4-7", 0)
    numa_node(tmp_path, 2, "", 64_000)
    assert plan(tmp_path, hugepages={"2M": 100})["hugepages"] == {"2M": {"0": 100, "2": 0}}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"isolated_cpus": "0-15"}, r"isolating every CPU \(0-15\)"),
        ({"isolated_cpus": "1-3,9-10"}, "CPU 3 would be isolated without its SMT sibling 11"),
        ({"isolated_cpus": "1,9,16"}, "cannot isolate CPU 16: the online CPUs are 0-15"),
        ({"isolated_cpus": "0,8"}, "CPU 0 boots the host"),
        ({"isolated_cpus": "all"}, "isolated CPUs must be a finite number"),
        ({"hugepages": {"2M": 8000}}, "16,000 MB of hugepages .* node 0, which has 16,000 MB"),
        ({"hugepages": {"2M": 4096, "1G": {"1": 8}}}, "16,384 MB of hugepages .* node 1"),
        ({"hugepages": {"1G": {"2": 1}}}, "unknown NUMA node with memory '2'"),
        ({"hugepages": {"4M": 1}}, "unknown hugepage size"),
        ({"hugepages": {"2M": -1}}, "at least 0"),
        ({"arguments": {"isolcpus": "0-15"}}, "isolcpus is computed"),
        ({"arguments": {"root": "/dev/sdb"}}, "decides how the host starts"),
        ({"arguments": {"mce": False}}, 'write "off" in quotes'),
        ({"arguments": {"idle": 'poll" $(x)'}}, "can be written safely"),
        ({"sysctls": {"vm.nr_hugepages": 5}}, "set the hugepages instead"),
        ({"sysctls": {"../x": 1}}, "not the name of a sysctl"),
    ],
)
def test_a_plan_that_would_harm_the_host_is_refused(tmp_path, options, cause):
    with pytest.raises(BenchError, match=cause):
        plan(server(tmp_path, 2, 4, 2, memory_mb=16_000), **options)


def test_unknown_sysctls_and_governors_are_refused(tmp_path):
    server(tmp_path, 1, 2)
    with pytest.raises(BenchError, match="has no /proc/sys/vm/swapiness"):
        kernel.check_settings(tmp_path, plan(tmp_path, sysctls={"vm.swapiness": 0}))
    put(tmp_path, "sys/devices/system/cpu/cpufreq/policy0/scaling_governor", "powersave")
    put(tmp_path, "sys/devices/system/cpu/cpufreq/policy0/scaling_available_governors", "performance powersave")
    with pytest.raises(BenchError, match="no governor 'fast'"):
        kernel.check_settings(tmp_path, plan(tmp_path, sysctls={}, governor="fast"))


def test_one_cpu_list_drives_every_mask_and_a_second_look_finds_nothing(tmp_path):
    server(tmp_path, 2, 28, 2)
    masks = ["proc/irq/default_smp_affinity", "sys/bus/workqueue/devices/writeback/cpumask"]
    files = [put(tmp_path, path, "ffff,ffffffff,ffffffff,ffffffff") for path in masks]
    governor = put(tmp_path, "sys/devices/system/cpu/cpufreq/policy5/scaling_governor", "powersave")
    wanted = plan(tmp_path, sysctls={})
    for change in kernel.kernel_changes(tmp_path, wanted):
        change.make()
    assert {file.read_text() for file in files} == {"100000,01000000,10000001"}
    assert governor.read_text() == "performance"
    files[0].write_text("0000,00100000,01000000,10000001\n")  # As the kernel pads it.
    assert kernel.kernel_changes(tmp_path, wanted) == []


def test_a_shortfall_of_hugepages_gives_both_numbers(tmp_path):
    server(tmp_path, 1, 2)
    put(tmp_path, "sys/devices/system/node/node0/hugepages/hugepages-2048kB/nr_hugepages", 1024)
    (fault,) = kernel.hugepage_shortfalls(tmp_path, plan(tmp_path))
    assert "granted 1024 of the 8192" in fault


def test_the_running_kernel_is_judged_by_values_and_by_what_it_did(tmp_path):
    wanted = plan(server(tmp_path, 1, 4))
    put(tmp_path, "proc/cmdline", " ".join([*wanted["arguments"], "intel_iommu=off"]))
    assert kernel.boot_faults(tmp_path, wanted) == [
        "the running kernel lacks intel_iommu=on",
        "the isolated CPUs are none, not 1-3",
    ]
