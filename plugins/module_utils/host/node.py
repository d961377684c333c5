"""Taking a host for a run, and giving it back."""

from __future__ import annotations

from typing import Any

from ..duts.control import Control
from .daemon import run_folder
from .facts import host_facts
from .ports import claim
from .trex_server import TrexServer
from .undo import Undo


def claim_or_release(params: dict[str, Any], _check_mode: bool) -> dict[str, Any]:
    folder = run_folder(params["run_dir"])
    undo = Undo(folder, "ports")
    # A claim starts the same way, to clear up after a run that was cut short.
    changed = Control(folder).remove() | TrexServer(folder).stop() | undo.replay()
    if params["state"] == "released":
        return {"changed": changed}
    heard = claim(undo, params["ports"], params["mtu"], params["token"])
    return {"changed": True, "heard": heard, "facts": host_facts()}
