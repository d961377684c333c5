"""Open vSwitch as a DUT: a private database and daemon, on the userspace datapath.

Frames enter the bridge at table 0, meet filters in table 1, and are forwarded by table 2.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import BenchError
from ..host.af_packet import af_packet_device
from ..host.cores import mask_text
from ..host.daemon import Daemon
from ..host.nic_facts import NET, link_name
from ..host.shell import read, run, wait_until
from .base import SIDES, Dut
from .layout import Layout, numbered_threads, pinned_cpu, pinned_cpus
from .ranges import expand

BRIDGE = "dpb-br"
DATAPATH_TAP = "ovs-netdev"
DEBIAN_DPDK_FOLDER = "/usr/lib/openvswitch-switch-dpdk"
FIRST_LINK = 100  # OpenFlow's number for a service's link0.
FLOWS_KEPT = 100
MIN_OFFLOADED_PERCENT = 99
_PORTS = {"side0": "1", "side1": "2", "tunnel0": "3"}  # OpenFlow's numbers for the names in templates.
_PMD = re.compile(r"^pmd thread .*\n\s+packets received: (\d+)(?s:.*?)processing cycles: (\d+)", re.MULTILINE)


class OvsDut(Dut):
    kind = "ovs"
    sections = ("vsctl", "tunnel", "appctl", "flows")

    @property
    def _database(self) -> Daemon:
        return Daemon(self.folder, "ovsdb")

    @property
    def _pid_file(self) -> Path:
        return self.folder / "ovs-vswitchd.pid"

    def _tool(self, name: str, *words: object, stdin: str | None = None) -> str:
        target = ["--target", self.folder / "ovs.ctl"] if name == "appctl" else []
        return run("env", f"OVS_RUNDIR={self.folder}", f"ovs-{name}", "--timeout=300", *target, *words, stdin=stdin)

    def show(self, command: str) -> str:
        """Run `appctl ...`, `ofctl ...` or `vsctl ...`."""
        return self._tool(*shlex.split(command))

    def start(self) -> None:
        for tap in (DATAPATH_TAP, *self._bridges):
            if (NET / tap).exists():
                raise BenchError(f"the interface {tap} exists, so another Open vSwitch uses the userspace datapath")
        names = [str(name) for name in self.take_ports(self.port_driver())]
        if self.startup["driver"] == "af_xdp":
            self.prepare_for_xdp()
            for name in names:
                for mode in ("xdpdrv", "xdpgeneric"):
                    self.undo.later("ip", "link", "set", "dev", name, mode, "off")
        for tap in (DATAPATH_TAP, *self._bridges):  # They outlive the daemon.
            self.undo.later("ip", "link", "delete", "dev", tap)
        self._start_database()
        settings = [f"other_config:{key}={json.dumps(str(value))}" for key, value in self._settings(names).items()]
        self._vsctl(
            [["init"], ["set", "open_vswitch", ".", "next_cfg=1", *settings], *self._layout(names)], "--no-wait"
        )
        # With the kernel's datapath in reach, it would delete the bridges of the host's own Open vSwitch.
        argv = [self._program(), "--disable-system", f"--unixctl={self.folder}/ovs.ctl"]
        argv.append(f"--pidfile={self._pid_file}")
        pinned = ["env", f"OVS_RUNDIR={self.folder}", "taskset", "-c", self.startup["main_cpu"]]
        self.daemon.start([*pinned, *argv], lambda: self.show("vsctl get open_vswitch . cur_cfg") != "0\n", 120)
        self._check_ports()
        self.steer_xdp_interrupts()
        self._add_flows(self._frame_flows())

    def _program(self) -> str:
        search = os.pathsep.join([DEBIAN_DPDK_FOLDER, os.environ.get("PATH", os.defpath)])
        return str(self.startup["program"] or shutil.which("ovs-vswitchd-dpdk", path=search) or "ovs-vswitchd")

    def _start_database(self) -> None:
        file, sock = self.folder / "ovs.db", self.folder / "db.sock"
        for path in (file, sock):
            path.unlink(missing_ok=True)
        run("ovsdb-tool", "create", file)
        argv = ["ovsdb-server", file, f"--remote=punix:{sock}", f"--unixctl={self.folder}/ovsdb.ctl"]
        self._database.start(argv, sock.exists, 30)

    def _settings(self, names: list[str]) -> dict[str, object]:
        startup = self.startup
        settings: dict[str, object] = {
            "pmd-cpu-mask": mask_text(startup["workers"]).replace(",", ""),
            "pmd-rxq-assign": "roundrobin",
            "per-port-memory": "true",  # Sized from the rings. The shared pool takes 800 MB whatever they are.
        }
        memory_mb = round(startup["hugepages_mb"])
        eal = f"-l {startup['main_cpu']} --file-prefix {self.folder.name} --no-telemetry"
        if startup["driver"] == "af_packet":
            eal += f" --no-huge --legacy-mem -m {memory_mb} --no-pci"
        elif startup["driver"] != "af_xdp":
            devices: dict[str, str] = {}
            for device in sorted(self._devices(names), key=len):  # A PF is probed once, with its representor.
                devices[device.partition(",")[0]] = device
            eal += "".join(f" -a {device}" for device in devices.values())
            eal += " --huge-unlink"  # Its files would keep their hugepages after it has ended.
            numa = int(next(Path(f"/sys/devices/system/cpu/cpu{startup['workers'][0]}").glob("node*")).name[4:])
            settings["dpdk-socket-mem"] = "0," * numa + str(memory_mb)
        if startup["driver"] != "af_xdp":
            settings |= {"dpdk-init": "true", "dpdk-extra": eal}
        given = {key: str(on).lower() if isinstance(on, bool) else on for key, on in startup["other_config"].items()}
        return {**settings, **given}

    def _devices(self, names: list[str]) -> list[str]:
        """Name each port as DPDK does."""
        startup = self.startup
        if startup["driver"] == "af_packet":
            virtual = [af_packet_device(i, name, startup["mtu"], startup["rx_queues"]) for i, name in enumerate(names)]
            return [device.removeprefix("--vdev=") for device in virtual]
        return [port["pci"] or representor(NET / name) for port, name in zip(startup["ports"], names)]

    @cached_property
    def _homes(self) -> list[str]:
        """Each side's bridge. A side that carries tunnels has one of its own."""
        underlay = self.spec["config"].get("tunnel", "").split()[:1]
        return [f"dpb-{side}" if side in underlay else BRIDGE for side in SIDES]

    @property
    def _bridges(self) -> list[str]:
        return list(dict.fromkeys([BRIDGE, *self._homes]))

    def _layout(self, names: list[str]) -> Iterator[list[str]]:
        startup = self.startup
        for bridge in self._bridges:
            yield ["add-br", bridge]
            yield ["set", "bridge", bridge, "datapath_type=netdev", "fail_mode=secure"]
            yield ["set", "interface", bridge, f"mtu_request={startup['mtu']}"]
        for index, (side, bridge) in enumerate(zip(SIDES, self._homes)):
            if startup["driver"] == "af_xdp":
                name, options = names[index], ["type=afxdp"]
            else:
                name, options = side, ["type=dpdk", f'options:dpdk-devargs="{self._devices(names)[index]}"']
                options += [f"options:n_{ring}_desc={startup['descriptors']}" for ring in ("rxq", "txq")]
                options.append(f"mtu_request={startup['mtu']}")
            options += [f"options:n_rxq={startup['rx_queues']}", f"external_ids:side={side}"]
            yield ["add-port", bridge, name]
            yield ["set", "interface", name, f"ofport_request={index + 1}", *options]
            if bridge != BRIDGE:
                yield ["set", "bridge", bridge, f'other_config:hwaddr="{startup["ports"][index]["mac"]}"']

    def _frame_flows(self) -> Iterator[str]:
        for side, bridge in zip(SIDES, self._homes):
            if bridge == BRIDGE:
                yield f"{BRIDGE} table=0,priority=1,in_port={side},actions=goto_table:1"
            else:  # Only tunnels may reach the bridge's own port, which is an interface of the host.
                yield f"{bridge} in_port={side},udp,udp_dst=4789,actions=LOCAL"
                yield f"{bridge} in_port=LOCAL,udp,udp_dst=4789,actions={side}"
        yield from (f"{BRIDGE} table={table},priority=0,actions=goto_table:{table + 1}" for table in (0, 1))

    def _interfaces(self) -> list[dict[str, Any]]:
        table = json.loads(self.show("vsctl --format=json list interface"))
        return [dict(zip(table["headings"], row)) for row in table["data"]]

    def _check_interfaces(self) -> None:
        """ovs-vsctl exits 0 when the daemon could not make an interface."""
        for row in self._interfaces():
            if isinstance(row["error"], str):
                raise BenchError(
                    f"Open vSwitch has no {row['name']}: {row['error']}. Its log ends:\n{self.daemon.tail()}"
                )

    def _check_ports(self) -> None:
        def rows() -> list[dict[str, Any]]:
            return sorted((row for row in self._interfaces() if row["external_ids"][1]), key=lambda row: row["ofport"])

        self._check_interfaces()
        if not wait_until(lambda: all(row["link_state"] == "up" for row in rows()), 15):
            port = next(port for port, row in zip(self.startup["ports"], rows()) if row["link_state"] != "up")
            raise BenchError(f"{port['pci'] or port['interface']} has no link after 15 s; check its cable")
        self.check_speeds([row["link_speed"] / 1e9 if isinstance(row["link_speed"], int) else 0 for row in rows()])

    def _vsctl(self, commands: list[list[str]], *options: str) -> None:
        self._tool("vsctl", *options, *(word for command in commands for word in ("--", *command)))

    def _add_flows(self, lines: Iterator[str]) -> None:
        flows: dict[str, list[str]] = {}
        for line in lines:
            bridge, _, flow = line.partition(" ")
            flows.setdefault(bridge, []).append(flow)
        for bridge, each in flows.items():
            text = re.sub("|".join(_PORTS), lambda name: _PORTS[name[0]], "\n".join(each))
            text = re.sub(r"\blink(\d+)", lambda link: str(FIRST_LINK + int(link[1])), text)
            self._tool("ofctl", "--no-names", "--bundle", "add-flows", bridge, "-", stdin=text + "\n")

    def version(self) -> str:
        return self.show("appctl version").splitlines()[0].split()[-1]

    def configure(self) -> None:
        if "tunnel" in self.config:
            self._add_tunnel(*self.config["tunnel"].split())
        commands = [shlex.split(line) for line in expand(self.config.get("vsctl", ""))]
        for first in range(0, len(commands), 2000):  # A command line has a limit.
            self._vsctl(commands[first : first + 2000])
            self._check_interfaces()
        for line in expand(self.config.get("appctl", "")):
            self.show(f"appctl {line}")
        self._add_flows(f"{BRIDGE} {flow}" for flow in expand(self.config.get("flows", "")))

    def _add_tunnel(self, side: str, vni: str, address: str, peer: str, peer_mac: str) -> None:
        """Put a VXLAN port in the bridge. Its frames leave through the side's own bridge, which has the address."""
        underlay, ends = f"dpb-{side}", [f"options:local_ip={address.partition('/')[0]}", f"options:remote_ip={peer}"]
        run("sysctl", "-qe", f"net/ipv6/conf/{underlay}/disable_ipv6=1")
        run("ip", "address", "add", address, "dev", underlay)
        run("ip", "link", "set", "dev", underlay, "arp", "off", "up")
        port = [
            "set",
            "interface",
            "tunnel0",
            "type=vxlan",
            f"ofport_request={_PORTS['tunnel0']}",
            f"options:key={vni}",
        ]
        self._vsctl([["add-port", BRIDGE, "tunnel0"], [*port, *ends]])
        self._check_interfaces()
        # The daemon hears of the address from the kernel a moment later.
        if not wait_until(lambda: f"dev {underlay}" in self.show("appctl ovs/route/show"), 10):
            raise BenchError(f"Open vSwitch did not learn the route to {peer}")
        self.show("appctl tnl/neigh/aging 3600")
        self.show(f"appctl tnl/neigh/set {underlay} {peer} {peer_mac}")

    def _settle(self) -> str:
        """Return the datapath's flows. Removing them is the one way to have their counts credited at once."""
        flows = self.show("appctl dpctl/dump-flows -m")
        self.show("appctl revalidator/purge")
        return flows

    def port_counters(self) -> list[dict[str, int]]:
        self._datapath = self._settle()
        shown = [self.show(f"ofctl dump-ports {bridge} {index + 1}") for index, bridge in enumerate(self._homes)]
        return [{way: sum(map(int, re.findall(rf"{way} pkts=(\d+)", text))) for way in ("rx", "tx")} for text in shown]

    def layout(self) -> Layout:
        pid = int(self._pid_file.read_text())
        queues = re.findall(r"port: (\S+) +queue-id", self.show("appctl dpif-netdev/pmd-rxq-show"))
        ports = self.interfaces if self.startup["driver"] == "af_xdp" else SIDES
        return Layout(
            worker_cpus=pinned_cpus(numbered_threads(pid, r"pmd-c(\d+)").values()),
            rx_queues=tuple(queues.count(port) for port in ports),
            main_cpu=pinned_cpu(pid),
            irq_cpus=self.xdp_interrupt_cpus(),
            process=pid,
        )

    def runtime(self) -> dict[str, Any]:
        statistics = self.show("appctl dpif-netdev/pmd-stats-show")
        pmds = [(int(frames), int(cycles)) for frames, cycles in _PMD.findall(statistics)]
        flows = [line for line in self._datapath.splitlines() if "packets:" in line]
        frames = sum(frames for frames, _ in pmds)
        metrics = {
            "cycles_per_packet": sum(cycles for _, cycles in pmds) / frames if frames else None,
            "flows_in_datapath": len(flows),
            "connections_tracked": int(self.show("appctl dpctl/ct-get-nconns")),
        }
        details = {
            "pmd-stats-show": statistics,
            "pmd-rxq-show": self.show("appctl dpif-netdev/pmd-rxq-show"),
            "other_config": self.show("vsctl get open_vswitch . other_config"),
            "datapath flows": "\n".join(flows[:FLOWS_KEPT]),
        }
        if int(re.findall(r"flow_count=(\d+)", self.show(f"ofctl dump-aggregate {BRIDGE}"))[0]) <= 10 * FLOWS_KEPT:
            details["OpenFlow flows"] = self.show(f"ofctl dump-flows {BRIDGE}")
        return {"workers": [frames for frames, _ in pmds], "metrics": metrics, "details": details}

    def stop(self) -> None:
        super().stop()
        self._database.stop()
        shutil.rmtree(f"/var/run/dpdk/{self.folder.name}", ignore_errors=True)


