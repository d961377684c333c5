"""Planning VFs and vfio bindings, and refusing those that would harm a host."""

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.host import nic_facts, pci
from ansible_collections.dataplane.bench.plugins.module_utils.host.nic_needs import need_of
from ansible_collections.dataplane.bench.plugins.module_utils.provision import bindings, vfs
from ansible_collections.dataplane.bench.plugins.module_utils.provision.vf_plan import plan_vfs
from ansible_collections.dataplane.bench.plugins.module_utils.provision.vfio import check_devices

from tests.support.sysfs import pci_device, put

MANAGEMENT, BESIDE_MANAGEMENT, ADDRESSED, NO_IOMMU = "0000:01:00.0", "0000:01:00.1", "0000:02:00.0", "0000:03:00.0"
A, B, C, D = (f"0000:{bus}:00.{function}" for bus in ("18", "3b") for function in (0, 1))
MLX, QAT, DISK, TWIN_0, TWIN_1 = "0000:5e:00.0", "0000:3d:00.0", "0000:04:00.0", "0000:05:00.0", "0000:05:00.1"


@pytest.fixture
def nics(tmp_path, monkeypatch):
    for module in (pci, nic_facts):
        monkeypatch.setattr(module, "PCI", tmp_path / "sys/bus/pci/devices")
    for module in (bindings, vfs):
        monkeypatch.setattr(module, "NET", tmp_path / "sys/class/net")
    monkeypatch.setattr(pci, "NOIOMMU", tmp_path / "noiommu")
    pci_device(tmp_path, QAT, "c6xx", group=8, kind="0x0b4000", total_vfs=16)
    pci_device(tmp_path, DISK, "nvme", group=9, kind="0x010802")
    return [
        pci_device(tmp_path, MANAGEMENT, "igb", group=1, total_vfs=7, management=True, in_use=True),
        pci_device(tmp_path, BESIDE_MANAGEMENT, "igb", group=1),
        pci_device(tmp_path, ADDRESSED, "igb", group=2, in_use=True),
        pci_device(tmp_path, NO_IOMMU, "ixgbe", total_vfs=8),
        pci_device(tmp_path, MLX, "mlx5_core", group=3, total_vfs=8, device="15b3:1017"),
        *(pci_device(tmp_path, address, "ixgbe", group=4) for address in (TWIN_0, TWIN_1)),
        *(pci_device(tmp_path, a, "i40e", group=10 + i, total_vfs=32) for i, a in enumerate((A, B, C, D))),
    ]


def plan(nics, *devices):
    return plan_vfs(list(devices), "ba:dc:0f:fe", nics, True)


def test_the_scheme_gives_cabled_ports_the_same_vlans(nics):
    planned = plan(nics, *({"pci": address, "scheme": True} for address in (A, B, C, D)))
    assert [(pf["vfs"][0]["vlan"], pf["vfs"][-1]["vlan"]) for pf in planned] == [(1100, 1131), (1200, 1231)] * 2
    assert planned[3]["vfs"][17] == {
        "mac": "ba:dc:0f:fe:03:11",
        "vlan": 1217,
        "trust": True,
        "spoofchk": False,
        "max_tx_rate_mbps": 0,
        "driver": "kernel",
    }


def test_a_listed_vf_outranks_each_which_outranks_the_scheme(nics):
    (pf,) = plan(nics, {"pci": A, "scheme": True, "each": {"vlan": 5}, "vfs": [{"id": 2, "vlan": 6}]})
    assert [vf["vlan"] for vf in pf["vfs"]] == [5, 5, 6]


def test_quickassist_gets_all_its_vfs_and_mlx5_keeps_its_driver(nics):
    qat, mlx = plan(nics, *({"pci": address, "each": {"driver": "vfio-pci"}} for address in (QAT, MLX)))
    assert [vf["driver"] for vf in qat["vfs"]] == ["vfio-pci"] * 16
    assert [vf["driver"] for vf in mlx["vfs"]] == ["kernel"] * 8
    assert check_devices([MLX, A, QAT], nics, True) == [A, QAT]


