"""A kernel interface's receive queues, and the CPUs that take their interrupts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import BenchError
from ..values import cpu_list
from .cards import family_of
from .nic_facts import NET, link_name
from .shell import read, run
from .undo import Undo

IRQS = Path("/proc/irq")
# As in i40e-eth0-TxRx-3, eth0-Tx-Rx-3, eth0-rx-3, mlx5_comp3@pci:0000:3b:00.0 and virtio1-input.3.
_QUEUE_IRQ = re.compile(r"(?:txrx|[-_][rt]x|_comp|input|output)[-.]?(\d+)(?:@.*)?$", re.IGNORECASE)


def pci_folder(name: str) -> Path | None:
    """Return the folder in sysfs of the card behind an interface. A virtio interface hangs one level below it."""
    device = (NET / name / "device").resolve()
    return next((folder for folder in (device, device.parent) if link_name(folder / "subsystem") == "pci"), None)


def _channels(name: str, prefix: Sequence[str] = ()) -> dict[str, int]:
    current = run(*prefix, "ethtool", "-l", name, check=False).partition("Current")[2]
    return {kind: int(count) for kind, count in re.findall(r"^(RX|TX|Combined):\s+([1-9]\d*)", current, re.MULTILINE)}


def queue_count(name: str, prefix: Sequence[str] = ()) -> int:
    """Ask the driver, since sysfs shows twice too many for mlx5 before Linux 6.1. One that cannot say has one queue.

    `prefix` is the command that enters the interface's namespace.
    """
    channels = _channels(name, prefix)
    return channels.get("Combined", 0) + channels.get("RX", 0) or 1


def set_queue_count(undo: Undo, name: str, count: int) -> None:
    if queue_count(name) == count:
        return
    found = _channels(name)
    if not found:
        raise BenchError(f"{name} has one receive queue and its driver cannot give it {count}; ask for fewer cores")
    kinds = ["Combined"] if "Combined" in found else list(found)
    _unbind_rdma(undo, name)
    undo.later("ethtool", "-L", name, *(word for kind in kinds for word in (kind.lower(), found[kind])))
    run("ethtool", "-L", name, *(word for kind in kinds for word in (kind.lower(), count)))


def _unbind_rdma(undo: Undo, name: str) -> None:
    """An E810 keeps its queues while irdma is bound. Only this port's RDMA device goes, and the module stays."""
    card = pci_folder(name)
    rdma_driver = family_of(driver=link_name(card / "driver")).rdma_driver if card else None
    if not card or not rdma_driver:
        return
    for link in card.glob("*/driver"):
        driver, device = link.resolve(), link.parent.name
        if driver.name.startswith(rdma_driver):
            undo.write_later(driver / "bind", device)
            (driver / "unbind").write_text(device)


def queue_interrupts(card: Path) -> dict[int, int]:
    """Map each interrupt that serves a queue to that queue's number. Where no name tells, all are numbered in order."""
    handlers = {
        irq: [path.name for path in (IRQS / str(irq)).glob("*") if path.is_dir()]
        for irq in sorted(int(path.name) for path in card.glob("msi_irqs/*"))
    }
    named = {irq: int(found[1]) for irq in handlers for name in handlers[irq] if (found := _QUEUE_IRQ.search(name))}
    return named or {irq: index for index, irq in enumerate(irq for irq in handlers if handlers[irq])}


def steer_interrupts(undo: Undo, card: Path, cpus: Sequence[int]) -> None:
    """Give queue N to the Nth CPU. Drivers ask for their interrupts anew whenever the port's rings change."""
    for irq, queue in queue_interrupts(card).items():
        with suppress(OSError):  # The kernel manages this one. Reading the CPUs back shows whether that matters.
            undo.write(IRQS / str(irq) / "smp_affinity_list", cpus[queue % len(cpus)])


def interrupt_cpus(card: Path) -> set[int]:
    lists = (read(IRQS / str(irq) / "smp_affinity_list") for irq in queue_interrupts(card))
    return {cpu for text in lists for cpu in cpu_list(text, "an interrupt's CPUs")}


def pause_irqbalance(undo: Undo) -> None:
    """It would move the ports' interrupts, and the work that they bring, to other CPUs."""
    if Path("/run/systemd/system").exists() and run("systemctl", "is-active", "irqbalance", check=False) == "active\n":
        undo.later("systemctl", "start", "irqbalance")
        run("systemctl", "stop", "irqbalance")