class OffloadedOvsDut(OvsDut):
    """The NIC's own switch carries the flows, so neither the PMD threads nor DPDK's ports see their frames."""

    kind = "ovs-offload"

    def _settings(self, names: list[str]) -> dict[str, object]:
        return {**super()._settings(names), "hw-offload": "true"}

    def port_counters(self) -> list[dict[str, int]]:
        self._datapath = self._settle()
        shown = [
            self.show(f"ofctl dump-aggregate {bridge} table=0,in_port={index + 1}")
            for index, bridge in enumerate(self._homes)
        ]
        entered = [int(re.findall(r"packet_count=(\d+)", text)[0]) for text in shown]
        return [{"rx": rx, "tx": tx} for rx, tx in zip(entered, entered[::-1])]

    def runtime(self) -> dict[str, Any]:
        percent = offloaded_percent(self._datapath)
        if percent < MIN_OFFLOADED_PERCENT:
            log = [line for line in self.daemon.tail(2000).splitlines() if re.search(r"offload.*\|(WARN|ERR)", line)]
            raise BenchError(
                f"the flows are not offloaded: the NIC carried {percent:.1f}% of the frames, and at least"
                f" {MIN_OFFLOADED_PERCENT}% were expected. Is it in switchdev mode, with both ports on one of its"
                " switches?" + "".join(f"\n{line}" for line in log[-3:])
            )
        seen = super().runtime()
        return {**seen, "workers": None, "metrics": {**seen["metrics"], "percent_offloaded": percent}}


def offloaded_percent(flows: str) -> float:
    """Return the share of frames in flows that the NIC carries whole. `offloaded:partial` only marks them."""
    counts = [
        (int(found[1]), "offloaded:yes" in line)
        for line in flows.splitlines()
        if (found := re.search(r"packets:(\d+)", line))
    ]
    return 100 * sum(frames for frames, whole in counts if whole) / max(1, sum(frames for frames, _ in counts))


def representor(interface: Path) -> str:
    """Return DPDK's name for the representor that has this folder in sysfs."""
    function = re.fullmatch(r"(?:c\d+)?pf\d+(?:vf(\d+))?", read(interface / "phys_port_name"))
    if not function:
        raise BenchError(f"{interface.name} is not a representor; give the port's pci address instead")
    # A BlueField's Arm cores see the host's PF as one more VF.
    return f"{link_name(interface / 'device')},representor=[{function[1] or 65535}]"
