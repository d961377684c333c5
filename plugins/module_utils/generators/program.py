"""A generator's DPDK program on this host. It has its ports for one measurement, and ends with it."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from ..errors import BenchError, unknown
from ..host import pci
from ..host.daemon import RUN_DIR_VARIABLE, Daemon
from ..host.dpdk import Telemetry, port_ids
from ..host.generator_folder import clear_slot
from ..host.nic_facts import NET
from ..host.shell import read, run, wait_until
from ..host.undo import Undo
from ..values import pci_address
from .base import PAUSE_COUNTER

START_S = 180


def is_pci(port: object) -> bool:
    """An interface's name cannot hold a colon."""
    return ":" in str(port)


def interface_mac(interface: str) -> int:
    return int(read(NET / interface / "address", "0").replace(":", ""), 16)


class Program:
    def __init__(self, name: str, directory: object, ports: Sequence[str], slot: str, cleanup: ExitStack) -> None:
        self.name, self.path = name, Path(str(directory), name.lower()).resolve()
        if not (self.path.is_file() and os.access(self.path, os.X_OK)):
            raise BenchError(f"{directory} holds no program {name.lower()}; set generator.dir to a build of {name}")
        if os.geteuid():
            raise BenchError(f"{name} needs root; set become: true")
        self.addresses = [pci_address(port, "generator.ports") for port in ports if is_pci(port)]
        self.interfaces = [] if self.addresses else list(ports)
        self.ids = port_ids(self.addresses or [""] * len(ports))
        for interface in self.interfaces:
            if interface not in os.listdir(NET):
                raise unknown("interface", interface, os.listdir(NET))
        self._mtus = {interface: int(read(NET / interface / "mtu")) for interface in self.interfaces}

        node = Path(os.environ.get(RUN_DIR_VARIABLE) or cleanup.enter_context(tempfile.TemporaryDirectory()))
        clear_slot(node, slot)
        cleanup.callback(clear_slot, node, slot)
        self.folder, self.daemon = node / slot, Daemon(node, slot)
        self.folder.mkdir(mode=0o700)
        self.daemon.name, self.prefix = name, f"{node.name}-{slot}"
        self.telemetry = Telemetry(self.prefix, self.daemon)
        cleanup.callback(self.telemetry.remove)
        undo = Undo(node, slot)
        for address in self.addresses:
            undo.take_port({"pci": address}, pci.VFIO)
        for interface, mtu in self._mtus.items():
            undo.later("ip", "link", "set", "dev", interface, "mtu", mtu)
            if not int(read(NET / interface / "flags"), 16) & 0x100:
                undo.later("ip", "link", "set", "dev", interface, "promisc", "off")

    def check_mtu(self, needed: int) -> None:
        for interface, mtu in self._mtus.items():
            if mtu < needed:
                raise BenchError(f"{interface} has an MTU of {mtu}, and the largest frame needs {needed}")

    def start(self, argv: Sequence[object], ready: Callable[[], object]) -> None:
        with suppress(PermissionError):
            os.nice(-15)  # For both, or the program would starve its own controller on a shared CPU.
        if not shutil.which("setpriv"):
            raise BenchError("the program 'setpriv' is not installed; it is part of util-linux")
        self.daemon.start(["setpriv", "--pdeathsig", "KILL", *argv], ready, START_S, cwd=str(self.path.parent))
        for interface, mtu in self._mtus.items():  # DPDK has set its own.
            run("ip", "link", "set", "dev", interface, "mtu", mtu)

    def control_threads(self) -> list[int]:
        """Return those that neither send nor receive."""
        tasks = Path(f"/proc/{self.daemon.pid}/task").iterdir()
        return [int(task.name) for task in tasks if "-worker" not in read(task / "comm")]

    def await_links(self, least_gbps: float) -> list[int]:
        """Return each port's MAC address."""
        for name, port in zip(self.addresses or self.interfaces, self.ids):
            if not wait_until(lambda: self.telemetry.ask("/ethdev/link_status", port)["status"] == "UP", 15):  # noqa: B023
                raise BenchError(f"{self.name}'s port {name} has no link; check its cable")
            check_speed(
                f"{self.name}'s port {name}", self.telemetry.ask("/ethdev/link_status", port)["speed"], least_gbps
            )
        infos = (self.telemetry.ask("/ethdev/info", port) for port in self.ids)
        return list(map(interface_mac, self.interfaces)) or [
            int(info["mac_addr"].replace(":", ""), 16) for info in infos
        ]

    def pauses(self) -> int:
        counters = (self.telemetry.ask("/ethdev/xstats", port) for port in self.ids if self.addresses)
        return sum(count for each in counters for name, count in each.items() if PAUSE_COUNTER.fullmatch(name))

    def kernel_received(self) -> list[int]:
        """DPDK does not count what overflows a packet socket, and the interface does."""
        return [int(read(NET / interface / "statistics/rx_packets")) for interface in self.interfaces]


def check_speed(port: str, found_mbps: float, least_gbps: float) -> None:
    if 0 < found_mbps / 1000 < least_gbps:
        raise BenchError(
            f"{port} came up at {found_mbps / 1000:g} Gbps, not {least_gbps:g};"
            " check the cable, or set the port's gbps in the inventory"
        )
