"""A machine's reservations, as files on it. A lease's modification time is its last renewal, by this machine's clock.

Runs queue in the order of their arrival. One gets the machine, or a ring of its VFs, when no lease before it in the
queue wants the same.
"""

from __future__ import annotations

import json
import os
import shlex
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from ..errors import BenchError
from .daemon import RUN_ROOT, run_folder
from .shell import read

LEASES = RUN_ROOT / ".leases"
LASTING_LEASES = Path("/var/lib/dataplane-bench/leases")  # Those that outlast a reboot.
LONGEST_REBOOT_S = 3600
LEASE_VARIABLE = "DATAPLANE_BENCH_LEASE"
"""In a module's environment, the file of the lease that it works under."""


@dataclass
class Lease:
    holder: str
    purpose: str
    lease_s: float
    rings: list[list[str]] = field(default_factory=list)  # Sets of ports, any one of which will do, or else everything.
    held: bool = False
    since: float = 0.0
    place: int = 0

    def __str__(self) -> str:
        what = f"ports {', '.join(self.rings[0])} " if self.held and self.rings else ""
        return f"{what}{'held' if self.held else 'awaited'} by {self.holder} for {self.purpose} since {self.since_text}"

    @property
    def since_text(self) -> str:
        return f"{datetime.fromtimestamp(self.since, timezone.utc):%Y-%m-%d %H:%M:%S} UTC"

    def bars(self, ring: list[str] | None) -> bool:
        """Say whether it stands in the way of a run that wants these ports, or the whole machine."""
        return ring is None or not self.rings or any(set(ring) & set(own) for own in self.rings)


def lease_file(token: str, outlasts_reboot: bool) -> Path:
    return (LASTING_LEASES if outlasts_reboot else LEASES) / f"{token}.json"


def live_leases(tidy: bool = False) -> dict[Path, Lease]:
    """Return the holders, and then the queue in its order."""
    found = {}
    for file in [*LEASES.glob("*.json"), *LASTING_LEASES.glob("*.json")]:
        with suppress(FileNotFoundError):  # Its run gave it back just now.
            try:
                lease: Lease | None = Lease(**json.loads(file.read_bytes()))
            except ValueError:  # A power cut tore it.
                lease = None
            if lease and _silence_s(file, tidy) <= lease.lease_s:
                found[file] = lease
            elif tidy:
                file.unlink()
    return dict(sorted(found.items(), key=lambda item: (not item[1].held, item[1].place)))


def _silence_s(file: Path, tidy: bool) -> float:
    """Nobody could renew a lease during a reboot, so its time starts again with the first look after one."""
    silence_s = time.time() - file.stat().st_mtime
    if time.clock_gettime(time.CLOCK_BOOTTIME) < silence_s < LONGEST_REBOOT_S:
        if tidy:
            os.utime(file)
        return 0.0
    return silence_s


def ask(file: Path, wanted: Lease) -> dict[Path, Lease]:
    """Take a lease, or a place in the queue, with `LEASES` locked. Return what stands in its way."""
    leases = live_leases(tidy=True)
    mine = leases.pop(file, None)
    place = mine.place if mine else 1 + max((lease.place for lease in leases.values()), default=0)
    before = {path: lease for path, lease in leases.items() if lease.held or lease.place < place}
    if mine and mine.held:
        os.utime(file)
        return {}
    choices: list[list[str] | None] = [*wanted.rings] or [None]
    free = [ring for ring in choices if not any(lease.bars(ring) for lease in before.values())]
    rings = [free[0]] if free and free[0] else wanted.rings
    if free or not mine:
        _write(file, replace(wanted, rings=rings, held=bool(free), since=time.time(), place=place))
    return {} if free else {path: lease for path, lease in before.items() if any(map(lease.bars, choices))}


def _write(file: Path, lease: Lease) -> None:
    partial = run_folder(file.parent) / "partial"
    with partial.open("w") as text:
        json.dump(asdict(lease), text)
        text.flush()
        os.fsync(text.fileno())
    partial.replace(file)


def listing(leases: dict[Path, Lease]) -> list[dict[str, Any]]:
    rows = []
    for file, lease in leases.items():
        with suppress(FileNotFoundError):
            rows.append(
                {"holder": lease.holder, "purpose": lease.purpose, "held": lease.held, "since": lease.since_text}
                | {"ports": lease.rings[0] if lease.held and lease.rings else [], "text": str(lease)}
                | {"token": file.stem, "renewed": file.stat().st_mtime}
            )
    return rows


def unchanged(leases: dict[Path, Lease]) -> str:
    """Return a shell condition that holds until one of these leases changes, goes or runs out."""
    terms = []
    for file, lease in leases.items():
        with suppress(FileNotFoundError):
            terms.append(rf"\( -inum {file.stat().st_ino} -newermt '-{lease.lease_s:.0f} seconds' \)")
    files = shlex.join(map(str, leases))
    return f'[ "$(find {files} \\( {" -o ".join(terms)} \\) -printf x 2>/dev/null)" = {"x" * len(leases)} ]'


def own_lease() -> Path | None:
    return Path(os.environ[LEASE_VARIABLE]) if os.environ.get(LEASE_VARIABLE) else None


def confirm_own() -> None:
    """Keep a run that has lost the machine from touching it again."""
    file = own_lease()
    if file and not json.loads(read(file, "{}")).get("held"):
        raise BenchError("this run has lost its reservation; the machine restarted, or was out of reach for too long")


def refuse_if_reserved() -> None:
    for file, lease in live_leases().items():
        if lease.held and file != own_lease():
            raise BenchError(f"this machine is reserved: {lease}")
