"""A host behind one of the TG's ports, with the kernel's own TCP stack.

It is a network and a process namespace whose first process reads a pipe. However the measurement
ends, the pipe closes, and the kernel removes the station with all that runs in it.
"""

from __future__ import annotations

import ipaddress
import json
import os
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ..errors import BenchError, unknown
from ..host.nic_facts import NET
from ..host.shell import read, run, wait_until
from .traffic import Direction

VXLAN_BYTES = 50
FIRST_PORT = 1024
_SETTINGS = (
    "net.ipv6.conf.default.disable_ipv6=1",
    "net.ipv4.ip_forward=0",
    "net.ipv4.conf.all.rp_filter=0",
    "net.ipv4.conf.default.rp_filter=0",
    "net.ipv4.tcp_max_tw_buckets=0",  # Or closed connections would hold every port for a minute.
    "net.ipv4.tcp_max_syn_backlog=65535",
    "net.core.somaxconn=65535",
)


@dataclass(frozen=True)
class Tunnel:
    vni: int
    src_ip: str
    dst_ip: str
    dst_mac: str


class Station:
    def __init__(self, port: str, direction: Direction, tunnel: Tunnel | None, ports: int, cleanup: ExitStack) -> None:
        self._port, self._physical = port, (NET / port / "device").exists()
        self.address, self.peer = (str(ipaddress.IPv4Address(s.first)) for s in (direction.src_ip, direction.dst_ip))
        self._take_port(cleanup)
        argv = ["unshare", "--net", "--pid", "--fork", "--kill-child", "sh", "-c", "echo ready; exec cat"]
        pipe = subprocess.PIPE
        self._holder = cleanup.enter_context(subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT))
        assert self._holder.stdout
        if (answer := self._holder.stdout.readline().decode().strip()) != "ready":
            raise BenchError(f"cannot make a network namespace ({answer}); wrk needs root")
        self.run("sysctl", "-qe", *_SETTINGS, f"net.ipv4.ip_local_port_range={FIRST_PORT} {FIRST_PORT + ports - 1}")
        # In this mode it has the port's MAC address and all of its frames, and the port stays where it is.
        link = ["name", "wire", "netns", self._holder.pid, "link", port, "type", "macvlan", "mode", "passthru"]
        run("ip", "link", "add", *link, "nopromisc")
        cleanup.callback(run, *self.enter(), "ip", "link", "delete", "dev", "wire", check=False)  # Before the next one.
        self.run("ip", "-batch", "-", stdin="\n".join(self._addressing(direction, tunnel)) + "\n")
        if not self._physical and "tx-checksumming: on" in run("ethtool", "-k", port):  # No NIC would fill them in.
            cleanup.callback(run, "ethtool", "-K", port, "tx", "on")
            run("ethtool", "-K", port, "tx", "off")

    def _take_port(self, cleanup: ExitStack) -> None:
        if self._port not in os.listdir(NET):
            raise unknown("interface", self._port, os.listdir(NET))
        if run("ip", "-o", "address", "show", "dev", self._port, "scope", "global"):
            raise BenchError(f"{self._port} has an address, and wrk would take its traffic from this host")
        if not int(read(NET / self._port / "flags"), 16) & 1:
            cleanup.callback(run, "ip", "link", "set", "dev", self._port, "down")
            run("ip", "link", "set", "dev", self._port, "up")
        if not wait_until(lambda: read(NET / self._port / "carrier") == "1", 15):
            raise BenchError(f"{self._port} has no link after 15 s; check its cable")

    def _addressing(self, direction: Direction, tunnel: Tunnel | None) -> list[str]:
        lines, device = ["link set dev wire mtu 1500 up"], "wire"
        if tunnel:
            device, mac = "tunnel", read(NET / self._port / "address")
            lines += [
                f"address add {tunnel.src_ip} peer {tunnel.dst_ip} dev wire",
                f"neigh add {tunnel.dst_ip} lladdr {tunnel.dst_mac} dev wire",
                f"link add tunnel address {mac} mtu {1500 - VXLAN_BYTES} up type vxlan id {tunnel.vni}"
                f" local {tunnel.src_ip} remote {tunnel.dst_ip} dstport 4789 nolearning noudpcsum",
            ]
        gateway = direction.gateway or self.peer
        lines += [f"address add {own} dev {device}" for own in {self.address, direction.address} if own]
        lines.append(f"route add default via {gateway} dev {device} onlink src {self.address}")
        if direction.dst_mac:
            lines.append(
                f"neigh add {gateway} lladdr {direction.dst_mac.first.to_bytes(6, 'big').hex(':')} dev {device}"
            )
        return lines

    def enter(self) -> list[str]:
        own = f"/proc/{self._holder.pid}/ns"
        return ["nsenter", f"--net={own}/net", f"--pid={own}/pid_for_children"]

    def run(self, *argv: object, stdin: str | None = None) -> str:
        return run(*self.enter(), *argv, stdin=stdin)

    def _frames(self) -> int:
        """Return the frames sent and received. Above a NIC's offloads several may count as one."""
        if self._physical:
            return sum(int(read(NET / self._port / f"statistics/{way}_packets")) for way in ("rx", "tx"))
        (link,) = json.loads(self.run("ip", "-j", "-s", "link", "show", "dev", "wire"))
        return int(link["stats64"]["rx"]["packets"] + link["stats64"]["tx"]["packets"])

    def counters(self) -> tuple[int, int, int]:
        """Return the frames, the connections opened, and how often a request for one had to be sent again."""
        lines = [
            line
            for name in ("snmp", "netstat")
            for line in read(Path(f"/proc/{self._holder.pid}/net", name)).splitlines()
        ]
        found = dict(zip(" ".join(lines[::2]).split(), " ".join(lines[1::2]).split()))
        return self._frames(), int(found["ActiveOpens"]), int(found["TCPSynRetrans"])
