"""The ring of cables that a test's frames follow."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ...module_utils.host.cards import UNKNOWN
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

    def peer(self, port: Port) -> Port:
        """Return the other end of this port's cable."""
        return next(end for end in self.ports if end.link == port.link and end != port)


def rings(testbed: Testbed, through: tuple[Node, ...], of_one_model: bool = True) -> Iterator[Path]:
    """Yield, in the inventory's order, each way from the TG through all these DUTs and back."""

    def extend(first: Port, hops: tuple[Hop, ...]) -> Iterator[Path]:
        entry = testbed.peer(hops[-1].ports[1] if hops else first)
        left = [node for node in through if all(node is not hop.node for hop in hops)]
        if not left and entry.host == testbed.tg.name:
            yield Path((first, entry), hops)
        for node in (node for node in left if node.name == entry.host):
            model = (hops[0].ports[0] if hops else entry).nic
            for out in node.ports:
                alike = out.nic == entry.nic == model and out.vf == entry.vf
                if out != entry and (alike or not of_one_model):
                    yield from extend(first, (*hops, Hop(node, (entry, out))))

    for port in testbed.tg.ports:
        yield from extend(port, ())


def driver_obstacle(port: Port, driver: str) -> str | None:
    """Say why a DUT cannot drive this port with this driver."""
    family = port.limits.family
    if driver == "none":
        return None
    if not (port.pci or port.interface):
        return (
            f"{port} has no pci or interface; give it one, or set testbed_dut: external for a box that is only measured"
        )
    if driver in ("rdma", "mlx5") and not family.mlx5:
        return f"the driver {driver} is for ConnectX cards, and {port} is {port.nic}"
    # rdma can do without, since a representor has no address of its own.
    if driver in ("vfio-pci", "iavf", "mlx5") and not port.pci:
        return f"the driver {driver} needs a PCI address, and {port} has only an interface"
    if driver == "vfio-pci" and family.bifurcated:
        return f"{port} must stay with its kernel driver, and cannot work on vfio-pci"
    if driver == "iavf" and not (port.vf and (family.iavf or family == UNKNOWN)):
        return f"the driver iavf is for VFs of Intel's 700 and 800 series, with vf: true, and {port} is not one"
    return None
