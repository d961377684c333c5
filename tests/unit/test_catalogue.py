"""The catalogue as it ships, and mistakes in a user's own."""

import os
from contextlib import suppress
from pathlib import Path

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.catalogue import SHIPPED, load_catalogue
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.describe import describe
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.fit import fit
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.placement import DoesNotFitError
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.settings import parse_settings
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.sharing import find_shares

from tests.support.labs import hosts_of, plan_for, shipped

NAMES = os.environ.get("CSIT_NAMES")  # Files of "family<TAB>name", separated by colons.


def fitted(testbed, test, **settings):
    plan = plan_for(testbed, **{"tests": test, "methods": "mrr", **settings})
    return fit(plan, plan.cases[0], hosts_of(plan))


def reasons(testbed, tests, **settings):
    return list(plan_for(testbed, tests=f"ethip4-ip4base,{tests}", **settings).left_out)


@pytest.mark.skipif(not NAMES, reason="CSIT_NAMES is not set")
def test_it_has_each_of_csits_names():
    rows = [line.split("\t") for file in NAMES.split(":") for line in Path(file).read_text().splitlines()]
    wanted = {name for _, name in rows}
    assert wanted
    missing = wanted - load_catalogue().tests.keys()
    assert not missing


def test_it_stays_small():
    assert sum(len(path.read_text().splitlines()) for path in SHIPPED.rglob("*.*")) < 3000


@pytest.mark.parametrize("testbed", ["2n-skx", "3n-skx"])
def test_every_template_renders_and_has_a_proof(testbed):
    plan = plan_for(testbed, tests="*", dut="vpp,linux", methods="mrr")
    hosts = hosts_of(plan, free_pages=80000)
    assert len(plan.cases) > 300
    for case in (case for case in plan.cases if case.dut != "loop"):
        with suppress(DoesNotFitError):
            assert any(spec["proofs"] for spec in fit(plan, case, hosts).duts.values()), case.name


@pytest.mark.parametrize(("job", "at_least"), [("daily", 50), ("weekly", 200), ("release", 800)])
def test_each_job_plans_on_the_shipped_lab(job, at_least):
    plan = plan_for("2n-skx", job=job)
    assert len(plan.cases) > at_least
    assert not any("cannot hold" in reason for reason in plan.left_out) or job == "release"


@pytest.mark.parametrize(
    ("test", "frame", "on_the_wire"),
    [
        ("ethip4-ip4base", 1518, 1518),
        ("dot1ad-l2xcbase", 1518, 1526),
        ("dot1q-l2xcbase", 1518, 1522),
        ("ethip4vxlan-l2xcbase", 64, 114),
        ("ethip4gtpusw-ip4base", 64, 100),
        ("ethip6srhip6-ip6base-srv6enc2sids", 78, 158),
        # IP, ESP's header, the IV, 46 bytes padded with the trailer to 48, and the ICV.
        ("ethip4ipsec4tnlsw-ip4base-int-aes256gcm", 64, 18 + 20 + 8 + 8 + 48 + 16),
        ("ethip4ipsec4tnlsw-ip4base-int-aes128cbc-hmac512sha", 1518, 18 + 20 + 8 + 16 + 1504 + 32),
        ("ethip4udpwireguard1tnlsw-ip4base", 64, 18 + 28 + 16 + 48 + 16),
    ],
)
def test_the_maximum_load_fills_the_link_that_carries_the_widest_frame(test, frame, on_the_wire):
    load = fitted("3n-skx", test, frames=frame).arguments["max_load_pps"]
    assert load == pytest.approx(2 * 10e9 / (8 * (on_the_wire + 20)))


def test_what_cannot_run_is_left_out_with_its_reason():
    assert reasons("2n-skx", "ethip6-ip6base", frames=64) == [
        "a frame of 64 bytes cannot hold this traffic's headers, which need 66"
    ]
    assert reasons("2n-skx", "ethip4gtpusw-ip4base") == ["it needs two DUTs"]
    assert reasons("2n-skx", "ethip4-ip4base-rpf", methods="mrr") == ["it is for the method functional"]
    assert "testbed_qat" in reasons("3n-skx", "ethip4ipsec4tnlhwasync-ip4base-int-aes256gcm")[0]
    text = describe(plan_for("2n-skx", tests="ethip4-ip4base*"), True)
    assert "VPP has dropped COP, and its successor is ethip4-ip4base-adlalwlistbase" in text


def test_qat_devices_reach_vpps_startup_file():
    inventory = shipped("2n-skx")
    inventory["2n-skx"]["hosts"]["2n-skx-dut1"]["testbed_qat"] = "3d:01.0, 3d:01.1"
    (spec,) = fitted(inventory, "ethip4ipsec4tnlhwasync-ip4base-int-aes256gcm-udir").duts.values()
    assert "  dev 0000:3d:01.0\n  dev 0000:3d:01.1\n" in spec["startup"]["file"]
    assert "set ipsec async mode on" in spec["config"]["cli"]


