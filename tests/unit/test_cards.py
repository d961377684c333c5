"""What the plan makes of the card that the inventory names, and of the one that is found."""

import re

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.host import cards
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.checks import check_untouched
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.describe import describe
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.fit import fit
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.octal import refuse_octal_numbers
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.placement import DoesNotFitError

from tests.support.labs import plan_for
from tests.support.platforms import hosts_on, inventory
from tests.support.playbooks import ROOT

GENEVE = "*geneve-1tun-ip4base"


def planned(lab, **settings):
    return plan_for(lab, **{"tests": "ethip4-ip4base", "methods": "mrr", **settings})


def check_dut(lab, card, **nic):
    plan = planned(lab)
    check_untouched(plan, plan.testbed.duts[0], hosts_on(plan, "skylake", card, **nic)["dut1"].facts)


def ports_of(lab, host="dut1"):
    return lab["lab"]["hosts"][host]["testbed_ports"]


@pytest.mark.parametrize(
    ("found", "family"),
    [
        ({"device_id": "8086:159b"}, cards.ICE),
        ({"device_id": "8086:1889", "driver": "vfio-pci"}, cards.IAVF),
        ({"device_id": "15b3:1099"}, cards.MLX5),
        ({"device_id": "15b3:1007"}, cards.MLX4),
        ({"driver": "net_i40e"}, cards.I40E),
        ({"device_id": "8086:ffff", "driver": "igc"}, cards.IGC),
        ({"device_id": "14e4:16d7", "driver": "bnxt_en"}, cards.UNKNOWN),
    ],
)
def test_a_family_is_found_by_id_or_by_either_driver(found, family):
    assert cards.family_of(**found) is family


def test_the_manual_lists_every_model_with_its_limits():
    rows = re.findall(r"^\| (`.*`) \| \S+ \| (\S+) \| (\S+) \|$", (ROOT / "docs/cards.md").read_text(), re.M)
    listed = {name: (gbps, mpps) for names, gbps, mpps in rows for name in re.findall(r"`(\w+)`", names)}
    assert listed == {
        name: (f"{card.gbps:g}", f"{card.mpps:.4g}") if card.gbps else ("link", "link")
        for name, card in cards.CARDS.items()
    }


@pytest.mark.parametrize("port", [{"nic": "ConnectX-9"}, {"nic": "BlueField-3"}, {"nic": "own", "driver": "mlx5_core"}])
def test_an_unlisted_connectx_is_not_planned_on_vfio(port):
    assert planned(inventory(**port)).cases[0].driver == "rdma"


def test_a_connectx_under_any_other_name_is_refused_before_it_is_touched():
    with pytest.raises(BenchError, match=r"must stay with its kernel driver.*set nic: cx6"):
        check_dut(inventory("own"), "cx6")


def test_an_unlisted_card_is_loaded_up_to_its_links_speed():
    plan = planned(inventory("bcm57414"), options={"mrr": {"max_load_pps": "1M"}})
    unlisted = {"device_id": "14e4:16d7", "driver": "bnxt_en"}
    fitted = fit(plan, plan.cases[0], hosts_on(plan, "skylake", "x710", **unlisted, speed_mbps=25000))
    assert (fitted.line_rate_pps, fitted.arguments["max_load_pps"]) == (pytest.approx(2 * 25e9 / 8 / 84), 1e6)
    with pytest.raises(BenchError, match="tells its speed; set the port's gbps"):
        fit(plan, plan.cases[0], hosts_on(plan, "skylake", "x710", **unlisted))


def test_another_model_than_the_inventory_names_is_refused_and_a_vf_of_it_is_not():
    with pytest.raises(BenchError, match=r"says nic: x710, and the card is .*e810cq \(PCI ID 8086:1592\)"):
        check_dut(inventory("x710"), "e810cq")
    with pytest.raises(BenchError, match="PCI ID 15b3:101e and the driver mlx5_core"):
        check_dut(inventory("x710", vf=True), "cx6", device_id="15b3:101e")
    check_dut(inventory("x710", vf=True), "x710", device_id="8086:154c", driver="iavf")
    check_dut(inventory("x710"), "x710", device_id="8086:1585")  # It has a QSFP cage, and ports of 10 Gbps.


