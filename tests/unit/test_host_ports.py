"""What a run does to a real card, on a made-up sysfs and an ethtool that answers as the card's driver does."""

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.duts import dpdk
from ansible_collections.dataplane.bench.plugins.module_utils.duts.layout import Layout
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.host import links, queues, undo
from ansible_collections.dataplane.bench.plugins.module_utils.host.undo import Undo

CHANNELS = """Channel parameters for eth0:
Pre-set maximums:
RX:\t\t112
TX:\t\t112
Other:\t\t1
Combined:\t112
Current hardware settings:
RX:\t\t0
TX:\t\t0
Other:\t\t1
Combined:\t{}
"""


def use_ethtool(monkeypatch, ethtool):
    for module in (links, queues, undo):
        monkeypatch.setattr(module, "run", lambda *argv, check=True: ethtool(*map(str, argv[1:])))


@pytest.fixture
def card(tmp_path, monkeypatch):
    """Return the folder of an E810 whose interface is eth0."""
    folder = tmp_path / "devices/0000:18:00.0"
    for path in (folder / "msi_irqs", tmp_path / "bus/pci/ice", tmp_path / "net/eth0"):
        path.mkdir(parents=True)
    (folder / "subsystem").symlink_to(tmp_path / "bus/pci")
    (folder / "driver").symlink_to(tmp_path / "bus/pci/ice")
    (tmp_path / "net/eth0/device").symlink_to(folder)
    monkeypatch.setattr(queues, "NET", tmp_path / "net")
    monkeypatch.setattr(queues, "IRQS", tmp_path / "irq")
    return folder


@pytest.mark.parametrize(
    "found",
    [
        {"autoneg": "off", "rx": "on", "tx": "on"},
        {"autoneg": "off", "rx": "on", "tx": "off"},
        {"autoneg": "on", "rx": "off", "tx": "on"},
    ],
)
def test_flow_control_comes_back_as_it_was_on_a_driver_that_refuses_a_change_of_autoneg(tmp_path, monkeypatch, found):
    pause = dict(found)

    def ethtool(option, _name, *words):
        asked = dict(zip(words[::2], words[1::2], strict=True))
        if option == "-A" and asked.get("autoneg", pause["autoneg"]) == pause["autoneg"]:
            pause.update(asked)
        return "Pause parameters for eth0:\nAutonegotiate:\t{autoneg}\nRX:\t\t{rx}\nTX:\t\t{tx}\n".format(**pause)

    use_ethtool(monkeypatch, ethtool)
    journal = Undo(tmp_path, "ports")
    links.stop_flow_control(journal, "eth0")
    assert (pause["rx"], pause["tx"]) == ("off", "off")
    journal.replay()
    assert pause == found


@pytest.mark.parametrize("driver_name", ["irdma", "irdma.gen_2"])
def test_irdma_lets_go_of_an_e810_while_its_queues_are_changed(tmp_path, monkeypatch, card, driver_name):
    driver = tmp_path / "bus/auxiliary" / driver_name
    for path in (driver, card / "ice.roce.0"):
        path.mkdir(parents=True)
    (card / "ice.roce.0/driver").symlink_to(driver)
    counts = ["112"]

    def ethtool(option, _name, *words):
        if option == "-L":
            assert (driver / "unbind").read_text() == "ice.roce.0"
            assert not (driver / "bind").exists()
            counts.append(words[1])
        return CHANNELS.format(counts[-1])

    use_ethtool(monkeypatch, ethtool)
    journal = Undo(tmp_path, "dut")
    queues.set_queue_count(journal, "eth0", 2)
    assert queues.queue_count("eth0") == 2
    journal.replay()
    assert counts == ["112", "2", "112"]
    assert (driver / "bind").read_text() == "ice.roce.0"


def test_a_driver_with_one_queue_serves_one_worker_and_no_more(tmp_path, monkeypatch):
    use_ethtool(monkeypatch, lambda *_: "")
    queues.set_queue_count(Undo(tmp_path, "dut"), "eth0", 1)
    with pytest.raises(BenchError, match="cannot give it 2"):
        queues.set_queue_count(Undo(tmp_path, "dut"), "eth0", 2)


