"""DPDK's testpmd and l3fwd as DUTs."""

from __future__ import annotations

import json
import re
from abc import abstractmethod
from typing import Any

from ..errors import BenchError
from ..host.af_packet import af_packet_device
from ..host.cards import family_of
from ..host.dpdk import Telemetry, pci_arguments, port_ids, virtual_arguments
from ..host.nic_facts import device_id
from ..host.shell import wait_until
from .base import SIDES, Dut
from .layout import Layout, numbered_threads, pinned_cpu, pinned_cpus
from .ranges import expand

_LCORE_THREAD = r"(?:lcore|rte|dpdk)-worker-?(\d+)"  # DPDK has renamed them twice.
_L3FWD_DESCRIPTORS = 1024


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

    def layout(self) -> Layout | None:
        pid = self._telemetry.pid()
        workers = self._forwarding_threads(pid)
        return Layout(
            worker_cpus=pinned_cpus(workers),
            rx_queues=tuple(self._telemetry.ask("/ethdev/info", port)["nb_rx_queues"] for port in self._ids),
            main_cpu=None if pid in workers else pinned_cpu(pid),
            process=pid,
        )

    def _forwarding_threads(self, pid: int) -> list[int]:
        return list(numbered_threads(pid, _LCORE_THREAD).values())

    def _queue_frames(self) -> list[int] | None:
        """Return the frames of each receive queue, where the card counts them. An X520 counts all as the first's."""
        queues = self.startup["rx_queues"]
        if queues == 1:
            return [side["rx"] for side in self.port_counters()]
        addresses = [port["pci"] for port in self.startup["ports"] if self.startup["driver"] != "af_packet"]
        if not all(family_of(device_id=device_id(address)).counts_each_queue for address in addresses):
            return None
        # Since DPDK 25.11 they are among the extended statistics only.
        statistics = [self._telemetry.ask("/ethdev/xstats", port) for port in self._ids]
        frames = [each.get(f"rx_q{queue}_packets", 0) for each in statistics for queue in range(queues)]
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

    def _forwarding_threads(self, pid: int) -> list[int]:
        """A block's arguments may leave some of its cores unused. It lists the others whenever it starts forwarding."""
        listing = self.daemon.log.read_text(errors="replace").rpartition("packet forwarding - ports=")[2]
        lcores = {int(lcore) for lcore in re.findall(r"^Logical Core (\d+) .* forwards packets", listing, re.MULTILINE)}
        return [thread for lcore, thread in numbered_threads(pid, _LCORE_THREAD).items() if lcore in lcores]

    def _queue_frames(self) -> list[int] | None:
        """With more than one queue a port, testpmd counts each itself, and lists those that had frames."""
        if self.startup["rx_queues"] == 1:
            return super()._queue_frames()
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

    def _forwarding_threads(self, pid: int) -> list[int]:
        return [pid, *super()._forwarding_threads(pid)]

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
        if startup["descriptors"] != _L3FWD_DESCRIPTORS:  # DPDK 21.11 lacks these options.
            words += [f"--{way}-queue-size={startup['descriptors']}" for way in ("rx", "tx")]
        if startup["jumbo"]:
            words.append(f"--max-pkt-len={startup['mtu'] + 18}")
        if startup["driver"] == "af_packet":
            words.append("--relax-rx-offload")
        return words
