"""Slips in a user's variables that Ansible passes over in silence, leaving a default in force."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Mapping
from functools import cache

from ...module_utils.duts.registry import KINDS
from ...module_utils.errors import BenchError, unknown
from ...module_utils.generators.registry import GENERATORS
from .files import ROOT, parse
from .inventory import VARIABLES as TESTBED_VARIABLES

_LIKENESS = 0.9  # About one wrong letter.
# A setting of one of these roles that is ignored gives a figure for something other than what was asked for.
_MEASURED_ROLES = {kind.role for kind in KINDS.values()} | {kind.role for kind in GENERATORS.values()}
_MEASURED_PREFIXES = tuple(f"{role}_" for role in (*_MEASURED_ROLES, "functions", "netns_lab", "tg_python") if role)
_SET_BY_ROLES = re.compile(r"\w+_(setup|result)|tg_python_interpreter|netns_lab_(node|outside)")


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


def check_known(variables: Mapping[str, object]) -> None:
    """Refuse a variable that is named like a setting of a DUT or a generator, and that nothing would read.

    `variables` are a host's, before their templates are filled. One that another's template uses is the user's own.
    """
    for name in sorted(variables):
        if not name.startswith(_MEASURED_PREFIXES) or name in role_variables() or _SET_BY_ROLES.fullmatch(name):
            continue
        use = re.compile(rf"\{{[{{%].*\b{re.escape(name)}\b", re.DOTALL)
        if not any(use.search(str(value)) for value in variables.values()):
            prefix = next(prefix for prefix in _MEASURED_PREFIXES if name.startswith(prefix))
            valid = [known for known in role_variables() if known.startswith(prefix)]
            raise BenchError(f"{unknown('variable', name, valid)}. If it is your own, start its name otherwise")


@cache
def _meant(name: str, roles: str) -> str:
    """A whole word more is no slip, as in the fact `host_tuning_reboot_due`."""
    known = role_variables(roles)
    if roles == "*":
        known = known | {f"testbed_{each}" for each in TESTBED_VARIABLES}
    swapped = [each for each in known if sorted(each) == sorted(name)]
    nearest = next(iter(difflib.get_close_matches(name.lower(), known, 1, _LIKENESS) or swapped), "")
    return "" if f"_{nearest}_" in f"_{name}_" else nearest


@cache
def role_variables(roles: str = "*") -> set[str]:
    specs = (parse(path.read_bytes(), str(path)) for path in ROOT.glob(f"roles/{roles}/meta/argument_specs.yml"))
    return {name for spec in specs for entry in spec["argument_specs"].values() for name in entry.get("options", ())}