@pytest.mark.parametrize(
    ("card", "link", "best", "refused"),
    [
        ("x710", (2.5, 8), (8, 8), True),
        ("x710", (8, 4), (8, 8), False),
        ("x710", (8, 8), (8, 16), False),
        ("e810cq", (8, 8), (16, 16), True),
        ("e810cq", (16, 8), (16, 16), False),  # As much as the next one.
        ("e810cq", (8, 16), (16, 16), False),  # All that a Skylake has.
        ("igb", (0, 0), (0, 0), False),
    ],
)
def test_a_pcie_link_is_judged_by_its_bandwidth(card, link, best, refused):
    facts = dict(zip(("pcie_gts", "pcie_width", "pcie_max_gts", "pcie_max_width"), link + best, strict=True))
    if refused:
        with pytest.raises(BenchError, match=f"runs at {link[0]} GT/s on {link[1]} lanes.*better slot"):
            check_dut(inventory(card), card, **facts)
    else:
        check_dut(inventory(card), card, **facts)


def test_a_fast_card_needs_only_the_pcie_bandwidth_of_the_ports_that_it_is_cabled_to():
    lab = inventory("e810cq")
    for port in ports_of(lab, "tg").values():
        port["nic"] = "xxv710"
    check_dut(lab, "e810cq", pcie_gts=8, pcie_width=8, pcie_max_gts=16, pcie_max_width=16)


def test_an_x710_that_also_carries_the_management_connection_is_refused():
    plan = planned(inventory("x710"))
    facts = hosts_on(plan, "skylake", "x710")["tg"].facts
    facts["nics"].append({**facts["nics"][0], "pci": "0000:18:00.2", "management": True})
    with pytest.raises(BenchError, match=r"on one card with 0000:18:00\.2"):
        check_untouched(plan, plan.testbed.tg, facts)


def test_each_test_gets_only_the_mtu_that_its_own_frames_need():
    plan = planned(inventory("cx6"), tests=f"ethip4-ip4base,{GENEVE}", frames="64,9000")
    hosts = hosts_on(plan, "skylake", "cx6")
    assert sorted(fit(plan, case, hosts).duts["dut1"]["startup"]["mtu"] for case in plan.cases) == [
        1500,
        1500,
        8982,
        9032,
    ]


@pytest.mark.parametrize(
    ("card", "settings", "reason"),
    [
        ("x710", {"driver": "af_xdp", "frames": 9000}, "af_xdp takes no jumbo frames; choose another driver"),
        ("ena", {"tests": GENEVE, "frames": 9000}, "larger MTU than the ena's 9001"),
        ("ena", {"tests": "eth-l2xcbase"}, "only untagged frames for its own MAC address"),
        ("ena", {"tests": "dot1q-ip4base"}, "only untagged frames for its own MAC address"),
        ("cx6", {"tests": "*-l3fwd", "dut": "l3fwd", "frames": 9000}, "l3fwd takes no frame over 2048 bytes"),
        ("x710", {"driver": "mlx5"}, "mlx5 is for ConnectX cards.*can be vfio-pci"),
        ("cx6", {"driver": "vfio-pci"}, "must stay with its kernel driver.*can be rdma.*mlx5"),
        ("x710", {"driver": "iavf"}, "iavf is for VFs"),
        ("x710", {"driver": "kernel"}, "the DUT vpp has no driver kernel"),
    ],
)
def test_what_a_card_cannot_do_is_left_out_with_the_way_out(card, settings, reason):
    with pytest.raises(BenchError, match=reason):
        planned(inventory(card), **settings)


@pytest.mark.parametrize(
    ("card", "test", "reason"),
    [
        ("x710", "ethip4-ip4base", None),
        ("x710", "dot1q-ip4base", None),
        ("ena", GENEVE, None),
        ("e810cq", "ethip4-ip4base", "issue 932"),
        ("cx6", GENEVE, "changes the outer IP header"),
        ("x710", "ethip4-loadbalancer-l3dsr", "changes the outer IP header"),
        ("x520", "dot1q-ip4base", "behind a VLAN tag"),
    ],
)
def test_latency_that_a_cards_filter_misses_is_left_out_unless_trex_reads_every_frame(card, test, reason):
    plan = planned(inventory(card), tests=test, methods="ndrpdr")
    hosts = hosts_on(plan, "skylake", card)
    fitted = fit(plan, plan.cases[0], hosts)
    assert ("latency" in fitted.arguments) == (reason is None)
    assert reason in fitted.latency_left_out if reason else fitted.latency_left_out is None
    hosts["tg"].setup["trex"]["arguments"] = ["--software"]
    assert "latency" in fit(plan, plan.cases[0], hosts).arguments