@pytest.mark.parametrize(
    ("test", "cores", "busy"),
    [
        ("ethip4-ip4base", 4, 8),
        ("ethip4gtpusw-ip4base", 4, 5),
        ("ethip4ipsec8tnlswasync-scheduler-ip4base-int-aes256gcm", 4, 2),
    ],
)
def test_only_workers_that_frames_can_reach_must_be_busy(test, cores, busy):
    assert {spec["busy_workers"] for spec in fitted("3n-skx", test, cores=cores).duts.values()} == {busy}


MINE = {
    "tests/mine.yml": "{name: mine, blocks: [route, own]}",
    "blocks/own/block.yml": "",
    "blocks/own/vpp.j2": "cli: x",
}


def plan_with(folder, files, **settings):
    for name, text in (MINE | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return plan_for("2n-skx", catalogue=str(folder), **{"tests": "mine", **settings})


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("tests/mine.yml", "{name: mine, trafic: {}}", "'trafic'; did you mean 'traffic'"),
        ("tests/mine.yml", "{name: mine, traffic: {sources: many}}", "traffic.sources must be a finite number"),
        ("tests/mine.yml", "{name: mine, blocks: rout}", "blocks: unknown block 'rout'; did you mean 'route'"),
        ("tests/mine.yml", "{name: mine, blocks: {ipsec: {mode: polcy}}}", "blocks.ipsec.mode 'polcy'; did you mean"),
        ("tests/mine.yml", "{name: mine, methods: functionl}", "methods 'functionl'; did you mean"),
        ("tests/mine.yml", "{name: 'mine-{m}', axes: {n: [1]}}", "name must be letters"),
        ("tests/mine.yml", "{name: mine, axes: {n: [1, 2]}}", "already a test named 'mine'"),
        ("tests/mine.yml", "{name: mine, tags: a, tags: b}", "the key 'tags' stands twice"),
        ("tests/mine.yml", "{name: mine", "is not valid YAML"),
        ("blocks/own/block.yml", "overhead: 4", "'overhead'; did you mean 'overhead_bytes'"),
        ("blocks/own/block.yml", "overhead_bytes: 4 * tags", "overhead_bytes: 'tags' is undefined"),
        ("blocks/own/block.yml", "derived: {n: 1 / 0}", "derived.n: division by zero"),
        ("blocks/own/vp.j2", "", "did you mean 'vpp'"),
        ("blocks/own/vpp.j2", "clii: x", "'clii'; did you mean 'cli'"),
        ("blocks/own/vpp.j2", "cli: {{ entries }}", "'entries' is undefined"),
        ("blocks/own/vpp.j2", "cli: x\n{% for %}", "line 2"),
        ("blocks/own/vpp.j2", "prove: [{what: a, show: b, at_least: 1}]", "prove needs the key 'match'"),
        ("blocks/own/traffic.j2", "forward: {vlan: 3}", "'vlan'; did you mean 'vlans'"),
        ("jobs/mine.yml", "{method: mrr}", "'method'; did you mean 'methods'"),
        ("jobs/mine.yml", "{cores: none}", "cores must be a finite number"),
        ("jobs/mine.yml", "{job: mine}", "includes itself"),
    ],
)
def test_a_mistake_is_reported_with_its_file_key_and_cause_before_any_host_is_contacted(tmp_path, file, text, message):
    with pytest.raises(BenchError) as caught:
        plan_with(tmp_path, {file: text}, job="mine" if file.startswith("jobs") else "")
    assert str(tmp_path / file) in str(caught.value)
    assert message in str(caught.value)


def test_a_mistake_in_a_functional_check_is_found_by_the_plan(tmp_path):
    with pytest.raises(BenchError, match=r"functional.j2.*'GRF'; did you mean 'GRE'"):
        plan_with(tmp_path, {"blocks/own/functional.j2": "forward: {inside: [IP, GRF]}"}, methods="functional")


def test_a_users_test_takes_the_place_of_a_shipped_one_of_its_name(tmp_path):
    plan = plan_with(tmp_path, {"tests/mine.yml": "{name: dot1q-ip4base, blocks: own}"}, tests="dot1q-ip4base")
    assert [use.block.name for use in plan.cases[0].test.blocks] == ["own"]


@pytest.mark.parametrize(("methods", "shared"), [("", False), ("functional", True)])
def test_a_run_that_names_no_method_measures_and_so_shares_no_machine(methods, shared):
    settings = parse_settings({"benchmark_tests": "ethip4-ip4base", "benchmark_methods": methods})
    assert bool(find_shares(plan_for("1n-skx").testbed, settings)) == shared
