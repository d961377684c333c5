"""PROX's swap mode as a DUT. It opens no control socket, and is read through DPDK's telemetry."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

from ..host.prox_config import READY, Section, prox_config
from .dpdk import DpdkDut


class ProxDut(DpdkDut):
    kind = "prox"
    ready_text = READY

    def command(self, eal: list[str]) -> list[str]:
        startup, ids = self.startup, self._ids
        tasks: dict[int, list[Section]] = defaultdict(list)
        sides = [side for side in (0, 1) for _ in range(startup["rx_queues"])]  # Each task gets queues of its own.
        for index, side in enumerate(sides):
            out = startup["ports"][1 - side]
            tasks[startup["workers"][index % len(startup["workers"])]].append(
                {"mode": self.config["mode"].strip(), "rx port": f"p{ids[side]}", "tx port": f"p{ids[1 - side]}"}
                | {"src mac": out["mac"], "dst mac": out["peer_mac"]}
            )
        port = {"rx desc": startup["descriptors"], "tx desc": startup["descriptors"], "mtu size": startup["mtu"]}
        (self.folder / "prox.cfg").write_text(prox_config(eal, [port, port], startup["main_cpu"], tasks))
        return [startup["program"], *self.arguments(ids)]

    def arguments(self, ids: list[int]) -> list[str]:
        return ["-f", str(self.folder / "prox.cfg"), "-o", "none", "-l", "/dev/null"]

    def version(self) -> str:
        own = re.search(r"=== prox (\S+)", self.daemon.log.read_text(errors="replace"))
        return f"{own[1] if own else 'unknown'} on DPDK {super().version()}"

    def runtime(self) -> dict[str, Any]:
        found = super().runtime()
        found["details"]["configuration"] = (self.folder / "prox.cfg").read_text()
        return found
