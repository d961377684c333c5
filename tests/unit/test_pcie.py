"""A NIC's PCIe link is the narrowest one on its way to the CPU."""

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.host.pcie import Link, pcie_facts

from tests.support.sysfs import put


def hop(parent, address, current, most):
    for which, (speed, width) in {"current": current, "max": most}.items():
        put(parent, f"{address}/{which}_link_speed", speed if speed == "Unknown" else f"{speed} GT/s PCIe")
        put(parent, f"{address}/{which}_link_width", width)
    return parent / address


def link_of(device):
    facts = pcie_facts(device)
    return facts["pcie_gts"], facts["pcie_width"], facts["pcie_bridge"]


def test_a_slow_link_is_recorded_beside_what_the_card_can_do(tmp_path):
    root_port = hop(tmp_path, "0000:17:00.0", (2.5, 8), (8.0, 16))
    assert pcie_facts(hop(root_port, "0000:18:00.0", (2.5, 8), (16.0, 16))) == {
        "pcie_gts": 2.5,
        "pcie_width": 8,
        "pcie_max_gts": 16.0,
        "pcie_max_width": 16,
        "pcie_bridge": None,
    }


def test_a_switch_with_a_narrow_uplink_limits_the_card_and_its_vfs(tmp_path):
    root_port = hop(tmp_path, "0000:17:00.0", (16.0, 2), (16.0, 16))
    upstream = hop(root_port, "0000:18:00.0", (16.0, 2), (16.0, 16))
    downstream = hop(upstream, "0000:19:01.0", (8.0, 8), (16.0, 16))
    pf = hop(downstream, "0000:1a:00.0", (8.0, 8), (8.0, 8))
    vf = hop(downstream, "0000:1a:02.0", ("Unknown", 0), (8.0, 8))
    (vf / "physfn").symlink_to(pf)
    assert link_of(pf) == link_of(vf) == (16.0, 2, "0000:18:00.0")


@pytest.mark.parametrize("link", [(2.5, 1), ("Unknown", 0), ("Unknown", 255)])
def test_a_nic_with_no_real_link_has_none_recorded(tmp_path, link):
    root_port = hop(tmp_path, "0000:00:02.0", (2.5, 1), (16.0, 32))
    assert link_of(hop(root_port, "0000:01:00.0", link, link)) == (0, 0, None)


def test_an_emulated_root_port_does_not_limit_a_real_card(tmp_path):
    root_port = hop(tmp_path, "0000:00:02.0", (2.5, 1), (2.5, 1))
    assert link_of(hop(root_port, "0000:01:00.0", (8.0, 8), (8.0, 8))) == (8.0, 8, None)


def test_bandwidth_allows_for_line_coding():
    assert Link(gts=5, width=8).gbps == 32
    assert Link(gts=8, width=8).gbps == pytest.approx(63.0, abs=0.1)
