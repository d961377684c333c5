"""What the DPDK programs share: how they are given ports, and their telemetry socket."""

from __future__ import annotations

import json
import shutil
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import BenchError
from .daemon import Daemon


def port_ids(addresses: Sequence[str]) -> list[int]:
    """Return DPDK's number for each port. It numbers PCI ports in order of address, and others as they were given."""
    order = sorted(range(len(addresses)), key=addresses.__getitem__)
    return [order.index(index) for index in range(len(addresses))]


def pci_arguments(addresses: Sequence[str]) -> list[str]:
    return ["--huge-unlink", *(f"--allow={address}" for address in addresses)]


def virtual_arguments(devices: Sequence[str], memory_mb: int = 512) -> list[str]:
    return ["--no-huge", "-m", str(memory_mb), "--no-pci", *devices]


class Telemetry:
    """Of the program that was started with this `--file-prefix`, or has this runtime folder."""

    def __init__(self, prefix: str, daemon: Daemon) -> None:
        self._folder, self._daemon = Path("/var/run/dpdk", prefix), daemon

    @contextmanager
    def _connected(self) -> Iterator[tuple[socket.socket, dict[str, Any]]]:
        try:
            with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as sock:
                sock.settimeout(30)
                sock.connect(f"{self._folder}/dpdk_telemetry.v2")
                yield sock, json.loads(sock.recv(1024))
        except (OSError, ValueError) as error:
            raise BenchError(f"{self._daemon.name} does not answer: {error}") from None

    def version(self) -> str:
        with self._connected() as (_, greeting):
            return str(greeting["version"]).removeprefix("DPDK ")

    def pid(self) -> int:
        """Return the program's own process, which may be the child of a script that the user gave."""
        with self._connected() as (_, greeting):
            return int(greeting["pid"])

    def ask(self, command: str, port: int) -> dict[str, Any]:
        with self._connected() as (sock, _):
            sock.send(f"{command},{port}".encode())
            answer = json.loads(sock.recv(1 << 16))[command]
        if answer is None:
            raise BenchError(
                f"{self._daemon.name} started without one of its ports. Its log ends:\n{self._daemon.tail()}"
            )
        return dict(answer)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
