"""DPDK's testpmd and l3fwd as DUTs."""

from __future__ import annotations

import json
import re
from abc import abstractmethod
from typing import Any

from ..errors import BenchError
from ..host.af_packet import af_packet_device
from ..host.dpdk import Telemetry, pci_arguments, port_ids, virtual_arguments
from ..host.shell import wait_until
from .base import SIDES, Dut
from .ranges import expand


class DpdkDut(Dut):
    """The whole configuration is on the command line, so the program starts when it is configured."""

    ready_text = ""

    @abstractmethod
    def arguments(self, ids: list[int]) -> list[str]:
        """Return the program's own arguments, given DPDK's port number for each side."""

    @property
    def _ids(self) -> list[int]:
        virtual = self.startup["driver"] == "af_packet"
        return port_ids(["" if virtual else port["pci"] for port in self.startup["ports"]])

    @property
    def _telemetry(self) -> Telemetry:
        return Telemetry(self.folder.name, self.daemon)

    def start(self) -> None:
        self._names = self.take_ports(self.port_driver())

    def version(self) -> str:
        return self._telemetry.version()

    def command(self, eal: list[str]) -> list[str]:
        return [self.startup["program"], "--lcores", self._lcores(), *eal, "--", *self.arguments(self._ids)]

    def configure(self) -> None:
        startup = self.startup
        if startup["driver"] == "af_packet":
            mtu, queues = startup["mtu"], startup["rx_queues"]
            eal = virtual_arguments([af_packet_device(i, str(name), mtu, queues) for i, name in enumerate(self._names)])
        else:
            eal = pci_arguments([port["pci"] for port in startup["ports"]])
        argv = self.command(["--file-prefix", self.folder.name, *eal])
        self.daemon.start(["stdbuf", "-oL", *argv], lambda: self.ready_text in self.daemon.tail(500), 120)
        if not wait_until(
            lambda: all(self._telemetry.ask("/ethdev/link_status", i)["status"] == "UP" for i in self._ids), 15
        ):
            raise BenchError(f"a port has no link after 15 s. The log ends:\n{self.daemon.tail()}")
        self.check_speeds([self._telemetry.ask("/ethdev/link_status", i)["speed"] / 1000 for i in self._ids])
        (self.folder / "argv").write_text(" ".join(argv))

    def _lcores(self) -> str:
        return ",".join(
            f"{lcore}@{cpu}" for lcore, cpu in enumerate([self.startup["main_cpu"], *self.startup["workers"]])
        )

    def show(self, command: str) -> str:
        return json.dumps([self._telemetry.ask(command, port) for port in self._ids])

    def port_counters(self) -> list[dict[str, int]]:
        stats = [self._telemetry.ask("/ethdev/stats", port) for port in self._ids]
        return [{"rx": each["ipackets"], "tx": each["opackets"]} for each in stats]

    def _queue_frames(self) -> list[int] | None:
        """Some drivers, i40e among them, keep no counters for a queue."""
        frames = [
            n
            for port in self._ids
            for n in self._telemetry.ask("/ethdev/stats", port).get("q_ipackets", [])[: self.startup["rx_queues"]]
        ]
        return frames if any(frames) else None

    def runtime(self) -> dict[str, Any]:
        details = {"command": (self.folder / "argv").read_text(), "counters": self.show("/ethdev/stats")}
        return {"workers": self._queue_frames(), "details": details}

    def stop(self) -> None:
        super().stop()
        self._telemetry.remove()


class TestpmdDut(DpdkDut):
    kind = "testpmd"
    ready_text = "testpmd>"

    def arguments(self, ids: list[int]) -> list[str]:
        startup, queues = self.startup, self.startup["rx_queues"]
        buffers = len(SIDES) * queues * 2 * startup["descriptors"] + 4096
        words = ["--interactive", "--auto-start", "--burst=64", "--disable-link-check", f"--total-num-mbufs={buffers}"]
        words += [f"--nb-cores={len(startup['workers'])}", f"--rxq={queues}", f"--txq={queues}"]
        words += [f"--rxd={startup['descriptors']}", f"--txd={startup['descriptors']}"]
        if startup["jumbo"]:
            words.append("--mbuf-size=9600")
        if startup["jumbo"] and startup["driver"] != "af_packet":  # Its rings set its limit; it refuses any other.
            words.append(f"--max-pkt-len={startup['mtu'] + 18}")
        return words + self.config.get("arguments", "").split()

    def _queue_frames(self) -> list[int] | None:
        """With more than one queue a port, testpmd counts each itself, and lists those that had frames."""
        if self.startup["rx_queues"] == 1:
            return [side["rx"] for side in self.port_counters()]
        seen = len(self.daemon.log.read_text())
        self.daemon.tell("show fwd stats all")
        wait_until(lambda: "Accumulated" in self.daemon.log.read_text()[seen:], 10)
        busy = [int(n) for n in re.findall(r"Queue=.*\n\s*RX-packets: (\d+)", self.daemon.log.read_text()[seen:])]
        return busy + [0] * (len(SIDES) * self.startup["rx_queues"] - len(busy))


class L3fwdDut(DpdkDut):
    kind = "l3fwd"
    ready_text = "entering main loop"

    def _lcores(self) -> str:
        """l3fwd forwards on its main core too, and wants a transmit queue for every core that it is given."""
        return ",".join(f"{lcore}@{cpu}" for lcore, cpu in enumerate(self.startup["workers"]))

    def arguments(self, ids: list[int]) -> list[str]:
        startup = self.startup
        queues = [(port, queue) for port in ids for queue in range(startup["rx_queues"])]
        config = ",".join(f"({port},{queue},{i % len(startup['workers'])})" for i, (port, queue) in enumerate(queues))
        words = ["-P", "-p", "0x3", "--lookup=lpm", "--parse-ptype", f"--config={config}"]
        words += [f"--eth-dest={port},{side['peer_mac']}" for port, side in zip(ids, startup["ports"])]
        for family in ("ipv4", "ipv6"):
            rules = self.folder / f"{family}.rules"
            text = "\n".join(expand(self.config[family])) + "\n"
            rules.write_text(re.sub(r"side(\d)", lambda match: str(ids[int(match[1])]), text))
            words.append(f"--rule_{family}={rules}")
        if startup["jumbo"]:
            words.append(f"--max-pkt-len={startup['mtu'] + 18}")
        if startup["driver"] == "af_packet":
            words.append("--relax-rx-offload")
        return words
