"""What TRex's stateless and stateful modes share: the client, the ports, and what a result says of the server."""

from __future__ import annotations

import importlib
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, ClassVar

from ..errors import BenchError
from ..host.trex_server import PUBLISHER_PORT, RPC_PORT, running_arguments
from ..values import integer, number
from .base import NO_ARP, PAUSE_COUNTER, PAUSED, Generator, await_silence
from .traffic import Traffic

CLIENT_PATH = "automation/trex_control_plane/interactive"
CHECK_EVERY_S = 0.1
LINK_WAIT_S = 15.0
DEFAULT_TOLERANCE_S = 10e-6  # CSIT's.
USUAL_CATCH_UP_S = 100e-6  # A core that is further behind than this stretches its trial, unless it is told otherwise.


class TrexBase(Generator):
    """A subclass imports the client's package as `_api`, and calls `_connect` with a client of its mode."""

    options: ClassVar[tuple[str, ...]] = ("dir", "ports", "rpc_port", "publisher_port", "tolerance_s", "link_gbps")
    role = "trex"
    _api: Any

    def __init__(self, spec: dict[str, Any], traffic: Traffic | None) -> None:
        super().__init__({"ports": [0, 1], **spec}, traffic)
        self._traffic = self._two_port_traffic()
        self._ids = [integer(port, "generator.ports") for port in self.ports]
        tolerance_s = spec.get("tolerance_s", DEFAULT_TOLERANCE_S)
        self._tolerance_s = number(tolerance_s, "generator.tolerance_s", "s", high=0.1)
        self._link_gbps = number(spec.get("link_gbps", 0), "generator.link_gbps", "gbps")
        self._rpc_port = integer(spec.get("rpc_port", RPC_PORT), "generator.rpc_port", high=65535)
        publisher_port = spec.get("publisher_port", PUBLISHER_PORT)
        self._publisher_port = integer(publisher_port, "generator.publisher_port", high=65535)
        if any(direction.gateway and not direction.dst_mac for direction in self._traffic.directions):
            raise BenchError(f"TRex {NO_ARP}")

    def arrived(self) -> int:
        return sum(port["ipackets"] for port in self._read().values())

    def _connect(self, client_class: Any, cleanup: ExitStack) -> None:
        self._client = client_class(server="127.0.0.1", sync_port=self._rpc_port, async_port=self._publisher_port)
        self._client.connect()
        cleanup.callback(self._disconnect)

    def _disconnect(self) -> None:
        with suppress(self._api.STLError):
            self._client.disconnect(stop_traffic=True, release_ports=True)

    def _await_links(self) -> list[dict[str, Any]]:
        """Return what the server says of each port."""
        deadline = time.monotonic() + LINK_WAIT_S
        while down := [port for port in self._client.get_port_info(self._ids) if port["link"] != "UP"]:
            if time.monotonic() > deadline:
                raise BenchError(f"TRex port {down[0]['index']} ({down[0]['pci_addr']}) has no link; check its cable")
            time.sleep(0.1)
        ports: list[dict[str, Any]] = self._client.get_port_info(self._ids)
        for port in ports:
            if float(port["speed"]) < self._link_gbps:
                raise BenchError(
                    f"TRex port {port['index']} ({port['pci_addr']}) came up at {port['speed']:g} Gbps,"
                    f" not {self._link_gbps:g};"
                    " check the cable, or set the port's gbps in the inventory"
                )
        return ports

    def _aim(self, dst_macs: dict[int, str]) -> None:
        """Set where these ports send the frames that name no destination of their own."""
        self._client.set_service_mode(ports=self._ids, enabled=True)
        for port, mac in dst_macs.items():
            self._client.set_l2_mode(port, mac)
        self._client.set_service_mode(ports=self._ids, enabled=False)

    def _get_ready(self, ports: list[dict[str, Any]]) -> dict[str, Any]:
        """Do the last steps of `open`, and return what a result records of the server."""
        client = self._client
        await_silence(lambda: {f"TRex port {port}": each["ipackets"] for port, each in self._read().items()})
        names = client.get_xstats(self._ids[0]) if hasattr(client, "get_xstats") else ()  # Old clients lack it.
        self._counts_pauses = any(map(PAUSE_COUNTER.fullmatch, names))
        if hasattr(client, "set_global_cfg"):
            # On a shared CPU a core stalls now and then. It may make good as much as the trial would forgive.
            client.set_global_cfg({"sched_max_stretch": max(USUAL_CATCH_UP_S, self._tolerance_s)})
        self._cores: int = client.get_server_system_info()["dp_core_count_per_port"]
        return {
            "version": client.get_server_version()["version"],
            "drivers": [port["driver"] for port in ports],
            "cores": self._cores,
            "arguments": running_arguments(self._rpc_port),
            "tolerance_s": self._tolerance_s,
        }

    def _read(self) -> dict[int, Any]:
        """Return each port's counters."""
        client = self._client
        if not hasattr(client.ports[self._ids[0]], "get_port_stats"):  # Old clients have only this slower way.
            return {port: each for port, each in client.get_stats(ports=self._ids).items() if port in self._ids}
        stats = {port: client.ports[port].get_port_stats() for port in self._ids}
        batch = importlib.import_module("trex.common.stats.trex_stats").StatsBatch
        if not (answer := batch.update(stats.values(), client.conn.rpc)):
            raise self._api.STLError(answer)
        return {port: each.to_dict() for port, each in stats.items()}

    def _pauses(self) -> int:
        if not self._counts_pauses:
            return 0
        counters = (each for port in self._ids for each in self._client.get_xstats(port).items())
        return sum(count for name, count in counters if PAUSE_COUNTER.fullmatch(name))

    def _spoiled_by_pauses(self, before: int) -> str | None:
        return PAUSED if self._pauses() != before else None

    @contextmanager
    def _errors(self, what: str) -> Iterator[None]:
        try:
            yield
        except self._api.STLError as error:
            without_colours = re.sub(r"\x1b\[[\d;]*m|\*\*\*", "", error.brief())
            raise BenchError(f"{what}: {' '.join(without_colours.split())}") from None


def import_client(directory: str | None) -> Any:
    """Import the client that came with the server, or with no folder, the one that is installed."""
    if directory:
        sys.path.insert(0, os.path.join(directory, CLIENT_PATH))
    try:
        return importlib.import_module("trex_stl_lib.api")
    except ImportError as error:
        raise BenchError(
            f"cannot import TRex's client with {sys.executable}: {error}; check generator.dir, or run the role trex"
        ) from None
