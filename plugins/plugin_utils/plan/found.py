"""The cards that discovery found, against those that the inventory names."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...module_utils.errors import BenchError
from ...module_utils.host.cards import CARDS, UNKNOWN, Family, card_with_id, family_of, family_of_vfs
from .inventory import Port
from .paths import Hop, Path
from .placement import Host

Nic = dict[str, Any]


def family_found(nic: Nic) -> Family:
    return family_of(device_id=nic.get("device_id"), driver=nic.get("driver"))


def check_model(port: Port, nic: Nic) -> None:
    """Refuse a card that is not the model named, whose limits and name the results would carry."""
    device_id, named = nic.get("device_id"), port.limits
    if not device_id or named.name not in CARDS or device_id in named.pci_ids:
        return
    if found := card_with_id(device_id):
        raise BenchError(
            f"{port}: the inventory says nic: {port.nic}, and the card is the model {found.name} (PCI ID {device_id});"
            f" set nic: {found.name}, or check the port's address"
        )
    # A VF, or a model that the table lacks, tells only its family.
    if family_found(nic) not in (UNKNOWN, named.family, family_of_vfs(named.family)):
        raise BenchError(
            f"{port}: the inventory says nic: {port.nic}, and the card has the PCI ID {device_id} and the driver"
            f" {nic.get('driver')}; name its model, or check the port's address"
        )


def path_as_found(path: Path, hosts: dict[str, Host]) -> Path:
    """Complete each port's card with the family that was found, and an unlisted one with its link's speed."""

    def nic_of(port: Port) -> Nic:
        key, device = ("pci", port.pci) if port.pci else ("interface", port.interface)
        nics = hosts[port.host].facts["nics"] if device and port.host in hosts else []
        return next((nic for nic in nics if nic[key] == device), {})

    def as_found(port: Port) -> Port:
        card, nic, peer = port.limits, nic_of(port), path.peer(port)
        if family_found(nic) != UNKNOWN and nic.get("pci"):
            card = replace(card, family=family_found(nic))
        if not card.gbps:
            speed_mbps = nic.get("speed_mbps") or nic_of(peer).get("speed_mbps") or 1000 * peer.limits.link_gbps
            if not speed_mbps:
                raise BenchError(f"{port}: neither end of the link '{port.link}' tells its speed; set the port's gbps")
            card = card.at_speed(speed_mbps / 1000)
        return replace(port, limits=card)

    def both(ports: tuple[Port, Port]) -> tuple[Port, Port]:
        return as_found(ports[0]), as_found(ports[1])

    return Path(tg_ports=both(path.tg_ports), hops=tuple(Hop(hop.node, both(hop.ports)) for hop in path.hops))
