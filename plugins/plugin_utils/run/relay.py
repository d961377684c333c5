"""Errands that a measurement on the TG asks of its DUTs while it runs.

A task reaches one host. So the task that configures a DUT leaves a fork of itself behind, which keeps
its way to that host, and does the errands that the measuring task hands it.
"""

from __future__ import annotations

import os
import select
import time
from collections.abc import Callable, Collection
from typing import Any

from ...module_utils.errors import BenchError
from ...module_utils.host.daemon import birth
from .action import POLL_S, playbook_pid
from .keeper import detach
from .step import Step


def open_relay(step: Step, host: str, run_dir: str) -> None:
    bell, playbook = step.work.path("bell", host), playbook_pid()
    bell.unlink(missing_ok=True)
    os.mkfifo(bell)
    if pid := os.fork():
        step.work.save((pid, birth(pid)), "relay", host)
        return
    try:
        detach()
        step.action._connection._shell.tmpdir = None  # The task removes its own.
        step.action.outage_s = 0  # An errand may have been done, and cannot be done twice.
        handle, born = os.open(bell, os.O_RDWR), birth(playbook)
        own = os.fstat(handle)
        while birth(playbook) == born and os.path.samestat(bell.stat(), own):
            if select.select([handle], [], [], 0.5)[0]:
                os.read(handle, 1)
                args = {"run_dir": run_dir, "state": "acted", **step.work.load("errand", host)}
                try:
                    answer = {"output": step.action.module("dut", args)["output"]}
                except BenchError as error:
                    answer = {"error": str(error)}
                step.work.save(answer, "answer", host)
    finally:
        os._exit(0)


def close_relay(step: Step, host: str) -> None:
    step.work.path("bell", host).unlink(missing_ok=True)


def run_errand(
    step: Step, hosts: Collection[str], errand: dict[str, Any], beat: Callable[[], object]
) -> dict[str, str]:
    """Have these DUTs do it side by side, and return their `output` or an `error`."""
    for host in hosts:
        step.work.path("answer", host).unlink(missing_ok=True)
        step.work.save(errand, "errand", host)
        with step.work.path("bell", host).open("r+b", 0) as bell:
            bell.write(b"!")
    beaten = time.monotonic()
    while waiting := [host for host in hosts if not step.work.path("answer", host).exists()]:
        time.sleep(0.005)
        if time.monotonic() - beaten > POLL_S:
            for host in waiting:
                pid, born = step.work.load("relay", host)
                if not born or birth(pid) != born:
                    return {"error": f"{host}: the process that relays to it has ended"}
            beat()
            beaten = time.monotonic()
    answers = [step.work.load("answer", host) for host in hosts]
    failure = next((answer for answer in answers if "error" in answer), None)
    return failure or {"output": "".join(answer["output"] for answer in answers)}
