"""Shipped blocks in a test of the user's own either work together, or are refused in the plan."""

import itertools
import re

import pytest
import yaml
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.catalogue import load_catalogue
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.obstacles import ANY_HOST
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.templates import render_blocks

from tests.support.labs import plan_for

REFUSED = {
    "route vlan": "the block 'vlan' must come before 'route'",
    "urpf vlan route": "the block 'vlan' must come before 'urpf'",
    "vlan bond route": "the block 'bond' must come before 'vlan'",
    "route gre": "the block 'gre' must come before 'route'",
    "gre wireguard route": "the blocks 'gre' and 'wireguard' cannot be in one test",
    "route bridge": "the blocks 'route' and 'bridge' cannot be in one test",
    "vrf gre route": "the blocks 'vrf' and 'gre' cannot be in one test",
    "ipsec route acl": "the blocks 'acl' and 'ipsec' cannot be in one test",
    "vlan patch": "the blocks 'patch' and 'vlan' cannot be in one test",
    "bridge urpf": "the block 'urpf' needs a block that routes, such as 'route'",
    "vxlan route": "the block 'vxlan' needs frames that are switched, not routed",
    "srv6 route": "the block 'srv6' needs IPv6 traffic",
    "scheduler route": "the block 'scheduler' needs the block 'ipsec'",
    "vlan acl": "none of its blocks forwards frames; add one such as 'route', 'bridge' or 'xconnect'",
    "route classifier policer": "it would share the classifier's table",
    "bridge acl conntrack": "its rules would take the place of the ACL's",
}


def write_tests(folder, combinations, **keys):
    tests = [{"name": "my-" + "-".join(blocks), "blocks": list(blocks), **keys} for blocks in combinations]
    (folder / "tests").mkdir()
    (folder / "tests/mine.yml").write_text(yaml.safe_dump(tests))
    return str(folder)


@pytest.fixture(scope="module")
def shipped():
    return load_catalogue()


def test_no_shipped_test_is_refused(shipped):
    assert {use.conflict for test in shipped.tests.values() for use in test.blocks} == {None}


def test_blocks_that_do_not_go_together_are_left_out_with_the_reason(tmp_path):
    catalogue = write_tests(tmp_path, map(str.split, REFUSED))
    plan = plan_for("3n-skx", catalogue=catalogue, tests="my-*,ethip4-ip4base", methods="mrr")
    assert {case.test.name for case in plan.cases} == {"ethip4-ip4base"}
    found = {name: reason for reason, names in plan.left_out.items() for name in names}
    assert found == {"my-" + blocks.replace(" ", "-"): reason for blocks, reason in REFUSED.items()}


@pytest.mark.parametrize(("testbed", "dut"), [("2n-skx", "vpp"), ("3n-skx", "vpp"), ("3n-skx", "linux")])
def test_every_block_that_is_planned_after_a_vlan_leaves_the_parent_port_alone(tmp_path, shipped, testbed, dut):
    others = sorted(shipped.blocks.keys() - {"vlan", "route", "bridge"})
    combinations = [("vlan", *pair) for pair in itertools.product(others, ("route", "bridge"))]
    catalogue = write_tests(tmp_path, combinations, traffic={"source_macs": 2, "protocol": "udp"})
    plan = plan_for(testbed, catalogue=catalogue, tests="my-*", methods="mrr", frames="1518", cores=1, dut=dut)
    assert "my-vlan-urpf-route" in {case.test.name for case in plan.cases}
    assert testbed == "2n-skx" or "my-vlan-ipsec-route" in {case.test.name for case in plan.cases}
    for case in plan.cases:
        macs = dict.fromkeys(case.path.ports, "02:00:00:00:00:00")
        config = render_blocks(case.test, dut, case.path, 0, macs, ANY_HOST)["config"]
        on_the_parent = [
            line for text in config.values() for line in text.splitlines() if re.search(r"side1\b(?!\.)", line)
        ]
        strays = [line for line in on_the_parent if not re.search("sub-interfaces|type vlan|promiscuous", line)]
        assert not strays, case.test.name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stage: tunel", "stage 'tunel'; did you mean 'tunnel'"),
        ("needs: [ruting]", "needs: unknown block 'ruting'; did you mean 'routing'"),
        ("not_with: ipsek", "not_with: unknown block 'ipsek'; did you mean 'ipsec'"),
    ],
)
def test_a_slip_in_a_blocks_rules_is_named(tmp_path, text, message):
    write_tests(tmp_path, [("own", "route")])
    (tmp_path / "blocks/own").mkdir(parents=True)
    (tmp_path / "blocks/own/block.yml").write_text(text)
    with pytest.raises(BenchError, match=message):
        load_catalogue([tmp_path])
