"""The ring of cables that a test's frames follow."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from .inventory import Node, Port, Testbed


@dataclass(frozen=True)
class Hop:
    node: Node
    ports: tuple[Port, Port]


@dataclass(frozen=True)
class Path:
    tg_ports: tuple[Port, Port]
    hops: tuple[Hop, ...]

    @property
    def dut_ports(self) -> list[Port]:
        return [port for hop in self.hops for port in hop.ports]

    @property
    def ports(self) -> list[Port]:
        """In the order of travel, so that each pair is one cable."""
        return [self.tg_ports[0], *self.dut_ports, self.tg_ports[1]]

    @property
    def nic(self) -> str:
        return (self.dut_ports or self.tg_ports)[0].nic


def rings(testbed: Testbed, through: tuple[Node, ...]) -> Iterator[Path]:
    """Yield, in the inventory's order, each way from the TG through all these DUTs on one NIC model, and back."""

    def extend(first: Port, hops: tuple[Hop, ...]) -> Iterator[Path]:
        entry = testbed.peer(hops[-1].ports[1] if hops else first)
        left = [node for node in through if all(node is not hop.node for hop in hops)]
        if not left and entry.host == testbed.tg.name:
            yield Path((first, entry), hops)
        for node in (node for node in left if node.name == entry.host):
            model = (hops[0].ports[0] if hops else entry).nic
            for out in node.ports:
                if out != entry and out.nic == entry.nic == model and out.vf == entry.vf:
                    yield from extend(first, (*hops, Hop(node, (entry, out))))

    for port in testbed.tg.ports:
        yield from extend(port, ())


def suits(port: Port, driver: str) -> bool:
    if driver == "vfio-pci":
        return bool(port.pci) and not port.limits.family.bifurcated
    if driver == "iavf":
        return bool(port.pci) and port.vf and not port.limits.family.bifurcated
    if driver == "rdma":  # A representor has no address of its own.
        return bool(port.pci or port.interface) and port.limits.family.mlx5
    return driver == "none" or bool(port.pci or port.interface)
