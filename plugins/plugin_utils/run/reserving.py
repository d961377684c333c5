"""Reserving a playbook's machines. Every run takes them in the same order, so no two can wait for each other."""

from __future__ import annotations

import getpass
import hashlib
import math
import os
import shlex
import socket
import time
from dataclasses import dataclass
from typing import Any

from ansible.errors import AnsibleError

from ...module_utils.errors import BenchError
from ...module_utils.host.leases import LEASE_VARIABLE, lease_file
from ...module_utils.values import number
from .action import OUTAGE_S, BenchAction, UnreachableError
from .keeper import Keeper
from .workspace import Workspace

REMIND_S, WATCH_S = 60, 15
# A boot tells machines apart, and /run tells apart the containers on one.
_IDENTIFY = "echo machine $(cat /proc/sys/kernel/random/boot_id)-$(stat -c %d /run)"


@dataclass(frozen=True)
class Place:
    """Where a host is, and what it wants there."""

    machine: str
    testbed: str
    rings: list[list[str]]


class Reservations:
    """Those of this playbook."""

    def __init__(self) -> None:
        self._work = Workspace("dataplane-bench-reservations")
        self._token = hashlib.sha256(f"{socket.gethostname()} {self._work.folder}".encode()).hexdigest()[:16]

    def locate(self, action: BenchAction, testbed: str, rings: list[list[str]]) -> dict[str, Any]:
        """Find which machine a host is. One that does not answer is left for the next task to report."""
        self._work.save(None, "place", action.target)
        self._work.save(False, "refused")
        try:
            reply = action.shell(_IDENTIFY)
        except (UnreachableError, AnsibleError):
            return {}
        if reply["rc"]:
            return {}
        machine = reply["stdout"].rpartition("machine ")[2].strip()
        self._work.save(Place(machine, testbed, rings), "place", action.target)
        return {"machine": machine, "host": action.target}

    def file(self, host: str) -> str:
        """Name the lease that a host's modules work under. If it was never taken, they refuse."""
        return self.taken(host) or str(lease_file(self._token, False))

    def taken(self, host: str) -> str:
        """Name the lease that this playbook has on a host, if any."""
        place = self._work.load("place", host)
        keeper = place and self._work.load("keeper", place.machine)
        return str(keeper.file) if keeper else ""

    def ring(self, testbed: str) -> int | None:
        ring: int | None = self._work.load("ring", testbed)
        return ring

    def take(self, action: BenchAction, args: dict[str, Any]) -> dict[str, Any]:
        if self._work.load("refused"):  # A loop goes on after an item has failed.
            return {"skipped": True}
        self._work.save(True, "refused")
        hosts = action.task_vars["ansible_play_hosts"]
        places: dict[str, Place] = {host: place for host in hosts if (place := self._work.load("place", host))}
        _refuse_two_testbeds_on_a_machine(places)
        here = places[action.target]
        names = [place for place in places.values() if place.machine == here.machine]
        rings = [
            sorted(port for ports in each for port in ports) for each in zip(*(p.rings for p in names), strict=True)
        ]
        chosen = self.ring(here.testbed)
        lease_s = number(args["lease"], "reservation_lease", "s", low=3, high=3600)
        request = {
            "state": "held",
            "run": self._token,
            "holder": " ".join((args["holder"] or _holder(action)).split())[:200],
            "purpose": args["purpose"],
            "lease": lease_s,
            "outlasts_reboot": args["outlasts_reboot"],
            "rings": rings if chosen is None else rings[chosen : chosen + 1],
        }
        forever = str(args["wait"]).strip().lower() == "forever"
        wait_s = math.inf if forever else number(args["wait"] or 0, "reservation_wait", "s")
        file = str(lease_file(self._token, args["outlasts_reboot"]))
        if not self._work.load("keeper", here.machine):
            self._work.save(Keeper.start(action, file, lease_s), "keeper", here.machine)
        if not self._work.load("asked"):
            self._work.save(time.monotonic(), "asked")
        answer = _await_turn(action, request, self._work.load("asked") + wait_s)
        if rings:
            self._work.save(rings.index(answer["leases"][0]["ports"]), "ring", here.testbed)
        for name in answer["cleared"]:
            action.say(f"{action.target}: cleared up what an earlier run left of {name}")
        self._work.save(False, "refused")
        return {"environment": {LEASE_VARIABLE: file}}

    def release(self, action: BenchAction) -> None:
        place = self._work.load("place", action.target)
        if place and (keeper := self._work.load("keeper", place.machine)):
            keeper.stop()
            try:
                action.shell(f"rm -f {shlex.quote(keeper.file)}")
            except UnreachableError as error:
                action.say(f"{error}. Its reservation will run out by itself.")
            for key in (("keeper", place.machine), ("ring", place.testbed), ("asked",)):
                self._work.save(None, *key)


def _await_turn(action: BenchAction, request: dict[str, Any], deadline: float) -> dict[str, Any]:
    """A run that has died is waited out even after the deadline. One that renews its lease is alive."""
    action.outage_s, first_seen, told = OUTAGE_S, dict[str, float](), -math.inf
    while not (answer := action.module("reservation", request))["held"]:
        leases = answer["leases"]
        alive = {
            each["token"] for each in leases if first_seen.setdefault(each["token"], each["renewed"]) != each["renewed"]
        }
        queued = sum(not each["held"] for each in leases)
        state = "; ".join([each["text"] for each in leases if each["held"]] or [each["text"] for each in leases[:1]])
        state += f"; {queued} waiting before this run" if queued else ""
        if (alive and time.monotonic() > deadline) or action.is_orphan:
            raise BenchError(f"{action.target} is reserved: {state}. To wait for it, set reservation_wait, such as 2h")
        # A shell watches, since each start of Python would take CPU time from the run that is measuring there.
        watch = f"for n in $(seq {WATCH_S}); do {answer['unchanged']} || exit 1; sleep 1; done"
        while True:
            if time.monotonic() > told + REMIND_S:
                action.say(f"{action.target}: waiting, as it is {state}")
                told = time.monotonic()
            if time.monotonic() > deadline or action.is_orphan:
                time.sleep(2)
                break
            if action.shell(watch, OUTAGE_S)["rc"]:
                break
    return answer


def _refuse_two_testbeds_on_a_machine(places: dict[str, Place]) -> None:
    first: dict[str, str] = {}
    for host, place in places.items():
        other = first.setdefault(place.machine, host)
        if places[other].testbed != place.testbed:
            raise BenchError(
                f"{other} and {host} are one machine, so {places[other].testbed} and {place.testbed} cannot run"
                " side by side; start a run for each, with reservation_wait"
            )


def _holder(action: BenchAction) -> str:
    awx = action.variables("awx_")
    if "awx_job_id" in awx:
        return (
            f"AWX job {awx['awx_job_id']} of {awx.get('awx_user_name') or awx.get('awx_schedule_name') or 'a workflow'}"
        )
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        user = str(os.getuid())
    return f"{user}@{socket.gethostname()} (process {os.getppid()})"