@pytest.mark.parametrize(
    ("devices", "cause"),
    [
        ([{"pci": MANAGEMENT, "count": 1}], "carries the management connection"),
        ([{"pci": A, "count": 33}], "33 VFs were asked of 0000:18:00.0, which has at most 32"),
        ([{"pci": A, "vfs": [{"vlan": 4095}]}], "VF 0: vlan must be from 0 to 4094, not 4095"),
        ([{"pci": A, "count": 2, "each": {"mac": "02:00:00:00:00:01"}}], "duplicate MAC address: .*VF 0 and .*VF 1"),
        (
            [{"pci": A, "vfs": [{"mac": "02:00:00:00:00:0A"}]}, {"pci": B, "vfs": [{"mac": "0200.0000.000a"}]}],
            "duplicate MAC",
        ),
        ([{"pci": A, "vfs": [{"mac": "3c:fd:fe:00:01:00"}]}], "duplicate MAC address: p01f0 and"),
        ([{"pci": A, "vfs": [{"mac": "01:00:5e:00:00:01"}]}], "not a unicast"),
        ([{"pci": A, "vfs": [{"mac": 8041827059}]}], "put it in quotes"),
        ([{"pci": 1080.0}], "put it in quotes"),
        ([{"pci": NO_IOMMU, "each": {"driver": "vfio-pci"}}], "has no IOMMU group"),
        ([{"pci": "0000:18:00.7"}], "unknown PCI device"),
        ([{"pci": TWIN_0}], "offers no VFs"),
        ([{"pci": A}, {"pci": "18:00.0"}], "listed twice"),
        ([{"pci": A, "vfs": [{}, {"id": 0}]}], "VF 0 is listed twice"),
        ([{"pci": A, "count": 1, "vfs": [{"id": 1}]}], "ends at VF 0"),
        ([{"pci": A, "vfs": [{"vlna": 1}]}], "did you mean 'vlan'"),
        ([{"pci": address, "scheme": True} for address in (A, B, C)], "3 is odd"),
        ([{"pci": QAT, "each": {"vlan": 1}}], "not a NIC"),
        ([{"pci": QAT, "count": 2}], "all of its 16 VFs or none"),
        ([{"pci": MLX, "mode": "switchdev", "each": {"vlan": 1}}], "rules on its representor"),
    ],
)
def test_bad_vfs_are_refused_with_the_cause(nics, devices, cause):
    with pytest.raises(BenchError, match=cause):
        plan(nics, *devices)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        (MANAGEMENT, "carries the management connection"),
        (BESIDE_MANAGEMENT, "shares IOMMU group 1 with 0000:01:00.0, which carries the management"),
        (ADDRESSED, "has an IP address"),
        (NO_IOMMU, "has no IOMMU group"),
        (DISK, "neither a NIC nor an accelerator"),
        (TWIN_0, "shares its IOMMU group with 0000:05:00.1, which ixgbe drives"),
        ("0000:99:00.0", "unknown PCI device"),
    ],
)
def test_bad_bindings_are_refused_with_the_cause(nics, address, cause):
    with pytest.raises(BenchError, match=cause):
        check_devices([address], nics, True)


def test_a_whole_group_is_bound_and_a_pf_with_vfs_is_not(nics):
    assert check_devices([TWIN_0, TWIN_1], nics, True) == [TWIN_0, TWIN_1]
    put(pci.PCI, f"{A}/sriov_numvfs", 2)
    with pytest.raises(BenchError, match="has VFs"):
        check_devices([A], nics, True)


def test_at_boot_a_renumbered_bus_binds_nothing(nics, tmp_path):
    device = {"pci": A, "device_id": "8086:1572", "unsafe_noiommu": False}
    put(tmp_path, "sys/class/net/p18f0/address", "3c:fd:fe:00:00:01")
    assert [change.wanted for change in bindings.binding_changes(device, [])] == ["vfio-pci"]
    with pytest.raises(BenchError, match="is now the management port"):
        bindings.binding_changes(device, ["3c:fd:fe:00:00:01"])
    with pytest.raises(BenchError, match="is now a 15b3:1017"):
        bindings.binding_changes({**device, "pci": MLX}, [])


def test_representors_are_told_apart_by_switch_and_pf(nics, tmp_path):
    ports = {"p5ef0": ("aa", "p0"), "r0": ("aa", "pf0vf0"), "r1": ("aa", "pf0vf1")}
    for name, (switch, port) in {**ports, "other_pf": ("aa", "pf1vf0"), "other_nic": ("bb", "pf0vf0")}.items():
        put(tmp_path, f"sys/class/net/{name}/phys_switch_id", switch)
        put(tmp_path, f"sys/class/net/{name}/phys_port_name", port)
    assert vfs.representors({"pci": MLX, "mode": "switchdev"}) == {0: "r0", 1: "r1"}


@pytest.mark.parametrize(
    ("device", "need", "files"),
    [
        ("8086:1592", "ddp", ["lib/firmware/intel/ice/ddp/ice.pkg"]),
        ("15b3:101d", "rdma", ["usr/lib64/libibverbs.so.1", "usr/lib64/libmlx5.so.1"]),
        ("15b3:1021", "rdma", [f"usr/lib/aarch64-linux-gnu/lib{name}.so.1" for name in ("ibverbs", "mlx5")]),
    ],
)
def test_a_nic_names_what_it_lacks_until_it_is_installed(tmp_path, device, need, files):
    for file in files:
        assert need_of(tmp_path, device).name == need
        put(tmp_path, file, "")
    assert need_of(tmp_path, device) is None


@pytest.mark.parametrize("device", ["8086:1572", "8086:158b", "8086:1889"])
def test_other_nics_and_vfs_need_nothing(tmp_path, device):
    assert need_of(tmp_path, device) is None