def test_a_search_for_a_latency_limit_is_left_out_where_latency_cannot_be_seen():
    goal = {"name": "quick", "loss_ratio": 0, "latency_limit_us": 80}
    plan = planned(inventory("e810cq"), methods="ndrpdr", options={"ndrpdr": {"goals": [goal]}})
    with pytest.raises(DoesNotFitError, match=r"its goal limits latency.*--software"):
        fit(plan, plan.cases[0], hosts_on(plan, "skylake", "e810cq"))


@pytest.mark.parametrize(("driver", "busy"), [("mlx5", 8), ("rdma", 2)])
def test_flows_that_differ_in_udp_ports_reach_one_queue_on_rdma(driver, busy):
    plan = planned(inventory("cx6"), tests="ethip4udp-ip4base-iacl1sl-10kflows", driver=driver, cores=4)
    fitted = fit(plan, plan.cases[0], hosts_on(plan, "skylake", "cx6"))
    assert fitted.duts["dut1"]["busy_workers"] == busy


def test_each_mistake_in_a_ring_has_a_message_of_its_own():
    lab = inventory("x710")
    ports_of(lab)["p1"]["nic"] = "xxv710"
    with pytest.raises(BenchError, match=r"one NIC model.*dut1 port p0 is x710, dut1 port p1 is xxv710"):
        planned(lab)
    lab = inventory("x710")
    del ports_of(lab)["p1"]["pci"]
    with pytest.raises(BenchError, match=r"dut1 port p1 has no pci or interface.*testbed_dut: external"):
        planned(lab)
    lab = inventory("x710")
    del ports_of(lab)["p1"], ports_of(lab, "tg")["p1"]
    with pytest.raises(BenchError, match=r"no ring of cables leads from tg through dut1 .*\(link0 joins tg and dut1\)"):
        planned(lab)
    lab = inventory("x710")
    ports_of(lab, "tg")["p0"]["nic"] = "cx6"
    with pytest.raises(BenchError, match="no DUT has two cabled ports of cx6; benchmark_nic can be x710"):
        planned(lab, nic="cx6")


def external_box(ports):
    lab = inventory("x710")
    lab["lab"]["vars"] = {"testbed_dut": "external"}
    for number in range(ports):
        ports_of(lab)[f"p{number}"] = {"nic": "x710", "link": f"link{number}"}
        ports_of(lab, "tg")[f"p{number}"] = {"nic": "x710", "link": f"link{number}", "pci": f"18:00.{number}"}
    return lab


def test_the_plan_names_a_boxs_ports_that_it_does_not_measure():
    assert "not measured" not in describe(planned(external_box(2), generator="builtin"), in_full=False)
    assert "not measured: dut1 port p2, p3." in describe(planned(external_box(4), generator="builtin"), in_full=False)


def test_an_external_box_is_rehearsed_with_linux_in_its_place():
    (case,) = planned(external_box(2), rehearse=True).cases
    assert (case.dut, [port.interface for port in case.path.dut_ports]) == ("linux", ["port0", "port1"])


def test_a_build_that_yaml_read_as_a_number_is_refused():
    lab = inventory("x710")
    lab["lab"]["hosts"]["dut1"]["testbed_build"] = 0o123456
    with pytest.raises(BenchError, match="put testbed_build in quotes"):
        planned(lab)


@pytest.mark.parametrize("file", ["lab.yml", "host_vars/tg.yml", "group_vars/lab/ports.yaml"])
def test_a_number_that_yaml_read_as_octal_is_refused_with_its_line(tmp_path, file):
    path = tmp_path / file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mode: 0644\ntestbed_ports:\n  p0: {vlan: '010', link: 010, gbps: 01}\n")
    refuse_octal_numbers(tmp_path / "lab.yml")
    path.write_text("mode: 0644\ntestbed_ports:\n  p0: {vlan: 010}\n")
    with pytest.raises(BenchError, match=f"{file}, line 3: YAML reads vlan: 010 as the octal number 8"):
        refuse_octal_numbers(tmp_path / "lab.yml")
