"""What was provisioned, as the host keeps it."""

from __future__ import annotations

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import BenchError
from ..host.shell import read

ROOT = Path("/")
PARTS = ("host_tuning", "sriov", "vfio")


def state_file(part: str) -> Path:
    return ROOT / f"etc/dataplane-bench/{part}.json"


def load(part: str) -> dict[str, Any]:
    try:
        return dict(json.loads(read(state_file(part), "{}")))
    except (TypeError, ValueError) as error:
        raise BenchError(f"{state_file(part)} is damaged ({error}); remove it and provision again") from None


@contextmanager
def exclusive() -> Iterator[None]:
    """Take turns with the boot service, and with another name for this machine."""
    with (ROOT / "run/dataplane-bench-provision.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
