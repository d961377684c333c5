"""What every kind of DUT does: start, take a configuration, and show its counters."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

from ..errors import BenchError
from ..functions.registry import RUNTIMES
from ..host import pci
from ..host.daemon import Daemon
from ..host.nic_facts import nic_facts
from ..host.ports import prepare_interface
from ..host.shell import run
from ..host.undo import Undo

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
        return names

    def match_channels(self, names: list[str | None]) -> None:
        """Frames that the NIC steers to a queue with no XDP socket would go to the kernel."""
        for name, port in zip(names, self.startup["ports"]):
            if port["pci"]:
                had = re.findall(r"Combined:\s+(\d+)", run("ethtool", "-l", name))[-1]
                self.undo.later("ethtool", "-L", name, "combined", had)
                run("ethtool", "-L", name, "combined", self.startup["rx_queues"])

    def port_driver(self) -> str:
        return pci.VFIO if self.startup["driver"] in (pci.VFIO, "iavf") else pci.KERNEL

    def check_speeds(self, found_gbps: list[float]) -> None:
        for port, gbps in zip(self.startup["ports"], found_gbps):
            if 0 < gbps < port["gbps"]:
                raise BenchError(
                    f"{port['pci']} came up at {gbps:g} Gbps, not {port['gbps']:g}; check the cable,"
                    " or set the port's gbps"
                )
