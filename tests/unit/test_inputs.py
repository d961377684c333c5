"""Variables and files as people write them."""

import re

import pytest
import yaml
from ansible_collections.dataplane.bench.plugins.module_utils import values
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.search.goal import parse_goals
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.spelling import check_spelling
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.own_tables import parse_tables

from tests.support.labs import plan_for, shipped
from tests.support.playbooks import ROOT, benchmark, play


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("vpp_relase", "vpp_release"),
        ("report_histroy", "report_history"),
        ("benchmarks_tests", "benchmark_tests"),
        ("BENCHMARK_JOB", "benchmark_job"),
        ("host_tuning_isolated_cpu", "host_tuning_isolated_cpus"),
    ],
)
def test_a_near_miss_is_refused_unless_the_right_name_is_set_too(typed, meant):
    with pytest.raises(BenchError, match=f"'{typed}'; did you mean '{meant}'"):
        check_spelling({typed: 1, "vpp_version": 1, "report_owner": 1})
    check_spelling({typed: 1, meant: 1, "vpp_version": 1, "report_owner": 1})


def test_nothing_that_a_run_leaves_behind_is_taken_for_a_slip():
    tasks = "".join(path.read_text() for path in ROOT.glob("roles/*/tasks/*.yml"))
    left = re.findall(r"register: (\w+)", tasks)
    for indent, facts in re.findall(r"( +)ansible.builtin.set_fact:\n((?:\1 .*\n)+)", tasks):
        left += re.findall(rf"^{indent}  (\w+):", facts, re.M)
    assert {"report_result", "vpp_setup"} <= set(left)
    for name in (*left, "host_tuning_reboot_due"):
        check_spelling({name: 1})


def test_words_that_ansible_would_drop_from_a_value_stop_the_run(tmp_path):
    outcome = benchmark(tmp_path, "2n-skx", "--check", "-e", "benchmark_select=ip4 and not scale")
    assert outcome.code
    assert "-e ends a value at a space" in outcome.output


def test_an_inventory_with_no_host_is_not_replaced_by_the_embedded_lab(tmp_path):
    (tmp_path / "lab.yml").touch()
    outcome = play("benchmark.yml", tmp_path, "-i", tmp_path / "lab.yml", "--check")
    assert outcome.code
    assert f"there is no host in the inventory {tmp_path}/lab.yml" in outcome.output


def test_a_setting_on_the_dut_counts(tmp_path):
    inventory = shipped("2n-skx")
    inventory["2n-skx"]["hosts"]["2n-skx-dut1"]["benchmark_cores"] = 4
    (tmp_path / "lab.yml").write_text(yaml.safe_dump(inventory))
    assert "64B-4c-ethip4-ip4base-mrr" in play("benchmark.yml", tmp_path, "-i", tmp_path / "lab.yml", "--check").output


def test_a_ports_figures_may_carry_their_units():
    inventory = shipped("2n-skx")
    typed = {"pci": "18:00.0", "nic": "Intel X710", "gbps": "10GbE", "mpps": "7.5 Mpps", "mac": "02-AB-00-00-00-01"}
    inventory["2n-skx"]["hosts"]["2n-skx-dut1"]["testbed_ports"]["x710_0"] |= typed
    port = plan_for(inventory).cases[0].path.dut_ports[0]
    assert (port.pci, port.nic, port.mac) == ("0000:18:00.0", "x710", "02:ab:00:00:00:01")
    assert (port.limits.gbps, port.limits.mpps) == (10, 7.5)


def test_a_goal_and_a_count_may_carry_their_units():
    (goal,) = parse_goals({"name": "a", "loss_ratio": "0.5%", "latency_limit_us": "0.1ms", "latency_percentile": "99%"})
    assert (goal.loss_ratio, goal.latency_limit_us, goal.latency_percentile) == (0.005, 100, 99)
    assert values.integer("16.1k", "sources", "count") == 16100


def test_a_wrong_unit_is_answered_with_the_right_ones():
    with pytest.raises(BenchError, match=r"not '30m' \(units: us, ms, s, min, h, d\)"):
        values.number("30m", "duration", "s")


def test_a_column_that_stands_twice_is_not_dropped(tmp_path):
    (tmp_path / "tables.yml").write_text("name: a\ncolumns:\n  Mpps: metrics.ndr.mean\n  Mpps: metrics.pdr.mean\n")
    with pytest.raises(BenchError, match=r"tables.yml is not valid YAML: the key 'Mpps' stands twice at line 4"):
        parse_tables(str(tmp_path / "tables.yml"))


def test_a_check_with_diff_shows_the_traffic_and_the_commands(tmp_path):
    output = benchmark(tmp_path, "2n-skx", "--check", "--diff", benchmark_tests="ethip4-ip4base").output
    assert output.count("ip route add 198.19.128.0/17 via 198.18.1.2 side1") == 1
    assert re.search(r"2n-skx-tg port x710_0 sends .* dst_ip 198.19.128.2", output)


def own_catalogue(folder, files):
    for name, text in {"tests/mine.yml": "{name: mine, blocks: mine}", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return plan_for("2n-skx", catalogue=str(folder), tests="mine")


def test_a_blocks_parameters_keep_their_type_and_case_however_they_are_given(tmp_path):
    files = {
        "blocks/mine/block.yml": "parameters: {bits: [128, 256], cipher: [AES, GCM], log: [off, on], share: 0.5}",
        "blocks/mine/vpp.j2": "cli: x",
        "tests/mine.yml": "{name: mine, blocks: {mine: {bits: '256', cipher: gcm, log: on, share: '0.25'}}}",
    }
    found = own_catalogue(tmp_path, files).cases[0].test.blocks[0].values
    assert [found[key] for key in ("bits", "cipher", "log", "share")] == [256, "GCM", True, 0.25]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"blocks/route/vpp.j2": "cli: x"}, "blocks/route needs a block.yml"),
        ({"blocks/mine/block.yml": "", "blocks/mine/vpp.j2": "set int state side0 up\n"}, "such as 'cli: "),
    ],
)
def test_a_first_block_is_told_what_it_lacks(tmp_path, files, message):
    with pytest.raises(BenchError, match=message):
        own_catalogue(tmp_path, files)
