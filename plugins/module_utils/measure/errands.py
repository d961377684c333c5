"""What a measurement needs done on the DUT while it runs: a reset, a change, or a run of its client.

In a benchmark the controller does it. A module that is used alone runs a command that its user gave.
"""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..errors import BenchError
from .dut_commands import parse_dut_commands
from .meter import Follower, InterruptedTrialError, Pending

ERRANDS = ("reset", "change", "client")


class Errands:
    def __init__(self, params: dict[str, Any]) -> None:
        self._relayed = params.get("relayed") or ()
        self._commands = parse_dut_commands(params.get("dut_commands"), ERRANDS)

    def has(self, errand: str) -> bool:
        return errand in self._relayed or errand in self._commands

    def censor(self, text: str) -> str:
        """Hide the arguments of the user's commands in their output."""
        for command in self._commands.values():
            text = command.censor(text)
        return text

    def require(self, errand: str, why: str) -> None:
        if not self.has(errand):
            raise BenchError(f"{why}; give the command for that in dut_commands.{errand}")

    def begin(self, errand: str, asker: Follower, **values: int) -> Pending:
        if errand not in self._commands:
            return asker.ask(errand, values)
        future = ThreadPoolExecutor(1).submit(self._commands[errand].run, values)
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
