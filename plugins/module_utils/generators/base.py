"""What every traffic generator offers. A generator counts frames and judges nothing."""

from __future__ import annotations

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, ClassVar

from ..errors import BenchError
from ..search.histogram import Histogram
from ..values import listed
from .traffic import Traffic

QUIET_S = 0.004
MAX_DRAIN_S = 2.0
IDLE_S = 0.05
CAPTURE_FRAMES = 512
NUMBER_BYTES = 8
CLOCK_ERROR = 0.003  # DPDK programs pace by the time stamp counter, whose nominal frequency can be off by so much.
PAUSE_COUNTER = re.compile(r"rx_(xoff_packets|pause_ctrl_phy|link_xoff\w*)")
PAUSED = "pause frames slowed the generator; turn flow control off at both ends"
NO_ARP = "neither asks nor answers ARP under load; give the gateway's MAC address, and the DUT static neighbours"

Watch = Callable[[], None]
"""Called several times a second during a trial. If it raises, the generator stops sending."""


@dataclass(frozen=True)
class Request:
    load_pps: float  # All sending directions summed.
    duration_s: float
    late_wait_s: float
    max_lost: int | None = None
    latency_pps: float = 0.0  # In each direction, on top of the load.
    first_only: bool = False  # Send in the first direction alone.
    patient: bool = False  # Send every transaction, however long that takes.
    until: Callable[[], bool] | None = None  # Ends the trial once it is true, if the generator `ends_on_request`.
    frame_numbers: tuple[int, ...] = ()  # The flows for a capture, if the generator `resumes_flows`.


@dataclass(frozen=True)
class Volume:
    """What a port's frame and byte counters gained in a trial. Late frames and latency frames are among them."""

    frames: int
    bytes: int  # With each frame's FCS and VLAN tags, and without its preamble and gap.
    slack_bytes: int = 0  # How far each frame may be miscounted, by a port that may or may not count the FCS or a tag.


@dataclass(frozen=True)
class Counts:
    offered: tuple[int, ...]  # For each direction, or one sum if the generator cannot tell them apart.
    forwarded: tuple[int, ...]
    actual_s: float
    tolerance_s: float = 0.0  # How much traffic may be missing or overdue without counting against the trial.
    late: int = 0  # Arrived after the wait, and so counted as lost.
    tg_dropped: int = 0
    spoiled: str | None = None  # Why these counts cannot be trusted.
    latency: tuple[Histogram, ...] = ()
    intended_s: float = 0.0  # How long the trial was to last, if its traffic decides that and not the request.
    sent_volume: tuple[Volume, ...] = ()  # For each direction, as `offered`. Empty if bytes are not counted.
    received_volume: tuple[Volume, ...] = ()  # For each direction, at the port where it should arrive.
    streams: int = 0  # How many it paced apart. Each may send one frame more than its share.


@dataclass(frozen=True)
class Capture:
    """The frames of a short trial, whole but for their FCS. Each has the index in `Generator.ports` of its port."""

    counts: Counts
    sent: tuple[tuple[int, bytes], ...]
    received: tuple[tuple[int, bytes], ...]  # All that arrived on either port, strays too.
    port_macs: tuple[int, ...]  # The ports' own addresses.
    complete: bool = True  # False if frames were counted that the capture had no room or no time for.
    numbered: bool = False  # The last NUMBER_BYTES of each frame sent are its own.


class Generator(ABC):
    """The constructor checks its options and touches nothing; `open` takes the ports."""

    options: ClassVar[tuple[str, ...]]
    role: ClassVar[str | None] = None  # Installs it, and leaves the fact ROLE_setup.
    measures_latency: ClassVar[bool] = True
    captures: ClassVar[bool] = False
    ends_on_request: ClassVar[bool] = False
    resumes_flows: ClassVar[bool] = False  # A trial goes on from the last one's flow, and a capture takes any.
    stops_early = True
    ceiling_pps: float | None = None  # Once it is open, the load that fills its link, if only it can know that.
    latency_fault: str | None = None  # Why its last latency trial timed no frame, though frames came back.

    def __init__(self, spec: dict[str, Any], traffic: Traffic | None) -> None:
        self.spec, self.traffic = spec, traffic
        self.ports = [str(port) for port in listed(spec.get("ports"))]
        self.port_names = self.ports  # What messages call them.

    @classmethod
    def obstacle(cls, spec: dict[str, Any], traffic: Traffic) -> str | None:
        """Say why it cannot send exactly this traffic, if it cannot."""
        return None

    @abstractmethod
    def open(self, cleanup: ExitStack) -> dict[str, Any]:
        """Get ready to send, and return what a result should record about this generator."""

    @abstractmethod
    def send(self, request: Request, watch: Watch) -> Counts: ...

    def exchange(self, port: int, frames: Sequence[bytes], listen_s: float) -> list[tuple[int, bytes]]:
        """Send frames from one port, and return what arrived on each. Only for a generator that `captures`."""
        raise NotImplementedError

    def capture(self, request: Request, watch: Watch) -> Capture | None:
        """Run a trial of the test's own traffic as `send` does, and keep its frames. Return None if it cannot.

        The request is for a light load, and at most CAPTURE_FRAMES in each direction. Trials follow it as usual.
        """
        return None

    def arrived(self) -> int | None:
        """During a trial, return a count that grows as frames come back, if there is one."""
        return None

    def direction_name(self, index: int) -> str:
        return f"{self.port_names[index]} -> {self.port_names[1 - index]}"

    def _two_port_traffic(self) -> Traffic:
        if len(set(self.ports)) != 2 or len(self.ports) != 2:
            raise BenchError(f"the {self.spec['type']} generator needs two different ports, not {self.ports}")
        if self.traffic is None:
            raise BenchError(f"the {self.spec['type']} generator needs traffic")
        return self.traffic


def await_silence(received: Callable[[], dict[str, int]]) -> None:
    """Port counters cannot tell strays from test frames, so there must be none. They are read by the port's name."""
    for _ in range(100):
        before = received()
        time.sleep(IDLE_S)
        noisy = [port for port, count in received().items() if count != before[port]]
        if not noisy:
            return
    raise BenchError(f"{noisy[0]} receives frames while nothing is sent, and they would hide loss; find their sender")


def settle(
    read: Callable[[], Sequence[int]], offered: Callable[[], Sequence[int]], wait_s: float
) -> tuple[tuple[int, ...], int]:
    """Return the frames that came back within the wait, and how many more came after it.

    It returns only once nothing arrives any more, so that the next trial finds empty queues.
    """
    started = changed = time.monotonic()
    latest = in_time = tuple(read())
    while True:
        time.sleep(0.001)
        now, counts = time.monotonic(), tuple(read())
        complete = counts == latest and all(got >= sent for got, sent in zip(counts, offered()))
        if counts != latest:
            latest, changed = counts, now
        if wait_s > 0:
            in_time, wait_s = counts, wait_s if now - started < wait_s else 0.0
        if complete or (wait_s <= 0 and now - changed >= QUIET_S):
            return in_time, sum(latest) - sum(in_time)
        if wait_s <= 0 and now - started > 2 * MAX_DRAIN_S:
            raise BenchError("frames kept arriving long after the trial had ended; is there a loop, or another sender?")
