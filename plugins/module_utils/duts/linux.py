"""The Linux kernel as a DUT. Its ports move to a namespace of their own, so the host's network is never touched."""

from __future__ import annotations

import json
import os
import platform
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import BenchError
from ..host import pci
from ..host.cores import mask_text
from ..host.queues import interrupt_cpus, pause_irqbalance, pci_folder, queue_count, set_queue_count, steer_interrupts
from ..host.shell import read, run, wait_until
from .base import SIDES, Dut
from .layout import Layout
from .namespace import Namespace
from .ranges import expand

# No routing until a block asks for it, and no frame of the kernel's own.
_QUIET = """
net.ipv4.ip_forward=0
net.ipv4.conf.all.rp_filter=0
net.ipv4.conf.side0.rp_filter=0
net.ipv4.conf.side1.rp_filter=0
-net.ipv6.conf.all.disable_ipv6=1
-net.ipv6.conf.default.addr_gen_mode=1
-net.ipv6.conf.side0.addr_gen_mode=1
-net.ipv6.conf.side1.addr_gen_mode=1
-net.ipv6.conf.side0.mldv2_unsolicited_report_interval=1
-net.ipv6.conf.side1.mldv2_unsolicited_report_interval=1
-net.bridge.bridge-nf-call-iptables=0
-net.bridge.bridge-nf-call-ip6tables=0
"""
# In the order in which they run. The section `commands` follows them.
_LOADERS = {
    "sysctl": ("sysctl", "-qp", "-"),
    "ip": ("ip", "-batch", "-"),
    "after": ("ip", "-batch", "-"),
    "nft": ("nft", "-f", "-"),
}


