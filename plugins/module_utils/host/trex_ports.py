"""Getting PCI ports ready for TRex, as its own launcher would. Every change is undone when the server stops."""

from __future__ import annotations

from typing import Any

from . import pci
from .cards import family_of
from .nic_facts import nic_facts
from .ports import prepare_interface
from .shell import run
from .siblings import check_siblings, kernel_siblings
from .undo import Undo

LAUNCHER_MTU = 9238
# PCIe's Device Control register holds the largest read request as a power of two, counted from 128 bytes.
DEVICE_CONTROL, READ_REQUEST_MASK, READ_REQUEST_SHIFT, SMALLEST_READ_BYTES = "CAP_EXP+8.w", 0x7000, 12, 128


def take_ports(undo: Undo, addresses: list[str]) -> list[str]:
    """Return the arguments that TRex needs for these ports' cards."""
    nics = nic_facts()
    check_siblings(nics, addresses, for_trex=True)
    for address in (*addresses, *(nic["pci"] for nic in kernel_siblings(nics, addresses))):
        undo.take_port({"pci": address}, pci.VFIO)
    arguments: list[str] = []
    for nic in (nic for nic in nics if nic["pci"] in addresses):
        family = family_of(device_id=nic.get("device_id"), driver=nic.get("driver"))
        arguments += family.trex.arguments
        if family.bifurcated and nic["interface"]:
            _prepare_kernel_side(undo, nic)
        if family.trex.max_read_request_bytes and not nic.get("physfn"):
            _set_read_request(undo, nic["pci"], family.trex.max_read_request_bytes)
    return list(dict.fromkeys(arguments))


def _prepare_kernel_side(undo: Undo, nic: dict[str, Any]) -> None:
    """The kernel's settings hold for a port that DPDK shares with it, and DPDK leaves its own MTU behind."""
    undo.later("ip", "link", "set", "dev", nic["interface"], "mtu", nic["mtu"])
    prepare_interface(undo, nic, LAUNCHER_MTU)


def _set_read_request(undo: Undo, address: str, size_bytes: int) -> None:
    """Let the card fetch frames from memory in larger pieces."""
    wanted = ((size_bytes // SMALLEST_READ_BYTES).bit_length() - 1) << READ_REQUEST_SHIFT
    found = int(run("setpci", "-s", address, DEVICE_CONTROL), 16) & READ_REQUEST_MASK
    if found in (0, wanted):  # A hypervisor shows 0 where a guest may not change it.
        return
    undo.later("setpci", "-s", address, f"{DEVICE_CONTROL}={found:04x}:{READ_REQUEST_MASK:04x}")
    run("setpci", "-s", address, f"{DEVICE_CONTROL}={wanted:04x}:{READ_REQUEST_MASK:04x}")
