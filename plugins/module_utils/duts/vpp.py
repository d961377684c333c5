"""VPP as a DUT, driven through its CLI."""

from __future__ import annotations

import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import BenchError
from ..host.daemon import Daemon, run_folder
from ..host.shell import filled, in_libraries, run, wait_until
from .base import SIDES, Dut
from .hoststack import HostStack
from .ranges import expand

RUNTIME_S = 0.2
# vppctl exits 0 whatever happens, so any answer to a configuration command but these is an error.
_ACKNOWLEDGEMENT = re.compile(
    r"[\w/.-]*\d|host-\S+|ACL index:\d+|policy-index:\d+|\S+ routes/sec|flow \d+ added|Collector \S+ src address.*"
    r"|configuration|(delay|\w+ fraction|packet size|worker wheel size|throughput|poll main thread|memory): .*"
    r"|nsim not enabled"  # The network simulator prints its settings.
    r"|lb_vip_add ok \d+|.*: vip index is \d+|det44 .*inside \d+, outside \d+"
    r"|interface .*Secondary MAC Addresses not supported.*|\d+: clib_time_verify_frequency:.*"
    r"|tap .*\(continuing with default mode\)"
)
_CREATE = {
    "af_packet": (
        "create host-interface v2 name {name} num-rx-queues {rxq} num-tx-queues {txq} hw-addr {mac}"
        " rx-size {slot} tx-size {slot} cksum-gso-disable\n"
        "set interface name host-{name} {side}"
    ),
    "af_xdp": "create interface af_xdp host-if {name} name {side} num-rx-queues all",
    "rdma": (
        "create interface rdma host-if {name} name {side} num-rx-queues {rxq} rx-queue-size {ring}"
        " tx-queue-size {ring}{seg}"
    ),
}
_FUNCTION = """
unix {{ nodaemon nosyslog runtime-dir {folder} startup-config {folder}/commands.cli }}
api-segment {{ prefix {name}-function }} statseg {{ socket-name {folder}/stats.sock }} cpu {{ main-core {cpu} }}
memory {{ main-heap-size 256M main-heap-page-size 4k }} buffers {{ page-size 4k }}
plugins {{ plugin default {{ disable }} plugin memif_plugin.so {{ enable }} vat-path {folder} }}
"""
_NODE = re.compile(r"^(\S+) +(?:active|polling|interrupt wa\w*|adaptive) +(\d+) +(\d+) +\d+ +(\S+) ", re.MULTILINE)
_INPUT_NODES = ("dpdk-input", "af-packet-input", "af_xdp-input", "rdma-input", "side0-rx", "side1-rx")


