"""What a NIC needs from its host besides a driver."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..errors import BenchError
from .cards import family_of

_FIRMWARE_FOLDERS = ("lib/firmware/updates", "lib/firmware")  # In the order in which they are searched.
_LIBRARY_FOLDERS = ("usr/lib64", "usr/lib/*-linux-gnu", "usr/lib", "usr/local/lib", "usr/local/lib64")
_UNPACKERS = {".zst": "zstd", ".xz": "xz"}


@dataclass(frozen=True)
class Need:
    name: str
    message: str


def need_of(root: Path, device_id: str) -> Need | None:
    """Return what a NIC of this model lacks here, if anything."""
    family = family_of(device_id=device_id)
    if family.firmware:
        file = _firmware_file(root, family.firmware)
        if not file:
            return Need(
                "ddp",
                f"it lacks its DDP package, {family.firmware}, and without that has one queue and no RSS;"
                " run provision.yml, or install linux-firmware (on Debian, from non-free-firmware) and reboot",
            )
        unpacker = _UNPACKERS.get(file.suffix)
        if unpacker and not shutil.which(unpacker):
            return Need(
                unpacker, f"DPDK cannot read {file}, and {unpacker} is not here to unpack it; run provision.yml"
            )
    lacking = [library for library in family.libraries if not _has_library(root, library)]
    if lacking:
        return Need(
            "rdma", f"it lacks rdma-core's {' and '.join(lacking)}, which DPDK and VPP drive it with; run provision.yml"
        )
    return None


def unpack_firmware(root: Path, device_id: str, undo_later: Callable[..., None]) -> None:
    """Give DPDK a copy that it can read: in TRex and VPP it is built without libarchive.

    The copy lasts for one run, since the kernel would prefer it to the distribution's later updates.
    """
    name = family_of(device_id=device_id).firmware
    packed = _firmware_file(root, name) if name else None
    if not packed or packed.suffix not in _UNPACKERS:
        return
    argv = [_UNPACKERS[packed.suffix], "--decompress", "--stdout"]
    done = subprocess.run(argv, input=packed.read_bytes(), capture_output=True, check=False)
    if done.returncode:
        raise BenchError(f"cannot unpack {packed} for DPDK: {done.stderr.decode(errors='replace').strip()}")
    plain, partial = packed.with_suffix(""), packed.with_suffix(".partial")
    undo_later("rm", "-f", plain, partial)
    partial.write_bytes(done.stdout)
    partial.replace(plain)


def _firmware_file(root: Path, name: str) -> Path | None:
    """Find the file that the kernel would load. It takes any plain one before a compressed one."""
    files = (root / folder / f"{name}{suffix}" for suffix in ("", *_UNPACKERS) for folder in _FIRMWARE_FOLDERS)
    return next((file for file in files if file.is_file()), None)


def _has_library(root: Path, library: str) -> bool:
    return any(path.exists() for folder in _LIBRARY_FOLDERS for path in root.glob(f"{folder}/{library}"))
