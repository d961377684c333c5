"""What the server does to a host beside starting TRex, on made-up devices."""

import fcntl

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.host import trex_ports
from ansible_collections.dataplane.bench.plugins.module_utils.host.trex_server import remove_hugepage_files

CONNECTX = {"pci": "0000:18:00.0", "device_id": "15b3:101d", "driver": "mlx5_core", "interface": "ens1", "mtu": 1500}


class Journal:
    def __init__(self):
        self.taken, self.undone = [], []

    def take_port(self, port, driver):
        self.taken.append(port["pci"])

    def later(self, *argv):
        self.undone.append(" ".join(map(str, argv)))


def take(monkeypatch, nics, device_control="2950"):
    journal, done = Journal(), []

    def run(*argv):
        done.append(" ".join(argv))
        return f"{device_control}\n"

    monkeypatch.setattr(trex_ports, "nic_facts", lambda: nics)
    monkeypatch.setattr(trex_ports, "run", run)
    monkeypatch.setattr(trex_ports, "prepare_interface", lambda _, nic, mtu: done.append(f"{nic['interface']} {mtu}"))
    return trex_ports.take_ports(journal, [nics[0]["pci"]]), done, journal


def test_a_connectx_gets_what_the_launcher_would_give_it_and_gets_its_own_settings_back(monkeypatch):
    arguments, done, journal = take(monkeypatch, [CONNECTX])
    assert arguments == ["--mlx5-so"]
    assert (done[0], done[-1]) == ("ens1 9238", "setpci -s 0000:18:00.0 CAP_EXP+8.w=5000:7000")
    assert journal.undone == ["ip link set dev ens1 mtu 1500", "setpci -s 0000:18:00.0 CAP_EXP+8.w=2000:7000"]


@pytest.mark.parametrize(("more", "device_control"), [({"physfn": "0000:17:00.0"}, "2950"), ({}, "5950"), ({}, "0000")])
def test_the_read_size_is_left_alone_on_a_vf_or_where_it_is_right_or_locked(monkeypatch, more, device_control):
    _, done, _ = take(monkeypatch, [{**CONNECTX, **more}], device_control)
    assert not [command for command in done if "=" in command]


def test_an_x710s_idle_port_leaves_the_kernel_too(monkeypatch):
    port = {"device_id": "8086:1572", "driver": "i40e", "management": False, "in_use": False}
    nics = [{**port, "pci": f"0000:18:00.{function}", "interface": f"ens{function}"} for function in (0, 1)]
    arguments, done, journal = take(monkeypatch, nics)
    assert (arguments, done, journal.taken) == ([], [], ["0000:18:00.0", "0000:18:00.1"])


def test_only_the_servers_own_unused_hugepage_files_are_removed(tmp_path):
    pages = tmp_path / "pages"
    pages.mkdir()
    (tmp_path / "mounts").write_text(f"tmpfs {tmp_path} tmpfs rw 0 0\nnodev {pages} hugetlbfs rw,pagesize=2M 0 0\n")
    for file in (pages / "benchmap_0", pages / "benchmap_1", pages / "rtemap_0", tmp_path / "benchmap_2"):
        file.touch()
    with (pages / "benchmap_1").open() as in_use:
        fcntl.flock(in_use, fcntl.LOCK_SH)
        remove_hugepage_files("bench", tmp_path / "mounts")
    assert sorted(file.name for file in tmp_path.rglob("*map_*")) == ["benchmap_1", "benchmap_2", "rtemap_0"]
