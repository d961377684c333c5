"""What each NIC model can carry, and the maximum load that follows."""

from __future__ import annotations

import re
from dataclasses import dataclass

WIRE_OVERHEAD_BYTES = 20


@dataclass(frozen=True)
class Nic:
    gbps: float
    mpps: float
    link_gbps: float
    mellanox: bool = False


NICS = {
    "x520": Nic(10, 14.880952, 10),
    "x710": Nic(10, 14.880952, 10),
    "xxv710": Nic(24.5, 18.75, 25),
    "xl710": Nic(24.5, 18.75, 40),
    "e810xxv": Nic(24.5, 29, 25),
    "e810cq": Nic(100, 58.5, 100),
    "cx556a": Nic(100, 148.809523, 100, mellanox=True),
    "cx6dx": Nic(100, 148.809523, 100, mellanox=True),
    "cx7": Nic(200, 297.619046, 200, mellanox=True),
    # No wire limits a veth; this is beyond what a kernel sends on one core.
    "veth": Nic(10, 2, 10),
}


def nic_name(text: object) -> str:
    """Make `Intel-E810-CQ` and `e810cq` one name."""
    return re.sub(r"^(intel|mellanox)|[^a-z0-9]", "", str(text).lower())


def max_pps(gbps: float, mpps: float, frame_bytes: float) -> float:
    return min(mpps * 1e6, gbps * 1e9 / (8 * (frame_bytes + WIRE_OVERHEAD_BYTES)))
