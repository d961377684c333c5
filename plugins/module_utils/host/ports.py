"""Getting a node's kernel ports ready for a run, and finding where their cables end."""

from __future__ import annotations

import select
import socket
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from . import pci
from .cards import family_of
from .links import remember_link, stop_flow_control, stop_lldp
from .nic_facts import NET, nic_facts
from .shell import read, run, wait_until
from .undo import Undo

ETHERTYPE = 0x88B5  # IEEE's, for local experiments.
HEADER = b"\xff" * 6
PATIENCE_S = 15.0


def claim(undo: Undo, ports: list[dict[str, Any]], mtu: int, token: str) -> dict[str, str]:
    """Prepare the ports that are `used`. Return the label heard on each port that heard one."""
    interfaces = {}
    for port in ports:
        if port["used"] and port["needs_kernel"]:
            undo.take_port(port, pci.KERNEL)
    nics = nic_facts()
    for port in ports:
        key = "pci" if port.get("pci") else "interface"
        nic = next((nic for nic in nics if nic[key] == port[key] and nic["interface"]), None)
        if nic and port["used"]:
            prepare_interface(undo, nic, mtu)
        if nic and (port["used"] or nic["link"]):
            interfaces[nic["interface"]] = port
    used = [name for name, port in interfaces.items() if port["used"]]
    wait_until(lambda: all(read(NET / name / "carrier") == "1" for name in used), PATIENCE_S)
    return _exchange_labels(interfaces, token)


def prepare_interface(undo: Undo, nic: dict[str, Any], mtu: int) -> None:
    """Bring a port up, silent and ready for any frame. Those of an L2 test are addressed to neither end's port."""
    name = nic["interface"]
    ipv6 = Path(f"/proc/sys/net/ipv6/conf/{name}/disable_ipv6")
    if read(ipv6) == "0" and not nic["in_use"]:
        undo.write(ipv6, 1)
    remember_link(undo, name)
    if nic["mtu"] < mtu:
        run("ip", "link", "set", "dev", name, "mtu", mtu)
    if nic["flow_control"]:
        stop_flow_control(undo, name)
    if lldp := family_of(driver=nic.get("driver")).lldp:
        stop_lldp(undo, name, lldp)
    run("ip", "link", "set", "dev", name, "promisc", "on", "up")


def _exchange_labels(interfaces: dict[str, dict[str, Any]], token: str) -> dict[str, str]:
    """Send each port's label until every port whose peer does the same has heard one."""
    heard: dict[str, str] = {}
    awaited = {
        port["label"] for name, port in interfaces.items() if port["peer_talks"] and read(NET / name / "carrier") == "1"
    }
    with ExitStack() as cleanup:
        sockets = {}
        for name, port in interfaces.items():
            sock = cleanup.enter_context(socket.socket(socket.AF_PACKET, socket.SOCK_RAW))
            sock.bind((name, ETHERTYPE))
            sockets[sock] = port
        deadline = time.monotonic() + PATIENCE_S if awaited else 0
        while time.monotonic() < deadline:
            for sock, port in sockets.items():
                header = HEADER + sock.getsockname()[4] + ETHERTYPE.to_bytes(2, "big")
                with suppress(OSError):
                    if port["used"]:
                        sock.send(header + f"{token} {port['label']}".encode().ljust(64, b"\0"))
            time.sleep(0.02)
            for sock in select.select(list(sockets), [], [], 0)[0]:
                with suppress(OSError):
                    sender, _, label = sock.recv(512)[14:].rstrip(b"\0").decode(errors="replace").partition(" ")
                    if sender == token:
                        heard[sockets[sock]["label"]] = label
            if awaited <= heard.keys():
                deadline = min(deadline, time.monotonic() + 0.1)  # The peer may have only just begun to listen.
    return heard
