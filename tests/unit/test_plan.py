import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.describe import describe

from tests.support.labs import plan_for, shipped
from tests.support.playbooks import ROOT


def names(plan):
    return [case.name for case in plan.cases]


@pytest.mark.parametrize("testbed", [path.stem for path in ROOT.glob("inventories/*/*.yml")])
def test_every_shipped_testbed_plans_the_smoke_job(testbed):
    plan = plan_for(testbed)
    assert "64B-1c-ethip4-ip4base-mrr" in names(plan)
    assert not plan.left_out
    assert [hop.node for hop in plan.cases[0].path.hops] == list(plan.testbed.duts)


def test_lists_may_be_typed_as_a_survey_gives_them():
    clean = plan_for(
        "2n-skx", tests=["ethip4-ip4base"], frames=[64, "imix"], cores=[1, 2], methods=["mrr"], nic=["xxv710"]
    )
    typed = plan_for(
        "2n-skx", tests=" ETHIP4-ip4base, ", frames="64B, IMIX", cores="1c;2", methods="MRR", nic="Intel-XXV710", job=""
    )
    assert names(typed) == names(clean)
    assert len(clean.cases) == 4
    assert typed.cases[0].path.nic == "xxv710"


def test_a_tag_expression_selects_tests():
    plan = plan_for("2n-skx", select="IP4 and (20k or 60k) and not (rnd or 60k)", methods="mrr")
    assert names(plan) == ["64B-1c-ethip4-ip4scale20k-mrr"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tests": "ethip4-ip4bse"}, "unknown test 'ethip4-ip4bse'; did you mean 'ethip4-ip4base'"),
        ({"methods": "ndrpd"}, "did you mean 'ndrpdr'"),
        ({"preset": "rfc2455"}, "did you mean 'rfc2544'"),
        ({"dut": "linx"}, "did you mean 'linux'"),
        ({"job": "smok"}, "did you mean 'smoke'"),
        ({"frames": "imx"}, "did you mean 'imix'"),
        ({"frame": "64"}, "did you mean 'benchmark_frames'"),
        ({"nic": "x711"}, "did you mean 'x710'"),
        ({"select": "ip4 and scal"}, "did you mean 'scale'"),
        ({"select": "ip4 and"}, "cannot read the tag expression"),
        ({"select": "ip4 and ip6"}, "no test matches"),
        ({"cores": "0"}, "benchmark_cores must be from 1"),
        ({"options": {"mrr": {"trial_count": "nan"}}}, "finite number"),
        ({"options": {"ndrpdr": {"min_load_pps": 10, "max_load_pps": 5}}}, "is over max_load_pps"),
        ({"options": {"ndrpdr": {"goals": [{"name": "a", "loss_ratio": -1}]}}}, "loss_ratio must be from 0"),
        ({"options": {"ndrpdr": {"goals": [{"name": "a"}, {"name": "a"}]}}}, "two goals are named"),
        ({"options": {"ndrpdr": {"timeout": 2}}}, "too short"),
        ({"tests": "ethip6-ip6base", "frames": 64}, "cannot hold"),
        ({"driver": "iavf"}, "can run none"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(settings, message):
    with pytest.raises(BenchError, match=message):
        plan_for("2n-skx", **settings)


@pytest.mark.parametrize(
    ("port", "message"),
    [
        (
            {"link": "x710-wset"},
            "link 'x710-west' has only one end, at 2n-skx-tg port x710_0; did you mean 'x710-wset'",
        ),
        ({"link": "x710-east"}, "x710-(west|east)"),
        ({"pci": 1080.0}, "put it in quotes"),
        ({"pci": "18:00.1"}, "two ports are both 0000:18:00.1"),
        ({"nic": "x7100"}, "did you mean 'x710'"),
        ({"speed": 10}, "unknown key"),
    ],
)
def test_a_bad_port_is_refused_with_its_cause(port, message):
    inventory = shipped("2n-skx")
    inventory["2n-skx"]["hosts"]["2n-skx-dut1"]["testbed_ports"]["x710_0"] |= port
    with pytest.raises(BenchError, match=message):
        plan_for(inventory)


def test_a_build_that_yaml_has_rounded_is_refused():
    inventory = shipped("2n-skx")
    inventory["2n-skx"]["hosts"]["2n-skx-dut1"]["testbed_build"] = 24.10
    with pytest.raises(BenchError, match="put testbed_build in quotes"):
        plan_for(inventory)


def test_what_is_left_out_has_a_reason():
    plan = plan_for("2n-veth", tests="eth-l2patch,ethip4-ip4base")
    assert "left out, as the DUT linux lacks the block 'patch': eth-l2patch" in describe(plan, True)


def test_a_rehearsal_cannot_pass_for_the_testbed():
    plan = plan_for("2n-skx", rehearse="yes")
    assert (plan.testbed.name, plan.generator, plan.cases[0].dut) == ("2n-skx-rehearsal", "builtin", "linux")
    assert not any(port.pci for port in plan.used_ports())


def test_a_connectx_is_driven_through_rdma():
    assert plan_for("2n-skx", nic="cx556a").cases[0].driver == "rdma"


def test_the_plan_says_what_an_external_box_needs():
    inventory = shipped("2n-veth")
    own = {"address": "198.18.9.2/30", "gateway": "198.18.9.1", "vlan": 7, "prefixes": "198.18.16.0/20"}
    inventory["2n-veth"]["hosts"]["2n-veth-tg"]["testbed_ports"]["p0"] |= own
    text = describe(plan_for(inventory, dut="external", tests="ethip4-ip4base"), False)
    assert "2n-veth-dut1 port p0 in VLAN 7: address 198.18.9.1/30, route 198.18.16.0/20 via 198.18.9.2" in text


def test_a_users_catalogue_adds_tests_and_its_mistakes_are_named(tmp_path):
    (tmp_path / "tests").mkdir()
    family = tmp_path / "tests/mine.yml"
    family.write_bytes(
        b"\xef\xbb\xbf- name: mine-{n}\r\n  axes: {n: [a, b]}\r\n  blocks: {route: {host_routes: yes}}\r\n"
    )
    assert len(plan_for("2n-veth", catalogue=str(tmp_path), tests="mine-*", methods="mrr").cases) == 2
    family.write_text("- {name: mine, blocks: {acl: {entires: 3}}}")
    with pytest.raises(BenchError, match=r"mine.yml.*blocks.acl 'entires'; did you mean 'entries'"):
        plan_for("2n-veth", catalogue=str(tmp_path))


def test_goals_that_are_asked_for_replace_the_jobs_with_its_timeout():
    search = next(case for case in plan_for("2n-veth", preset="rfc2544").cases if case.method == "ndrpdr")
    assert search.options == {"preset": "rfc2544", "latency": {"duration": 1}}
