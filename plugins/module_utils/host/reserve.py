"""The body of the module `reservation`."""

from __future__ import annotations

import os
from typing import Any

from ..errors import BenchError
from .daemon import locked, run_folder
from .leases import LEASES, Lease, ask, lease_file, listing, live_leases, unchanged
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
    with locked(run_folder(LEASES)):
        if obstacles := ask(file, wanted):
            return {"held": False, "leases": listing(obstacles), "unchanged": unchanged({**obstacles, file: wanted})}
    return {"held": True, "leases": listing({file: live_leases()[file]}), "cleared": sweep()}