@pytest.mark.parametrize(
    ("handlers", "cpus"),
    [
        (["ice-0000:18:00.0:misc", "ice-eth0-TxRx-0", "ice-eth0-TxRx-1", None], ["0-7", "4", "6", "0-7"]),
        (["mlx5_async0@pci:0000:3b:00.0", *(f"mlx5_comp{n}@pci:0000:3b:00.0" for n in (0, 1))], ["0-7", "4", "6"]),
        (["eth0", "eth0-rx-0", "eth0-rx-1", "eth0-tx-0", "eth0-tx-1"], ["0-7", "4", "6", "4", "6"]),
        (["ena-mgmnt@pci:0000:00:06.0", "eth0-Tx-Rx-0", "eth0-Tx-Rx-1"], ["0-7", "4", "6"]),
        (["virtio1-config", "virtio1-input.0", "virtio1-output.0", "virtio1-input.1"], ["0-7", "4", "4", "6"]),
        (["eth0-fp-0", None, "eth0-fp-1"], ["4", "0-7", "6"]),
    ],
)
def test_each_queue_interrupts_its_own_cpu_for_the_run(tmp_path, card, handlers, cpus):
    files = [tmp_path / f"irq/{irq}/smp_affinity_list" for irq in range(98, 98 + len(handlers))]
    for file, handler in zip(files, handlers, strict=True):
        (file.parent / (handler or "")).mkdir(parents=True)
        (card / "msi_irqs" / file.parent.name).touch()
        file.write_text("0-7")
    journal = Undo(tmp_path, "dut")
    queues.steer_interrupts(journal, queues.pci_folder("eth0"), [4, 6])
    assert [file.read_text() for file in files] == cpus
    assert queues.interrupt_cpus(card) == {4, 6}
    journal.replay()
    assert {file.read_text() for file in files} == {"0-7"}


def test_a_pool_that_a_program_grew_shrinks_back_and_none_grows(tmp_path, monkeypatch):
    monkeypatch.setattr(undo, "NUMA_NODES", tmp_path)
    pools = [tmp_path / f"node{node}/hugepages/hugepages-2048kB/nr_hugepages" for node in range(3)]
    for pool, pages in zip(pools, (0, 830, 40), strict=True):
        pool.parent.mkdir(parents=True)
        pool.write_text(str(pages))
    journal = Undo(tmp_path, "dut")
    journal.keep_hugepage_pools()
    pools[0].write_text("28")
    pools[2].write_text("12")
    journal.replay()
    assert [pool.read_text() for pool in pools] == ["0", "830", "12"]


@pytest.mark.parametrize(("device", "frames"), [("8086:10fb", None), ("15b3:101d", [70, 0, 70, 0])])
def test_l3fwd_believes_queue_counters_only_where_the_card_keeps_them_apart(tmp_path, monkeypatch, device, frames):
    """An X520 adds all its queues' frames to the first one's counter, which looks like an idle worker."""
    monkeypatch.setattr(dpdk, "device_id", lambda _: device)
    monkeypatch.setattr(dpdk.Telemetry, "ask", lambda *_: {"rx_q0_packets": 70, "rx_q1_packets": 0})
    startup = {"driver": "vfio-pci", "rx_queues": 2, "ports": [{"pci": "0000:18:00.0"}, {"pci": "0000:18:00.1"}]}
    (tmp_path / "argv").touch()
    assert dpdk.L3fwdDut(tmp_path, {"startup": startup, "config": {}}).runtime()["workers"] == frames


PLANNED = Layout(worker_cpus=(2, 30), rx_queues=(1, 1), main_cpu=1, irq_cpus=(3, 4))


@pytest.mark.parametrize(
    ("seen", "differences"),
    [
        (Layout((30, 2), (1, 1), main_cpu=1, irq_cpus=(3, 4)), []),
        (Layout((), (1, 1)), ["it has no worker, not 2 workers on CPUs 2,30"]),
        (Layout((2, 3), (1, 1)), ["it has 2 workers on CPUs 2-3, not 2 workers on CPUs 2,30"]),
        (Layout((2, 30), (1, 4)), ["its receive queues on side1 number 4, not 1"]),
        (Layout((2, 30), (1, 1), main_cpu=0), ["its main thread is on CPU 0, not 1"]),
        (Layout((2, 30), (1, 1), irq_cpus=(0, 3)), ["its ports interrupt CPUs 0,3, not 3-4"]),
    ],
)
def test_each_difference_from_the_planned_layout_is_named(seen, differences):
    assert seen.differences(PLANNED) == differences
