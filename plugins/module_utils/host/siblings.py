"""Cards whose ports share registers, so that DPDK on one port disturbs the kernel's driver on another.

DPDK's i40e driver rewrites the card's global registers. The kernel's driver spoils TRex's filters and counters in turn,
which is why TRex's own launcher refuses such a card (trex-core issue 413).
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ..errors import BenchError
from .cards import family_of

Nic = dict[str, Any]


def kernel_siblings(nics: list[Nic], addresses: Collection[str]) -> list[Nic]:
    """List the other ports of these ports' cards that the kernel drives, where the card's ports share registers."""
    found: dict[str, Nic] = {}
    for taken in (nic for nic in nics if nic["pci"] in addresses and not nic.get("physfn")):
        family = family_of(device_id=taken.get("device_id"), driver=taken.get("driver"))
        if not family.trex.needs_whole_card:
            continue
        for nic in nics:
            on_card = nic["pci"] and _slot(nic["pci"]) == _slot(taken["pci"])
            if on_card and nic["pci"] not in addresses and nic.get("driver") in family.kernel_drivers:
                found.setdefault(nic["pci"], nic)
    return list(found.values())


def check_siblings(
    nics: list[Nic], addresses: Collection[str], *, for_trex: bool, kernel_ports: Collection[str] = ()
) -> None:
    """Refuse to give ports to DPDK while the host needs another port of their card.

    For its run TRex takes the card's idle ports from the kernel too. So they must have no VFs, and must not be among
    `kernel_ports`, the ports that a DUT on the same machine takes from the kernel and gives back.
    """
    for address in addresses:
        for sibling in kernel_siblings(nics, [address]):
            if sibling["pci"] in addresses:
                continue
            shared = f"{address} is on one card with {sibling['pci']}"
            if sibling["management"] or sibling["in_use"]:
                need = "carries the management connection" if sibling["management"] else "the host is using"
                raise BenchError(
                    f"{shared}, which {need}; DPDK would change registers that the two share, so use another card"
                )
            if for_trex and sibling.get("num_vfs"):
                raise BenchError(
                    f"{shared}, which has VFs; TRex needs the whole card, so remove them or make them on another card"
                )
            if for_trex and sibling["pci"] in kernel_ports:
                raise BenchError(
                    f"{shared}, which is a DUT's port; TRex needs the whole card out of the kernel's hands,"
                    " so give the DUT another card, or keep its ports on vfio with vfio_devices"
                )


def _slot(address: str) -> str:
    return address.rpartition(".")[0]
