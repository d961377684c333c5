"""One PROX, which sends and receives on one port. It can run only one sender on a core."""

from __future__ import annotations

import re
import statistics
import time
from dataclasses import dataclass

from ..errors import BenchError
from .frames import Frames
from .prox_control import ProxControl
from .prox_latency import BUCKETS, LatencyLog
from .prox_streams import SIGNATURE, header_writes, needs_file, ranges

OLDEST = 2212  # An older one may ignore `set range`, and send one flow.
CORES, TASKS = 128, 8
ENDLESS = 2**32 - 1
WIRE_BYTES = 24  # The FCS, the preamble and the gap.
UPDATE_MS = 4
PORT_COUNTERS = ("tx.packets", "tx.bytes", "rx.packets", "rx.bytes", "imissed", "ierrors")


@dataclass(frozen=True)
class Reading:
    at_s: float  # By the time stamp counter.
    sent: int
    plain: int  # Received without the signature.
    stamped: int
    dropped: int
    wire: tuple[int, int]  # The frames and the bytes that the port has sent.
    arrived_wire: tuple[int, int]  # And those that it has received.


class ProxPort:
    def __init__(self, control: ProxControl) -> None:
        self._control = control
        own, dpdk = map(int, control.ask(["version"], 1)[0].split(","))
        if own >> 16 < OLDEST:
            raise BenchError("this PROX is older than 22.12, and may not step a frame's fields")
        self.version = f"{(own >> 16) // 100:02}.{(own >> 16) % 100:02} on DPDK {dpdk >> 24}.{dpdk >> 16 & 255:02}"
        self._sender, self._receiver = self._find_tasks()
        self._ranges: list[tuple[int, int, int]] = []
        self._mean_bytes, self._logged = 0.0, 0
        self.hz = 0
        self.log: LatencyLog | None = None
        self.stop()
        self.read(fresh=True)

    def _find_tasks(self) -> tuple[str, str]:
        rows = self._control.ask([f"dp core stats 0-{CORES - 1} 0-{TASKS - 1}"], CORES * TASKS)
        tasks = [" ".join(row.split(",")[-2:]) for row in rows if not row.startswith("error")]
        answers = self._control.ask([f"lat stats {task}" for task in tasks], len(tasks))
        receivers = [task for task, answer in zip(tasks, answers) if not answer.startswith("error")]
        if (len(tasks), len(receivers)) != (2, 1):
            raise BenchError(f"PROX has {len(tasks)} tasks, and must have one in the mode gen and one in the mode lat")
        return next(task for task in tasks if task not in receivers), receivers[0]

    def link(self) -> tuple[int, int]:
        """Return the port's MAC address and its speed in Mbps."""
        found = re.search(r"Mac address: ([\w:]+).*?Link speed: (\d+)", self._control.ask(["port info 0"], 1)[0])
        if not found:
            raise BenchError("PROX does not describe its port 0")
        return int(found[1].replace(":", ""), 16), int(found[2])

    def received_slack_bytes(self) -> int:
        """On ixgbe, some builds add each frame's preamble and gap to the bytes that it received."""
        return WIRE_BYTES if "ixgbe" in self._control.ask(["port info 0"], 1)[0] else 0

    def shape(self, frames: Frames | None) -> None:
        self._control.do(["reset randoms all", "start all"])
        if frames and not needs_file(frames):
            # A running sender may miss new sizes. It takes them, and blanks its frames, between a start and a stop.
            sizes = f"imix {self._sender} {','.join(map(str, frames.lengths))}"
            self._control.do(["stop all", sizes, "start all", "stop all", "start all"])
            self._control.do([f"set value {self._sender} {at} {word} 2" for at, word in header_writes(frames)])
            self._ranges = ranges(frames)
        self._mean_bytes = statistics.fmean(frames.lengths) + WIRE_BYTES if frames else 0
        self.stamp(0, 0)

    def stamp(self, offset: int, period: int) -> None:
        """From now on give the signature to each frame whose number, from 1, is a multiple of the period, if any."""
        wanted = [*self._ranges, *([(offset, SIGNATURE, SIGNATURE + period - 1)] if period else [])]
        self._control.do(["reset ranges all", *(f"set range {self._sender} {a} {b} {c}" for a, b, c in wanted)])

    def start(self, pps: float, count: int | None) -> None:
        # More would overflow its token bucket. It then falls short, and the result says so.
        speed = min(round(pps * self._mean_bytes), 12_500_000_000, (2**64 - 1) // self.hz)
        self._control.tell([f"count {self._sender} {count or ENDLESS}", f"speed_byte {self._sender} {speed}"])

    def stop(self) -> None:
        self._control.tell([f"speed_byte {self._sender} 0", f"update interval {UPDATE_MS}"])

    def update_every(self, interval_ms: int) -> None:
        self._control.tell([f"update interval {interval_ms}"])

    def sync(self) -> None:
        self._control.do([])

    def read(self, fresh: bool = False) -> Reading:
        """Its counters move only when it updates them, which a fresh reading waits for."""
        first = reading = self._read()
        deadline = time.monotonic() + 10
        while fresh and reading.at_s == first.at_s:
            if time.monotonic() > deadline:
                raise BenchError("PROX does not update its counters; start it with -o cli")
            time.sleep(0.001)
            reading = self._read()
        return reading

    def _read(self) -> Reading:
        commands = [f"dp core stats {self._sender}", f"dp core stats {self._receiver}"]
        commands.append("stats latency(0).tot.total," + ",".join(f"port(0).{name}" for name in PORT_COUNTERS))
        histogram = [f"lat all stats {self._receiver}"] if self.log else []
        answers = self._control.ask(commands + histogram, 3 + len(histogram) * (1 + BUCKETS))
        sender, receiver, (seen, *port) = ([int(word) for word in line.split(",")] for line in answers[:3])
        if self.log and seen != self._logged:  # Or it is the histogram that was read last time.
            self.log.add(answers[3:])
        self._logged, self.hz = seen, sender[7]
        counters = dict(zip(PORT_COUNTERS, port))
        # It calls the frames without its signature "not of the data plane".
        return Reading(
            at_s=sender[6] / self.hz,
            sent=sender[1],
            plain=receiver[2],
            stamped=receiver[0] - receiver[2],
            dropped=counters["imissed"] + counters["ierrors"],
            wire=(counters["tx.packets"], counters["tx.bytes"]),
            arrived_wire=(counters["rx.packets"], counters["rx.bytes"]),
        )
