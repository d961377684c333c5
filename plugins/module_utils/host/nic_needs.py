"""What a NIC needs from its host besides a driver."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Need:
    name: str
    message: str


# The PFs of Intel's E810, E822 and E823. Their VFs need nothing.
_ICE_IDS = ((0x1591, 0x1593), (0x1599, 0x159B), (0x188A, 0x188E), (0x1890, 0x189A), (0x124C, 0x124F), (0x151D, 0x151D))
_ICE = tuple(f"8086:{device:04x}" for first, last in _ICE_IDS for device in range(first, last + 1))
_CONNECTX = ("15b3:101", "15b3:102", "15b3:a2d")
_DDP = Need(
    "ddp",
    "it lacks its DDP package, intel/ice/ddp/ice.pkg, and without that has one queue and no RSS;"
    " run provision.yml, or install linux-firmware (on Debian, from non-free-firmware) and reboot",
)
_RDMA = Need("rdma", "it lacks rdma-core's libibverbs and libmlx5, which DPDK and VPP drive it with; run provision.yml")


def need_of(root: Path, device_id: str) -> Need | None:
    """Return what a NIC of this model lacks here, if anything."""

    def has(*patterns: str) -> bool:
        return any(path.exists() for pattern in patterns for path in root.glob(pattern))

    if device_id.startswith(_ICE) and not has(*(f"lib/firmware/{at}intel/ice/ddp/ice.pkg*" for at in ("", "updates/"))):
        return _DDP
    folders = ("usr/lib64", "usr/lib/*-linux-gnu", "usr/lib", "usr/local/lib", "usr/local/lib64")
    if device_id.startswith(_CONNECTX) and not all(
        has(*(f"{folder}/{library}.so.1" for folder in folders)) for library in ("libibverbs", "libmlx5")
    ):
        return _RDMA
    return None
