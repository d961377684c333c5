"""The commands that a user gives for acting on a device. They may hold a password, so no message quotes them."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ..errors import BenchError, unknown
from ..generators.masking import MASK, masked, secrets_in
from ..host.shell import filled, run


@dataclass(frozen=True)
class DutCommand:
    errand: str
    words: tuple[str, ...] = field(repr=False)

    def run(self, values: Mapping[str, object]) -> str:
        """Run it with `values` in place of their names in braces, and return its output."""
        words = [filled(word, values) for word in self.words]
        return run(*words, called=f"dut_commands.{self.errand}", censor=self.censor)

    def censor(self, text: str) -> str:
        """Hide the command's arguments, whole or in part, where the program repeats them in its output."""
        words = [*self.words[1:], *(inner for word in self.words[1:] for inner in word.split())]
        return masked(text, env={}, secrets={secret for word in words for secret in secrets_in(word)})


def parse_dut_commands(value: object, errands: Collection[str]) -> dict[str, DutCommand]:
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise BenchError(f"dut_commands must be a mapping from {', '.join(errands)} to a command")
    commands = {}
    for errand, given in value.items():
        if errand not in errands:
            # A command that was written where its key belongs is not repeated either.
            raise unknown("key in dut_commands", errand if str(errand).isidentifier() else MASK, errands)
        if words := _words(errand, given):
            commands[errand] = DutCommand(errand=errand, words=words)
    return commands


def _words(errand: str, given: object) -> tuple[str, ...]:
    if given is None:
        return ()
    if isinstance(given, list):
        return tuple(str(word) for word in given)
    try:
        return tuple(shlex.split(str(given)))
    except ValueError:
        raise BenchError(f"dut_commands.{errand} has an open quote; write it as a list of words") from None
