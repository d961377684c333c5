"""Slips in a user's variables that Ansible passes over in silence, leaving a default in force."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from functools import cache

from ...module_utils.errors import BenchError
from .files import ROOT, parse

# About one wrong letter. An inventory may have variables of its own under the same prefixes.
_LIKENESS = 0.9


def check_spelling(variables: Iterable[str], roles: str = "*") -> None:
    """Refuse a host's variable that is nearly one of these roles', unless that one is set too."""
    names = set(variables)
    if "_raw_params" in names:  # Where Ansible keeps the words of -e that have no equals sign. They may be secret.
        raise BenchError(
            "-e ends a value at a space, and would drop the words after it;"
            " put a second pair of quotes around the value, as in -e 'benchmark_select=\"ip4 and base\"'"
        )
    for name in sorted(names):
        if not name.startswith("_") and (meant := _meant(name, roles)) and meant not in names:
            raise BenchError(f"unknown variable '{name}'; did you mean '{meant}'?")


@cache
def _meant(name: str, roles: str) -> str:
    """A whole word more is no slip, as in the fact `host_tuning_reboot_due`."""
    nearest = "".join(difflib.get_close_matches(name.lower(), role_variables(roles), 1, _LIKENESS))
    return "" if f"_{nearest}_" in f"_{name}_" else nearest


@cache
def role_variables(roles: str = "*") -> set[str]:
    specs = (parse(path.read_bytes(), str(path)) for path in ROOT.glob(f"roles/{roles}/meta/argument_specs.yml"))
    return {name for spec in specs for entry in spec["argument_specs"].values() for name in entry.get("options", ())}