class VppDut(Dut):
    kind = "vpp"
    sections = ("cli", "after", "function", "page", "server", "program", "console")

    def show(self, command: str) -> str:
        vppctl = Path(self.startup["prefix"], "bin/vppctl")
        return run(vppctl, "-s", self.folder / "cli.sock", command).replace("\r", "")

    def start(self) -> None:
        names = self.take_ports(self.port_driver())
        for device in self.startup["devices"]:
            self.undo.take_port({"pci": device}, self.port_driver())
        if self.startup["driver"] == "af_xdp":
            self.match_channels(names)
        conf = self.folder / "startup.conf"
        conf.write_text(self.startup["file"])
        (self.folder / "cli.sock").unlink(missing_ok=True)
        self.daemon.start([*self._program(), "-c", conf], self._answers, 120)
        self._execute(self._interface_commands(names))
        links = [f"show hardware-interfaces {side}" for side in SIDES]
        for side, link, port in zip(SIDES, links, self.startup["ports"]):
            if not wait_until(lambda: re.search(rf"^{side} +\d+ +up ", self.show(link), re.MULTILINE), 15):  # noqa: B023
                raise BenchError(f"{port['pci'] or port['interface']} has no link after 15 s; check its cable")
        speeds = [re.search(r"Link speed: ([\d.]+) ([GM])bps", self.show(link)) for link in links]
        self.check_speeds([float(speed[1]) / {"G": 1, "M": 1000}[speed[2]] if speed else 0 for speed in speeds])

    def _program(self) -> list[object]:
        prefix = Path(self.startup["prefix"])
        # A copied tree would load its libraries from where it was built, and so run whichever build is there now.
        libraries = {str(path.parent) for path in in_libraries(prefix, "libvnet.so*")}
        setting = ["env", f"LD_LIBRARY_PATH={':'.join(libraries)}"] if libraries else []
        return [*setting, "stdbuf", "-oL", prefix / "bin/vpp"]

    def version(self) -> str:
        return self.show("show version").split()[1]

    def _answers(self) -> bool:
        with suppress(BenchError):
            return "vpp" in self.show("show version")
        return False

    def _interface_commands(self, names: list[str | None]) -> list[str]:
        startup, commands = self.startup, []
        sizes = {"rxq": startup["rx_queues"], "txq": len(startup["workers"]) + 1, "ring": startup["descriptors"]}
        # VPP's own slots hold 64 kB each, and the kernel takes over a second to clear so much.
        sizes["slot"] = 1 << (startup["mtu"] + 128).bit_length()
        for side, name, port in zip(SIDES, names, startup["ports"]):
            if startup["driver"] in _CREATE:
                seg = "" if startup["jumbo"] else " no-multi-seg"
                commands += (
                    _CREATE[startup["driver"]]
                    .format(name=name, side=side, mac=port["mac"], seg=seg, **sizes)
                    .split("\n")
                )
            elif side not in self.show("show interface"):
                log = "\n".join(self.show("show log").splitlines()[-15:])
                raise BenchError(f"VPP started without {port['pci']}. Its log ends:\n{log}\n{self.daemon.tail(5)}")
            if port["mac"] not in self.show(f"show hardware-interfaces {side}") and startup["driver"] != "af_packet":
                commands.append(f"set interface mac address {side} {port['mac']}")
            if startup["mtu"] > 9000 and port["pci"]:  # The largest that VPP gives a NIC by itself.
                commands.append(f"set interface mtu {startup['mtu']} {side}")
            commands += [f"set interface mtu packet {startup['mtu']} {side}", f"set interface state {side} up"]
        return commands

    def configure(self) -> None:
        self.act({})

    def act(self, values: dict[str, Any]) -> str:
        stack, config = HostStack(self.folder, self.startup), self.config
        if "page" in config:
            stack.write_page(int(config["page"]))
        self._execute([line for section in ("cli", "after") for line in expand(config.get(section, ""))])
        if "function" in config:
            self._start_function()
        said = stack.serve(config["server"], self.show) if "server" in config else ""
        if "console" in config and self.functions:
            said += self.functions.ask(filled(config["console"].strip(), values), 2 * values["seconds"] + 30)
        return said + (stack.run(config["program"], values) if "program" in config else "")

    def stop(self) -> None:
        for helper in ("function", "server"):
            Daemon(self.folder, helper).stop()
        super().stop()

    def _start_function(self) -> None:
        """Start a second VPP with one thread and no port, which the first reaches over memif."""
        folder = run_folder(str(self.folder / "function"))
        (folder / "commands.cli").write_text("\n".join(expand(self.config["function"])) + "\n")
        settings = _FUNCTION.format(folder=folder, name=self.folder.name, cpu=self.startup["spare_cpu"])
        Daemon(self.folder, "function").start([*self._program(), *settings.split()], lambda: True, 0)

    def _execute(self, commands: list[str]) -> None:
        script = self.folder / "commands.cli"
        script.write_text("\n".join(commands) + "\n")
        seen = self.daemon.log.stat().st_size
        verdict = self.show(f"exec {script}")
        # The commands of a script answer on VPP's own output, not to the CLI's client.
        said = self.daemon.log.read_bytes()[seen:].decode(errors="replace") + verdict
        answers = map(str.strip, re.sub(r"\x1b\[\d+m", "", said).splitlines())
        if complaints := [line for line in answers if line and not _ACKNOWLEDGEMENT.fullmatch(line)]:
            log = [line for line in self.show("show log").splitlines() if re.search(r" (error|err|warn\w*) ", line)]
            raise BenchError("\n".join(["VPP rejected its configuration: " + " ".join(complaints)[:1000], *log[-5:]]))

    def port_counters(self) -> list[dict[str, int]]:
        shown = [self.show(f"show interface {side}") for side in SIDES]
        return [
            {way: sum(map(int, re.findall(rf"{way} packets +(\d+)", text))) for way in ("rx", "tx")} for text in shown
        ]

    def runtime(self) -> dict[str, Any]:
        # Since the last test. The short sample below may miss a load that is waiting for its turn.
        workers = parse_runtime(self.show("show runtime"))["workers"]
        if "client.console" in self.config:  # Its traffic passes no port.
            workers = None
        if self.spec.get("held", True):  # Otherwise no load is left running, and the whole test is counted.
            self.show("clear runtime")
            time.sleep(RUNTIME_S)
        shown = self.show("show runtime")
        details = {"show runtime": shown, "show errors": self.show("show errors")}
        return {**parse_runtime(shown), "workers": workers, "details": details}


def parse_runtime(shown: str) -> dict[str, Any]:
    workers, clocks, calls, vectors = [], 0.0, 0, 0
    for thread in re.split(r"^Thread \d+ vpp_wk_", shown, flags=re.MULTILINE)[1:]:
        nodes = [(name, int(called), int(count), float(each)) for name, called, count, each in _NODE.findall(thread)]
        workers.append(sum(count for name, _, count, _ in nodes if name in _INPUT_NODES))
        clocks += sum(count * each for _, _, count, each in nodes)
        # Input nodes are also called when there is nothing to read.
        calls += sum(called for name, called, count, _ in nodes if count and name not in _INPUT_NODES)
        vectors += sum(count for name, _, count, _ in nodes if name not in _INPUT_NODES)
    metrics = (
        {"clocks_per_packet": clocks / sum(workers), "vectors_per_call": vectors / calls}
        if sum(workers) and calls
        else {}
    )
    return {"workers": workers, "metrics": metrics}
