"""Taking a host for a run, and giving it back."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..duts.control import Control
from .daemon import RUN_ROOT, locked, run_folder, stop_worker
from .facts import host_facts
from .generator_folder import clear_generator
from .leases import live_leases, own_lease
from .ports import claim
from .shell import read
from .trex_server import TrexServer
from .undo import Undo

OWNER = "lease"  # Names the lease that a run's folder is in use under.


def claim_or_release(params: dict[str, Any], _check_mode: bool) -> dict[str, Any]:
    folder = run_folder(params["run_dir"])
    changed = _clear(folder)
    if params["state"] == "released":
        return {"changed": changed}
    if lease := own_lease():
        (folder / OWNER).write_text(str(lease))
    heard = claim(Undo(folder, "ports"), params["ports"], params["mtu"], params["token"])
    return {"changed": True, "heard": heard, "facts": host_facts()}


def sweep() -> list[str]:
    """Clear up after the runs that have lost this machine, under whichever name they knew it."""

    def abandoned(owner: Path) -> bool:
        return owner.exists() and Path(read(owner)) not in live_leases()

    cleared = []
    for owner in filter(abandoned, sorted(RUN_ROOT.glob(f"*/{OWNER}"))):
        with locked(owner.parent):  # A module of that run may still be at work.
            if abandoned(owner):
                _clear(owner.parent)
                cleared.append(owner.parent.name)
    return cleared


def _clear(folder: Path) -> bool:
    changed = stop_worker(folder) | clear_generator(folder) | TrexServer(folder).stop() | Control(folder).remove()
    changed |= Undo(folder, "ports").replay()
    (folder / OWNER).unlink(missing_ok=True)
    return changed
