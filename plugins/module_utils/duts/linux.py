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
from ..host.nic_facts import NET, PCI
from ..host.shell import read, run, wait_until
from .base import SIDES, Dut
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
# In the order in which they run.
_LOADERS = {
    "sysctl": ("sysctl", "-qp", "-"),
    "ip": ("ip", "-batch", "-"),
    "after": ("ip", "-batch", "-"),
    "nft": ("nft", "-f", "-"),
    "commands": ("sh", "-e"),
}


class LinuxDut(Dut):
    kind = "linux"
    sections = (*_LOADERS, "limits")

    @property
    def _namespace(self) -> str:
        return f"dataplane-{self.folder.name}"

    def _run(self, *argv: object, stdin: str | None = None) -> str:
        return run("ip", "netns", "exec", self._namespace, *argv, stdin=stdin)

    def is_alive(self) -> bool:
        return Path("/run/netns", self._namespace).exists() and self._has_links()

    def _has_links(self) -> bool:
        return sum(link["ifname"] in SIDES and "LOWER_UP" in link["flags"] for link in self._links()) == len(SIDES)

    def start(self) -> None:
        names = self.take_ports(pci.KERNEL)
        if any(port["pci"] for port in self.startup["ports"]):
            self._pause_irqbalance()
        home = f"{self._namespace}-home"  # A name for where the ports came from.
        for namespace in (home, self._namespace):
            self.undo.later("ip", "netns", "delete", namespace)
        run("ip", "netns", "attach", home, os.getpid())
        run("ip", "netns", "add", self._namespace)
        self._run("sysctl", "-qe", "net.ipv6.conf.default.disable_ipv6=1")
        for side, name, port in zip(SIDES, names, self.startup["ports"]):
            # Undone in reverse: the port goes home, then comes up silently.
            had = [word for key in ("address", "mtu") for word in (key, read(NET / str(name) / key))]
            self.undo.later("ip", "link", "set", "dev", name, *had, "promisc", "off", "up")
            self.undo.later("sysctl", "-qe", f"net/ipv6/conf/{name}/disable_ipv6=1")
            self.undo.later("ip", "-n", self._namespace, "link", "set", "dev", side, "netns", home, "name", name)
            run("ip", "link", "set", "dev", name, "netns", self._namespace, "name", side)
            self._run("ip", "link", "set", "dev", side, "address", port["mac"], "up")
            if port["pci"]:
                self._steer_interrupts(side, port["pci"])
            else:
                self._steer_virtual(side)
        if not wait_until(self._has_links, 15):
            raise BenchError("a port's link did not come back in 15 s")
        self.reset()

    def version(self) -> str:
        return platform.release()

    def _pause_irqbalance(self) -> None:
        """It would move the ports' interrupts, and the forwarding with them, off the workers."""
        if (
            Path("/run/systemd/system").exists()
            and run("systemctl", "is-active", "irqbalance", check=False) == "active\n"
        ):
            self.undo.later("systemctl", "start", "irqbalance")
            run("systemctl", "stop", "irqbalance")

    def _steer_interrupts(self, side: str, address: str) -> None:
        """Give each port one queue on every worker."""
        workers = self.startup["workers"]
        for line in self._run("ethtool", "-l", side).splitlines()[::-1]:
            if line.startswith("Combined:"):
                self.undo.later(
                    "ip", "netns", "exec", self._namespace, "ethtool", "-L", side, "combined", line.split()[1]
                )
                self._run("ethtool", "-L", side, "combined", len(workers))
                break
        irqs = sorted(int(path.name) for path in (PCI / address).glob("msi_irqs/*"))
        for index, irq in enumerate(irqs):
            with suppress(OSError):  # An unused vector has no affinity to set.
                self.undo.write(Path(f"/proc/irq/{irq}/smp_affinity_list"), workers[index % len(workers)])

    def _steer_virtual(self, side: str) -> None:
        """Keep forwarding off the sender's CPU. Only real root may name a CPU; others get a kernel thread."""
        rps = f"/sys/class/net/{side}/queues/rx-0/rps_cpus"
        try:
            self._run("tee", rps, stdin=mask_text(self.startup["workers"]))
            self.undo.later("ip", "netns", "exec", self._namespace, "sh", "-c", f"echo 0 > {rps}")
        except BenchError:
            self.undo.later("ip", "netns", "exec", self._namespace, "ethtool", "-K", side, "gro", "off")
            self._run("ethtool", "-K", side, "gro", "on")
            with suppress(BenchError):  # Some kernels refuse that too. The generator then shows as the limit.
                self._run("tee", f"/sys/class/net/{side}/threaded", stdin="1")
            (self.folder / "unpinned").touch()

    def _links(self) -> list[dict[str, Any]]:
        return list(json.loads(run("ip", "-n", self._namespace, "-j", "-s", "link")))

    def reset(self) -> bool:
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
        (self.folder / "softnet").write_text(json.dumps(self._softnet()))

    def act(self, values: dict[str, Any]) -> str:
        try:
            for section, argv in _LOADERS.items():
                if section in self.config:
                    self._run(*argv, stdin="\n".join(expand(self.config[section])) + "\n")
        except BenchError as error:
            lacking = re.search("Unknown device type|Protocol error|not supported|Protocol not", str(error))
            raise BenchError(
                f"{error}\nThis kernel lacks a feature that the test needs" if lacking else error
            ) from None
        self._raise_limits()
        return ""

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