class LinuxDut(Dut):
    kind = "linux"
    sections = (*_LOADERS, "commands", "limits")

    @property
    def _namespace(self) -> Namespace:
        return Namespace(self.folder)

    def _run(self, *argv: object, stdin: str | None = None) -> str:
        return self._namespace.run(*argv, stdin=stdin)

    def is_alive(self) -> bool:
        return self._namespace.exists() and self._has_links()

    def _has_links(self) -> bool:
        return sum(link["ifname"] in SIDES and "LOWER_UP" in link["flags"] for link in self._links()) == len(SIDES)

    def start(self) -> None:
        names = [str(name) for name in self.take_ports(pci.KERNEL)]
        workers, namespace = self.startup["workers"], self._namespace.name
        cards = [pci_folder(name) for name in names]
        (self.folder / "cards").write_text(json.dumps([str(card) if card else None for card in cards]))
        (self.folder / "unpinned").unlink(missing_ok=True)
        home = f"{namespace}-home"  # A name for where the ports came from.
        for each in (home, namespace):
            self.undo.later("ip", "netns", "delete", each)
        run("ip", "netns", "attach", home, os.getpid())
        run("ip", "netns", "add", namespace)
        self._run("sysctl", "-qe", "net.ipv6.conf.default.disable_ipv6=1")
        for side, name, port, card in zip(SIDES, names, self.startup["ports"], cards):
            if card:
                pause_irqbalance(self.undo)
                set_queue_count(self.undo, name, len(workers))
            # Undone in reverse: the port goes home, and is silenced before it comes up there.
            self.undo.later("sysctl", "-qe", f"net/ipv6/conf/{name}/disable_ipv6=1")
            self.undo.later("ip", "-n", namespace, "link", "set", "dev", side, "netns", home, "name", name)
            run("ip", "link", "set", "dev", name, "netns", namespace, "name", side)
            self._run("ip", "link", "set", "dev", side, "address", port["mac"], "promisc", "on", "up")
            if not card:
                self._steer_virtual(side)
        if not wait_until(self._has_links, 15):
            raise BenchError("a port's link did not come back in 15 s")
        self.reset()

    def stop(self) -> None:
        self._namespace.end_programs()

    def version(self) -> str:
        return platform.release()

    @property
    def _cards(self) -> list[Path | None]:
        """Each side's card in sysfs, if it has one."""
        return [Path(card) if card else None for card in json.loads((self.folder / "cards").read_text())]

    def _steer_virtual(self, side: str) -> None:
        """Keep forwarding off the sender's CPU. Only real root may name a CPU; others get a kernel thread."""
        write_masks = f"tee /sys/class/net/{side}/queues/rx-*/rps_cpus"
        try:
            self._run("sh", "-c", write_masks, stdin=mask_text(self.startup["workers"]))
            self.undo.later(*self._namespace.prefix, "sh", "-c", f"echo 0 | {write_masks}")
        except BenchError:
            self.undo.later(*self._namespace.prefix, "ethtool", "-K", side, "gro", "off")
            self._run("ethtool", "-K", side, "gro", "on")
            with suppress(BenchError):  # Some kernels refuse that too. The generator then shows as the limit.
                self._run("tee", f"/sys/class/net/{side}/threaded", stdin="1")
            (self.folder / "unpinned").touch()

    def _steering_masks(self) -> list[list[int]]:
        """Return, for each receive queue of each side, the mask of the CPUs that the kernel hands its frames to."""
        lines = self._run("sh", "-c", "grep . /sys/class/net/side[01]/queues/rx-*/rps_cpus").splitlines()
        return [
            [int(line.rpartition(":")[2].replace(",", ""), 16) for line in lines if f"/{side}/" in line]
            for side in SIDES
        ]

    def layout(self) -> Layout | None:
        """The kernel's workers are the CPUs that take a card's interrupts, and those that frames are steered to."""
        if (self.folder / "unpinned").exists():
            return None
        cpus: set[int] = set()
        queues = []
        for side, card, masks in zip(SIDES, self._cards, self._steering_masks()):
            if not card and not all(masks):
                raise BenchError(f"frames from {side} are not steered to the workers, since its rps_cpus is empty")
            cpus |= {cpu for mask in masks for cpu in range(mask.bit_length()) if mask >> cpu & 1}
            if card:
                cpus |= interrupt_cpus(card)
            queues.append(queue_count(side, self._namespace.prefix) if card else len(masks))
        return Layout(worker_cpus=tuple(sorted(cpus)), rx_queues=tuple(queues))

    def planned_layout(self) -> Layout:
        """A card has a queue for each worker. Virtual ports keep the queues that they came with."""
        workers = self.startup["workers"]
        queues = (len(workers),) * len(SIDES) if all(self._cards) else ()
        return Layout(worker_cpus=tuple(workers), rx_queues=queues)

    def _links(self) -> list[dict[str, Any]]:
        return list(json.loads(run("ip", "-n", self._namespace.name, "-j", "-s", "link")))

    def reset(self) -> bool:
        self._namespace.end_programs()
        made = [
            link["ifname"] for link in self._links() if link["ifname"] not in (*SIDES, "lo") and "UP" in link["flags"]
        ]
        lines = [f"link delete dev {name}" for name in made]
        lines += [f"{what} dev {side}" for side in SIDES for what in ("address flush", "neigh flush nud permanent")]
        self._run("ip", "-batch", "-", stdin="\n".join(lines) + "\n")
        self._run("sysctl", "-qep", "-", stdin=_QUIET)  # -e: a host may have no IPv6 or bridge filter.
        self._run("nft", "flush", "ruleset")
        return True

    def configure(self) -> None:
        self.act({})
        for card in filter(None, self._cards):  # Last, since a block that changes an MTU undoes it.
            steer_interrupts(self.undo, card, self.startup["workers"])
        (self.folder / "softnet").write_text(json.dumps(self._softnet()))

    def act(self, values: dict[str, Any]) -> str:
        try:
            for section, argv in _LOADERS.items():
                if section in self.config:
                    self._run(*argv, stdin=self._text(section))
            if "commands" in self.config:
                self._namespace.run_script(self._text("commands"))
        except BenchError as error:
            lacking = re.search("Unknown device type|Protocol error|not supported|Protocol not", str(error))
            raise BenchError(
                f"{error}\nThis kernel lacks a feature that the test needs" if lacking else error
            ) from None
        self._raise_limits()
        return ""

    def _text(self, section: str) -> str:
        return "\n".join(expand(self.config[section])) + "\n"

    def _raise_limits(self) -> None:
        """These belong to the whole host, so they never go down and are put back. An embedded node may not set them."""
        for name, _, wanted in (line.partition("=") for line in expand(self.config.get("limits", ""))):
            path = Path("/proc/sys", *name.split("."))
            with suppress(OSError):
                if int(path.read_text()) < int(wanted):
                    self.undo.write(path, wanted)

    def show(self, command: str) -> str:
        return self._run(*shlex.split(command))

    def port_counters(self) -> list[dict[str, int]]:
        stats = {link["ifname"]: link["stats64"] for link in self._links()}
        return [{way: stats[side][way]["packets"] for way in ("rx", "tx")} for side in SIDES]

    def runtime(self) -> dict[str, Any]:
        if (self.folder / "unpinned").exists():
            return {"workers": None, "details": {"placement": "left to the kernel, since only root can name a CPU"}}
        before = json.loads((self.folder / "softnet").read_text())
        return {"workers": [(now - then) % 2**32 for now, then in zip(self._softnet(), before)]}

    def _softnet(self) -> list[int]:
        """Return the frames that each worker's CPU has processed."""
        rows = [line.split() for line in read(Path("/proc/net/softnet_stat")).splitlines()]
        processed = {int(row[12], 16) if len(row) > 12 else cpu: int(row[0], 16) for cpu, row in enumerate(rows)}
        return [processed[cpu] for cpu in self.startup["workers"]]
