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
from .layout import Layout, pinned_cpu, pinned_cpus
from .ranges import expand
from .vpp_output import (
    MAIN_THREAD,
    Link,
    complaints,
    parse_counters,
    parse_link,
    parse_runtime,
    parse_rx_placement,
    parse_threads,
)

RUNTIME_S = 0.2
# These drivers set the card's own limit on a frame. With the others that is the MTU of the kernel's port.
_SETS_FRAME_LIMIT = ("vfio-pci", "mlx5", "iavf")
_DEFAULT_MTU = 9000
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
            self.prepare_for_xdp()
        conf = self.folder / "startup.conf"
        conf.write_text(self.startup["file"])
        (self.folder / "cli.sock").unlink(missing_ok=True)
        self.daemon.start([*self._program(), "-c", conf], self._answers, 120)
        self._execute(self._interface_commands(names))
        self._await_links()
        self.steer_xdp_interrupts()

    def _link(self, side: str) -> Link:
        return parse_link(self.show(f"show hardware-interfaces {side}"), side)

    def _await_links(self) -> None:
        for side, port in zip(SIDES, self.startup["ports"]):
            if not wait_until(lambda: self._link(side).is_up, 15):  # noqa: B023
                raise BenchError(f"{port['pci'] or port['interface']} has no link after 15 s; check its cable")
        self.check_speeds([self._link(side).gbps for side in SIDES])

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
            if startup["driver"] != "af_packet" and self._link(side).mac != port["mac"]:
                commands.append(f"set interface mac address {side} {port['mac']}")
            if startup["mtu"] > _DEFAULT_MTU and startup["driver"] in _SETS_FRAME_LIMIT:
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
        for segment in ("global_vm", "vpe-api"):  # A VPP that was killed leaves them in memory.
            Path("/dev/shm", f"{self.folder.name}-{segment}").unlink(missing_ok=True)

    def _start_function(self) -> None:
        """Start a second VPP with one thread and no port, which the first reaches over memif."""
        folder = run_folder(str(self.folder / "function"))
        (folder / "commands.cli").write_text("\n".join(expand(self.config["function"])) + "\n")
        settings = _FUNCTION.format(folder=folder, name=self.folder.name, cpu=self.startup["spare_cpu"])
        Daemon(self.folder, "function").start([*self._program(), *settings.split()], lambda: True, 0)

    def answer_to(self, commands: list[str]) -> str:
        """Run commands as one script, and return all that VPP said."""
        script = self.folder / "commands.cli"
        script.write_text("\n".join(commands) + "\n")
        seen = self.daemon.log.stat().st_size
        verdict = self.show(f"exec {script}")
        # The commands of a script answer on VPP's own output, not to the CLI's client.
        return self.daemon.log.read_bytes()[seen:].decode(errors="replace") + verdict

    def _execute(self, commands: list[str]) -> None:
        if rejected := complaints(self.answer_to(commands)):
            log = [line for line in self.show("show log").splitlines() if re.search(r" (error|err|warn\w*) ", line)]
            raise BenchError("\n".join(["VPP rejected its configuration: " + " ".join(rejected)[:1000], *log[-5:]]))

    def port_counters(self) -> list[dict[str, int]]:
        return [parse_counters(self.show(f"show interface {side}")) for side in SIDES]

    def layout(self) -> Layout:
        shown = self.show("show threads")
        threads = parse_threads(shown)
        if not threads:
            raise BenchError(f"VPP does not list its threads: {shown[:500]}")
        placement = self.show("show interface rx-placement")
        readers = [parse_rx_placement(placement, side) for side in SIDES]
        if threads.workers and any(MAIN_THREAD in each for each in readers):
            raise BenchError("VPP's main thread reads a port's queue, so it would forward beside the workers")
        return Layout(
            worker_cpus=pinned_cpus(threads.workers),
            rx_queues=tuple(len(each) for each in readers),
            main_cpu=pinned_cpu(threads.main),
            irq_cpus=self.xdp_interrupt_cpus(),
            process=threads.main,
        )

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
