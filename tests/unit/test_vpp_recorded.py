"""VPP's driver, on what VPP 26.06 really answered. `tests/support/record_vpp.py` records it."""

import re
from dataclasses import dataclass

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.duts import layout
from ansible_collections.dataplane.bench.plugins.module_utils.duts.vpp import VppDut
from ansible_collections.dataplane.bench.plugins.module_utils.duts.vpp_output import Link, complaints, parse_link
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.fit import fit

from tests.support.labs import hosts_of, plan_for
from tests.support.record_vpp import RECORDED, TEST, file_name


@dataclass(frozen=True)
class Recording:
    driver: str
    main_cpu: int
    workers: list[int]
    rx_queues: int
    frames: list[int]  # That each worker received.


RECORDINGS = [
    Recording(driver="af_packet", main_cpu=0, workers=[1], rx_queues=1, frames=[500]),
    Recording(driver="af_xdp", main_cpu=0, workers=[1], rx_queues=1, frames=[500]),
    # From the PCI lab, whose guest has the CPUs for four workers.
    Recording(driver="vfio-pci", main_cpu=7, workers=[2, 3, 4, 5], rx_queues=2, frames=[5890, 5950, 5919, 5955]),
]
each_recording = pytest.mark.parametrize("recording", RECORDINGS, ids=lambda each: each.driver)


def recorded(driver, name):
    return (RECORDED / driver / file_name(name)).read_text()


@pytest.fixture
def replay(tmp_path, monkeypatch):
    def make(recording, **startup):
        startup = {**vars(recording), **startup}
        vpp = VppDut(tmp_path, {"startup": startup, "config": {}, "held": False})
        (tmp_path / "interfaces").write_text('["absent0", "absent1"]')
        monkeypatch.setattr(vpp, "show", lambda command: recorded(recording.driver, command))
        cpus = re.findall(r" (\d+) +\w+ \(\d+\) +(\d+)", vpp.show("show threads"))
        monkeypatch.setattr(layout.os, "sched_getaffinity", lambda thread: {int(dict(cpus)[str(thread)])})
        return vpp

    return make


@each_recording
def test_its_threads_and_queues_are_read_back(replay, recording):
    vpp = replay(recording)
    assert vpp.layout().differences(vpp.planned_layout()) == []
    other = replay(recording, workers=[20, 21], rx_queues=8, main_cpu=19)
    assert len(other.layout().differences(other.planned_layout())) == 4


def test_a_queue_on_the_main_thread_is_refused(replay, monkeypatch):
    vpp = replay(RECORDINGS[0])
    show = vpp.show
    monkeypatch.setattr(vpp, "show", lambda command: show(command).replace("1 (vpp_wk_0)", "0 (vpp_main)"))
    with pytest.raises(BenchError, match="main thread reads a port's queue"):
        vpp.layout()


@each_recording
def test_only_the_workers_input_nodes_count_as_their_frames(replay, recording):
    seen = replay(recording).runtime()
    assert seen["workers"] == recording.frames
    assert 1 <= seen["metrics"]["vectors_per_call"] <= 256
    assert seen["metrics"]["clocks_per_packet"] > 0


@pytest.mark.parametrize("recording", RECORDINGS[:2], ids=lambda each: each.driver)
def test_its_version_link_and_counters_are_read(replay, recording):
    vpp = replay(recording)
    assert vpp.version() == "v26.06-release"
    assert vpp.port_counters() == [{"rx": 300, "tx": 200}, {"rx": 200, "tx": 300}]
    link = parse_link(vpp.show("show hardware-interfaces side1"), "side1")
    assert link == Link(is_up=True, gbps=0, mac="02:00:00:00:00:02")


def test_a_blocks_proof_finds_its_count_among_the_errors(replay):
    plan = plan_for("2n-skx", tests=TEST, methods="mrr", frames=64, cores=1)
    (spec,) = fit(plan, plan.cases[0], hosts_of(plan)).duts.values()
    proofs = [proof for proof in spec["proofs"] if proof["show"] == "show errors"]
    assert replay(RECORDINGS[0]).proof_values(proofs) == [500]


def test_learnt_addresses_are_counted_in_the_table_and_not_by_the_count_that_workers_race_for(replay, monkeypatch):
    plan = plan_for("2n-skx", tests="eth-l2bdscale10kmaclrn", methods="mrr", frames=64, cores=2)
    (spec,) = fit(plan, plan.cases[0], hosts_of(plan)).duts.values()
    proofs = [proof for proof in spec["proofs"] if proof["show"] == "show l2fib"]
    vpp = replay(RECORDINGS[0])
    monkeypatch.setattr(vpp, "show", lambda _: "L2FIB total/learned entries: 10000/9993  Last scan time: 0.0000e0sec")
    assert vpp.proof_values(proofs) == [10000]


@pytest.mark.parametrize(
    ("driver", "name"),
    [
        ("af_packet", "log-of-start"),
        ("af_xdp", "log-of-start"),
        ("af_xdp", "accepted"),
        ("af_xdp", "accepted-switching"),
    ],
)
def test_what_it_says_of_commands_that_worked_is_no_complaint(driver, name):
    assert recorded(driver, name).strip()
    assert complaints(recorded(driver, name)) == []


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("command", "unknown flags `sideways'"),
        ("interface", "unknown interface `side7"),
        ("plugin", "unknown input `det44"),
        ("address", "conflicts with 198.18.0.1/24"),
        ("mtu", "set interface mtu: Unsupported"),
        ("port", "if_nametoindex(absent) failed"),
    ],
)
def test_a_rejected_command_fails_with_vpps_own_words(tmp_path, monkeypatch, name, words):
    vpp = VppDut(tmp_path, {"startup": {"prefix": "/usr"}, "config": {"cli": "anything"}})
    monkeypatch.setattr(vpp, "answer_to", lambda _: recorded("af_xdp", f"rejected-{name}"))
    monkeypatch.setattr(vpp, "show", lambda _: "")
    with pytest.raises(BenchError, match=f"VPP rejected its configuration: .*{re.escape(words)}"):
        vpp.configure()


@pytest.mark.parametrize(
    ("driver", "sets_limit"),
    [("vfio-pci", True), ("mlx5", True), ("iavf", True), ("rdma", False), ("af_xdp", False), ("af_packet", False)],
)
def test_the_cards_frame_limit_is_set_only_by_drivers_that_can(replay, monkeypatch, driver, sets_limit):
    ports = [{"pci": f"0000:3b:00.{side}", "mac": f"02:00:00:00:00:0{side + 1}"} for side in (0, 1)]
    vpp = replay(RECORDINGS[0], driver=driver, ports=ports, mtu=9032, jumbo=True, descriptors=1024)
    show = vpp.show
    monkeypatch.setattr(vpp, "show", lambda command: "side0 side1" if command == "show interface" else show(command))
    commands = vpp._interface_commands(["eth0", "eth1"])
    assert ("set interface mtu 9032 side0" in commands) == sets_limit
    assert "set interface mtu packet 9032 side0" in commands
    assert any(command.startswith("create ") for command in commands) != sets_limit
