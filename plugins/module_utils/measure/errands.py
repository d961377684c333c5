"""What a measurement needs done on the DUT while it runs: a reset, a change, or a run of its client.

In a benchmark the controller does it. A module that is used alone runs a command that its user gave.
"""

from __future__ import annotations

import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..errors import BenchError
from ..host.shell import filled, run
from ..values import mapping
from .meter import Follower, InterruptedTrialError, Pending

ERRANDS = ("reset", "change", "client")


class Errands:
    def __init__(self, params: dict[str, Any]) -> None:
        self._relayed = params.get("relayed") or ()
        self._commands = {
            name: [str(word) for word in argv] if isinstance(argv, list) else shlex.split(str(argv))
            for name, argv in mapping(params.get("dut_commands"), "dut_commands", ERRANDS).items()
        }

    def has(self, errand: str) -> bool:
        return errand in self._relayed or bool(self._commands.get(errand))

    def require(self, errand: str, why: str) -> None:
        if not self.has(errand):
            raise BenchError(f"{why}; give the command for that in dut_commands.{errand}")

    def begin(self, errand: str, asker: Follower, **values: int) -> Pending:
        if errand not in self._commands:
            return asker.ask(errand, values)
        future = ThreadPoolExecutor(1).submit(run, *(filled(word, values) for word in self._commands[errand]))
        return lambda: future.result() if future.done() else None

    def do(self, errand: str, asker: Follower, **values: int) -> str:
        pending = self.begin(errand, asker, **values)
        while (output := pending()) is None:
            try:
                asker.watch()
            except InterruptedTrialError:
                asker.await_return()
            time.sleep(0.002)
        return output
