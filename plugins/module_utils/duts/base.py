"""What every kind of DUT does: start, take a configuration, and show its counters."""

from __future__ import annotations

import json
import re
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

from ..errors import BenchError
from ..functions.registry import RUNTIMES
from ..host import pci
from ..host.daemon import Daemon
from ..host.links import keep_vlan_tags, remember_link
from ..host.nic_facts import nic_facts
from ..host.ports import prepare_interface
from ..host.queues import interrupt_cpus, pause_irqbalance, pci_folder, set_queue_count, steer_interrupts
from ..host.shell import run
from ..host.undo import Undo
from .layout import Layout

SIDES = ("side0", "side1")
"""A DUT's two ports, as templates name them. Frames from the TG's first port enter at side0."""


class Dut(ABC):
    """`spec` holds `startup`, whose change needs a restart, then `config` and `proofs` from the test's blocks."""

    kind: ClassVar[str]

    def __init__(self, folder: Path, spec: dict[str, Any]) -> None:
        self.folder, self.spec = folder, spec
        self.startup: dict[str, Any] = spec["startup"]
        self.config: dict[str, str] = spec["config"]
        self.daemon = Daemon(folder, self.kind)
        self.undo = Undo(folder, "dut")
        service = self.startup.get("functions")
        if service and service["program"] == self.kind == "vpp":  # Which build that is may change from test to test.
            service = {**service, "path": f"{self.startup['prefix']}/bin/vpp"}
        self.functions = RUNTIMES[service["runtime"]](folder, service) if service else None

    @abstractmethod
    def start(self) -> None:
        """Take the ports and start, with no configuration."""

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def configure(self) -> None: ...

    @abstractmethod
    def show(self, command: str) -> str:
        """Run a proof's command."""

    @abstractmethod
    def port_counters(self) -> list[dict[str, int]]:
        """Return `rx` and `tx` for each side."""

    @abstractmethod
    def runtime(self) -> dict[str, Any]:
        """Return `workers`, the frames that each handled, with any `metrics` and `details`."""

    @abstractmethod
    def layout(self) -> Layout | None:
        """Read its threads and queues back. None means that they are not ours to place."""

    def planned_layout(self) -> Layout:
        startup = self.startup
        return Layout(
            worker_cpus=tuple(startup["workers"]),
            rx_queues=(startup["rx_queues"],) * len(SIDES),
            main_cpu=startup["main_cpu"],
            irq_cpus=tuple(startup.get("irq_cpus") or startup["workers"]),
        )

    def act(self, values: dict[str, Any]) -> str:
        """Do an errand, whose sections are this object's `config`, and return what it printed."""
        self.configure()
        return ""

    def is_alive(self) -> bool:
        return self.daemon.pid is not None

    def reset(self) -> bool:
        """Drop the configuration without a restart, if this kind can."""
        return False

    def stop(self) -> None:
        self.daemon.stop()

    def proof_values(self, proofs: list[dict[str, Any]]) -> list[int]:
        """Sum the numbers that each pattern captures, or count its matches if it captures none."""
        shown = {command: self.show(command) for command in {proof["show"] for proof in proofs}}
        patterns = [re.compile(proof["match"], re.MULTILINE) for proof in proofs]
        found = [(pattern.groups, pattern.findall(shown[proof["show"]])) for pattern, proof in zip(patterns, proofs)]
        return [sum(map(int, matches)) if captures else len(matches) for captures, matches in found]

    def take_ports(self, driver: str) -> list[str | None]:
        """Bind both ports, and return their interfaces where the kernel keeps them."""
        names = [self.undo.take_port(port, driver) for port in self.startup["ports"]]
        if any(port["pci"] for port in self.startup["ports"]):  # A port that was rebound has lost its settings.
            for nic in nic_facts():
                if nic["interface"] and nic["interface"] in names:
                    prepare_interface(self.undo, nic, self.startup["mtu"])
        else:  # DPDK's af_packet driver, for one, changes them and does not change them back.
            for name in names:
                remember_link(self.undo, str(name))
        (self.folder / "interfaces").write_text(json.dumps(names))
        return names

    @property
    def interfaces(self) -> list[str]:
        """The names that `take_ports` returned, for a driver whose ports stay with the kernel."""
        return list(json.loads((self.folder / "interfaces").read_text()))

    def prepare_for_xdp(self) -> None:
        for name in self.interfaces:
            # Drivers refuse XDP while the MTU is larger than a page, as another test of the run may need it to be.
            run("ip", "link", "set", "dev", name, "mtu", self.startup["mtu"])
            # Frames that the card steers to a queue with no XDP socket would go to the kernel.
            set_queue_count(self.undo, name, self.startup["rx_queues"])
            if pci_folder(name):
                keep_vlan_tags(self.undo, name)

    def steer_xdp_interrupts(self) -> None:
        """Call this once the sockets are open. The second port's queues follow the first's on the CPUs."""
        cpus = list(self.planned_layout().irq_cpus or ())
        for index, card in enumerate(self._xdp_cards()):
            first = index * self.startup["rx_queues"] % len(cpus)
            pause_irqbalance(self.undo)
            steer_interrupts(self.undo, card, cpus[first:] + cpus[:first])

    def xdp_interrupt_cpus(self) -> tuple[int, ...] | None:
        return tuple(sorted({cpu for card in self._xdp_cards() for cpu in interrupt_cpus(card)})) or None

    def _xdp_cards(self) -> list[Path]:
        names = self.interfaces if self.startup["driver"] == "af_xdp" else []
        return [card for name in names if (card := pci_folder(name))]

    def port_driver(self) -> str:
        return pci.VFIO if self.startup["driver"] in (pci.VFIO, "iavf") else pci.KERNEL

    def check_speeds(self, found_gbps: list[float]) -> None:
        for port, gbps in zip(self.startup["ports"], found_gbps):
            if 0 < gbps < port["gbps"]:
                raise BenchError(
                    f"{port['pci']} came up at {gbps:g} Gbps, not {port['gbps']:g}; check the cable,"
                    " or set the port's gbps"
                )
