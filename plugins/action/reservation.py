"""Takes, lists and gives back the leases on machines."""

from __future__ import annotations

from typing import Any

from ..module_utils.host.reserve import OPTIONS
from ..plugin_utils.run.action import BenchAction
from ..plugin_utils.run.reserving import Reservations


class ActionModule(BenchAction):
    def perform(self, args: dict[str, Any]) -> dict[str, Any] | None:
        args, reservations = self.options(OPTIONS), Reservations()
        if args["state"] == "listed":
            return self.module("reservation", {"state": "listed"})
        if self.check_mode:
            return None
        if args["state"] == "located":
            return reservations.locate(self, args["testbed"], args["rings"])
        if args["state"] == "held":
            return reservations.take(self, args)
        reservations.release(self)
        return None
