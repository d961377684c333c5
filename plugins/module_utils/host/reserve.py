"""The body of the module `reservation`."""

from __future__ import annotations

import os
import time
from typing import Any

from ..errors import BenchError
from .leases import Lease, ask, lease_file, listing, live_leases
from .node import sweep

OPTIONS: dict[str, Any] = {
    "state": {"type": "str", "choices": ["listed", "located", "held", "released"], "default": "listed"},
    "wait": {"type": "raw", "default": 0},
    "lease": {"type": "raw", "default": 180},
    "holder": {"type": "str", "default": ""},
    "purpose": {"type": "str", "default": ""},
    "outlasts_reboot": {"type": "bool", "default": False},
    "testbed": {"type": "str", "default": ""},
    "rings": {"type": "list", "elements": "list", "default": []},
    "run": {"type": "str"},
}


def reserve(params: dict[str, Any], _check_mode: bool) -> dict[str, Any]:
    if os.geteuid():
        raise BenchError("this needs root there; set ansible_become: true in the inventory")
    if params["state"] == "listed":
        return {"leases": listing(live_leases())}
    file = lease_file(params["run"], params["outlasts_reboot"])
    wanted = Lease(params["holder"], params["purpose"], float(params["lease"]), params["rings"])
    obstacles, deadline = ask(file, wanted), time.monotonic() + float(params["wait"])
    while obstacles and time.monotonic() < deadline:
        time.sleep(0.25)
        if not file.exists():  # Its run has ended.
            break
        obstacles = ask(file, wanted)
    if obstacles:
        return {"held": False, "leases": listing(obstacles)}
    return {"held": True, "leases": listing({file: live_leases()[file]}), "cleared": sweep()}
