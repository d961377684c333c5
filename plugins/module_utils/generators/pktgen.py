"""The pktgen generator: DPDK Pktgen, replaying a file of the test's frames.

It is typed to on its standard input and read through DPDK's telemetry, so it listens on no network port.
"""

from __future__ import annotations

import math
import os
import re
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..errors import BenchError
from ..host.af_packet import af_packet_device
from ..host.dpdk import pci_arguments, virtual_arguments
from ..host.shell import read, wait_until
from ..values import listed
from .frames import Frames
from .paced import MAX_COUNT, PacedGenerator, Sample
from .pcap import MAX_FILE_MB, cycle, cycle_mb, frames_of
from .program import Program, is_pci

RELEASE = "23.03"  # Its pacing and its commands change from one release to the next.
STANDARD_BYTES = 1514  # It cuts longer frames short without a word, unless it is started for jumbo frames.
POOL_FRAMES, OWN_POOLS_MB = 24576, 3200
PROMPT = b"Pktgen:/>"


class PktgenGenerator(PacedGenerator):
    title, role = "Pktgen", "pktgen"
    burst = 16  # Also what it receives at once, and vector drivers take no fewer than 8.
    worker_counts = (1, 2, 3)
    measures_latency = False

    @classmethod
    def frames_obstacle(cls, spec: dict[str, Any], streams: list[Frames]) -> str | None:
        if _is_jumbo(streams) and not all(map(is_pci, listed(spec.get("ports")))):
            return f"Pktgen sends no frame over {STANDARD_BYTES + 4} bytes, tags included, on a kernel port"
        if max(map(cycle_mb, streams)) > MAX_FILE_MB:
            return f"Pktgen keeps a frame of every flow in memory, and these take over {MAX_FILE_MB} MB"
        return None

    @classmethod
    def memory_mb(cls, streams: list[Frames]) -> int:
        replayed = sum(max(POOL_FRAMES, cycle(frames)) * (max(frames.lengths) + 512) for frames in streams)
        return OWN_POOLS_MB + math.ceil(replayed / 2**20)

    def _open(self, cleanup: ExitStack) -> dict[str, Any]:
        self._own = program = self._take_ports(self.ports, cleanup)
        version = re.search(rb"Pktgen (\d+\.\d+\.\d+)", program.path.read_bytes())  # It has no option to print it.
        if not (version and version[1].decode().startswith(RELEASE)):
            raise BenchError(f"{program.path} is not Pktgen {RELEASE}, the release whose pacing is known")
        streams = frames_of(self._traffic)
        files = {program.ids[index]: self._write_replay(program, index) for index in range(len(streams))}
        replays = [f"-s{port}:{file}" for port, file in files.items()]
        program.start([*self._command(program, streams), *replays], self._prompts)
        for file in files.values():
            file.unlink()
        khz = re.search(r"TSC frequency is ~(\d+) KHz", program.daemon.log.read_text(errors="replace"))
        if not khz:
            raise BenchError("Pktgen's DPDK did not log the frequency of its clock")
        self._hz = int(khz[1]) * 1000
        self._calm_threads(program)
        self._type("disable screen", f"set all burst {self.burst}")
        program.await_links(self._link_gbps)
        self._end()
        return {"version": f"{version[1].decode()} on DPDK {program.telemetry.version()}", "burst": self.burst}

    def _command(self, program: Program, streams: list[Frames]) -> list[object]:
        if program.addresses:
            ports = pci_arguments(program.addresses)
        else:
            devices = [af_packet_device(index, name, 1500) for index, name in enumerate(program.interfaces)]
            ports = virtual_arguments(devices, self.memory_mb(streams))
        lcores = ",".join(f"{lcore}@{cpu}" for lcore, cpu in enumerate([self._main_cpu, *self._cpus]))
        # Its senders share one clock variable, so that two of them would each get a part of the rate.
        receivers = {1: ("", ""), 2: ("2:", "2:"), 3: ("2:", "3:")}[len(self._cpus)]
        own = ["-P", *(f"-m[{receiver}1].{port}" for port, receiver in enumerate(receivers))]
        eal = ["--lcores", lcores, "--file-prefix", program.prefix, "--log-level=lib.eal:debug", *ports]
        return ["stdbuf", "-o0", program.path, *eal, "--", *own, *(["-j"] if _is_jumbo(streams) else [])]

    def _calm_threads(self, program: Program) -> None:
        """Its command line and its display both spin, and the display takes CPU 0 whatever it was given."""
        for thread in program.control_threads():
            os.sched_setaffinity(thread, {self._main_cpu})
            if read(Path(f"/proc/{thread}/comm")) == program.path.name[:15]:  # DPDK's own threads have other names.
                os.setpriority(os.PRIO_PROCESS, thread, -5 if thread == program.daemon.pid else 19)

    def _prompts(self, offset: int = 0) -> int:
        with self._own.daemon.log.open("rb") as log:
            log.seek(offset)
            return log.read().count(PROMPT)

    def _type(self, *lines: str) -> None:
        daemon = self._own.daemon
        offset = daemon.log.stat().st_size
        daemon.tell("\n".join(lines))
        if not wait_until(lambda: self._prompts(offset) >= len(lines) or not daemon.pid, 30, 0.0005) or not daemon.pid:
            raise BenchError(f"Pktgen does not answer. Its log ends:\n{daemon.tail()}")

    def _begin(self, directions: int, rate: float, count: int | None) -> None:
        # Its own `rate` rounds to whole cycles a frame, which is 0.5% at 14 Mpps.
        cycles = min(MAX_COUNT, max(1, round(self._hz * self.burst / rate)))
        ports = ",".join(map(str, self._own.ids[:directions]))
        self._type(f"set all count {count or 0}", f"set all tx_cycles {cycles}", f"start {ports}")

    def _end(self) -> None:
        # Its schedule runs on while it is idle. Long steps let it catch up, or the next trial would begin with a rush.
        self._type("stop all", f"set all tx_cycles {self._hz // 2000}")

    def _sample(self, fresh: bool = True) -> Sample:
        earliest_s = time.monotonic()
        ports = [self._own.telemetry.ask("/ethdev/stats", port) for port in self._own.ids]
        sent, received = (port["opackets"] for port in ports), (port["ipackets"] for port in ports[::-1])
        dropped = sum(port["imissed"] + port["ierrors"] for port in ports)
        wire = tuple((port["opackets"], port["obytes"]) for port in ports)
        return Sample(
            earliest_s=earliest_s,
            latest_s=time.monotonic(),
            sent=tuple(sent),
            received=tuple(received),
            dropped=dropped,
            wire=wire,
            arrived_wire=tuple((port["ipackets"], port["ibytes"]) for port in ports[::-1]),
        )


def _is_jumbo(streams: list[Frames]) -> bool:
    return any(max(frames.lengths) > STANDARD_BYTES for frames in streams)
