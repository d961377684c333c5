"""A port is not taken while the host needs it, or needs another port that would suffer with it."""

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.host import nic_facts, pci
from ansible_collections.dataplane.bench.plugins.module_utils.host.own_traffic import OwnTraffic
from ansible_collections.dataplane.bench.plugins.module_utils.host.siblings import check_siblings, kernel_siblings

from tests.support.sysfs import pci_device, put

CARD = [f"0000:18:00.{function}" for function in range(4)]
TAKEN, LAST = CARD[:2], CARD[3]


def card(device_id="8086:1572", driver="i40e", **last):
    idle = {"device_id": device_id, "driver": driver, "interface": "p", "management": False, "in_use": False}
    nics = [{**idle, "pci": address} for address in (*CARD, "0000:19:00.0")]
    nics[3].update(last)
    return nics


@pytest.mark.parametrize("for_trex", [True, False])
@pytest.mark.parametrize(("need", "cause"), [("management", "the management connection"), ("in_use", "is using")])
def test_an_x710_is_refused_while_the_host_needs_another_of_its_ports(for_trex, need, cause):
    with pytest.raises(BenchError, match=f"{TAKEN[0]} is on one card with {LAST}, .*{cause}"):
        check_siblings(card(**{need: True}), TAKEN, for_trex=for_trex)


def test_only_trex_needs_the_idle_ports_too():
    for nics, options, cause in ((card(num_vfs=4), {}, "has VFs"), (card(), {"kernel_ports": [LAST]}, "a DUT's port")):
        check_siblings(nics, TAKEN, for_trex=False, **options)
        with pytest.raises(BenchError, match=cause):
            check_siblings(nics, TAKEN, for_trex=True, **options)


def test_the_ports_to_take_with_trexs_own_are_those_of_its_card_that_the_kernel_has():
    nics = card()
    nics[2]["driver"] = "vfio-pci"
    check_siblings(nics, TAKEN, for_trex=True, kernel_ports=[CARD[2]])
    assert [nic["pci"] for nic in kernel_siblings(nics, TAKEN)] == [LAST]


def test_other_cards_may_share_with_the_management_port():
    nics = card("8086:1593", "ice", management=True)
    check_siblings(nics, TAKEN, for_trex=True)
    assert kernel_siblings(nics, TAKEN) == []


@pytest.fixture
def facts(tmp_path, monkeypatch):
    """Give a function from the names that carry the management connection to each PCI device's facts."""
    for module in (pci, nic_facts):
        monkeypatch.setattr(module, "PCI", tmp_path / "sys/bus/pci/devices")
    monkeypatch.setattr(nic_facts, "NET", tmp_path / "sys/class/net")
    nic_facts.NET.mkdir(parents=True)
    for group, address in enumerate(CARD):
        name = pci_device(tmp_path, address, "i40e", group=group)["interface"]
        (nic_facts.NET / name).symlink_to(pci.PCI / address / "net" / name)

    def gather(*management):
        traffic = OwnTraffic(management=frozenset(management), in_use=frozenset(management))
        monkeypatch.setattr(nic_facts, "own_traffic", lambda: traffic)
        return [nic for nic in nic_facts.nic_facts() if nic["pci"]]

    return gather


def marked(nics, key):
    return [nic["pci"] for nic in nics if nic[key]]


def test_no_binding_to_vfio_gets_past_a_management_port_on_the_same_x710(facts):
    pci.check_vfio(CARD[0], facts())
    with pytest.raises(BenchError, match=f"on one card with {LAST}"):
        pci.check_vfio(CARD[0], facts("p18f3"))


def test_a_port_that_was_moved_to_another_namespace_is_in_use(facts):
    (pci.PCI / LAST / "net/p18f3").rmdir()
    assert marked(facts(), "in_use") == [LAST]
    assert marked(facts(LAST), "management") == [LAST]


def test_a_management_subfunction_makes_its_pf_vital(facts):
    subfunction = put(pci.PCI, f"{LAST}/mlx5_core.sf.2/net/sf2/mtu", 1500).parent
    (nic_facts.NET / "sf2").symlink_to(subfunction)
    assert marked(facts("sf2"), "management") == [LAST]


def test_a_management_vf_makes_its_pf_vital_and_the_pfs_bond(facts, tmp_path):
    (pci.PCI / LAST / "physfn").symlink_to(pci.PCI / CARD[0])
    assert marked(facts("p18f3"), "management") == [CARD[0], LAST]
    for name in ("bonding/mode", "lower_p18f0", "lower_p18f1"):
        put(tmp_path, f"bond0/{name}", "")
    (nic_facts.NET / "p18f0/master").symlink_to(tmp_path / "bond0")
    assert marked(facts("p18f3"), "management") == [*TAKEN, LAST]
