"""Stateful traffic: what one transaction is, and how many frames it takes."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import BenchError
from ..values import choice, flag, integer, mapping

MAX_SESSIONS = 1 << 25
# Ethernet with its FCS, IPv4, and UDP or TCP with timestamps.
_HEADER_BYTES = {"udp": 46, "tcp": 70}


@dataclass(frozen=True)
class Transactions:
    """One transaction is one connection, from a client behind the first port to a server behind the second."""

    protocol: str = "udp"
    data_frames: int = 0  # In each direction. With none, a transaction only opens and closes.
    ports: int = 63  # Sessions of each client.
    stateful: bool = False  # The DUT keeps sessions, so each trial goes through every one of them once.

    @property
    def needs_reset(self) -> bool:
        """Say whether each trial must find the DUT's table empty. Those with data find it full."""
        return self.stateful and not self.data_frames

    @property
    def frames(self) -> tuple[int, int]:
        """Return how many frames the client and the server send."""
        if self.protocol == "udp":
            return max(1, self.data_frames), max(1, self.data_frames)
        return 4 + self.data_frames, (2 + self.data_frames if self.data_frames else 3)

    def payload_bytes(self, frame: int) -> int:
        return frame - _HEADER_BYTES[self.protocol]

    def mean_frame_bytes(self, frame: int) -> float:
        if self.protocol == "udp":
            return frame
        # Each SYN has 8 bytes of options more than the other frames without data.
        total = sum(self.frames) * _HEADER_BYTES["tcp"] + 16 + 2 * self.data_frames * self.payload_bytes(frame)
        return total / sum(self.frames)

    def check(self, frame: str, clients: int) -> None:
        if frame == "imix":
            raise BenchError("transactions have frames of one size, not IMIX")
        if self.data_frames and self.payload_bytes(int(frame)) < 1:
            raise BenchError(f"a frame of {frame} bytes leaves no room for data after {self.protocol}'s headers")
        if clients * self.ports > MAX_SESSIONS:
            raise BenchError(f"the traffic has {clients * self.ports:,} sessions; the limit is {MAX_SESSIONS:,}")


def parse_transactions(value: object, what: str) -> Transactions:
    spec = mapping(value, what, Transactions.__dataclass_fields__)
    return Transactions(
        choice(spec.get("protocol", "udp"), f"protocol in {what}", _HEADER_BYTES),
        integer(spec.get("data_frames", 0), f"{what}.data_frames", high=1000),
        integer(spec.get("ports", 63), f"{what}.ports", low=1, high=60000),
        flag(spec.get("stateful", False), f"{what}.stateful"),
    )
