"""What each test needs installed on each host. A need that cannot be met fails only the tests that have it."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from ...module_utils.duts.registry import KINDS
from ..plan.files import ROOT, parse
from ..plan.functions import needs_of, roles_of
from ..plan.plan import Case, Plan

_LAB_PROGRAMS = ("ip", "tc", "ethtool", "sysctl")
# The variable in which a role is told which of its parts to install.
_PARTS_VARIABLES = {"packages": "packages_programs", "dpdk": "dpdk_programs", "functions": "functions_runtimes"}
# The roles that install under /opt: the file that says where, and the variable in it.
_UNDER_OPT = {
    "tg_python": ("defaults/main.yml", "tg_python_dir"),
    "trex": ("defaults/main.yml", "trex_dir"),
    "dpdk": ("vars/main.yml", "_dpdk_build"),
}


@dataclass(frozen=True)
class Need:
    role: str
    parts: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return " ".join((self.role, *self.parts))

    def as_variable(self) -> dict[str, Any]:
        parts = {name: list(self.parts) if role == self.role else [] for role, name in _PARTS_VARIABLES.items()}
        return {"name": self.name, "role": self.role, **parts}


def needs_of_host(plan: Plan, host: str, policed: bool) -> list[Need]:
    """Return all that a host needs, in the order to install it. A `policed` lab limits its rate with nftables."""
    needs = [need for case in plan.cases for need in needs_of_case(plan, case, host)]
    if plan.testbed.embedded and host == plan.testbed.tg.name:
        needs.insert(0, Need("packages", (*_LAB_PROGRAMS, "nft") if policed else _LAB_PROGRAMS))
    return list(dict.fromkeys(needs))


def needs_of_case(plan: Plan, case: Case, host: str) -> list[Need]:
    if host == plan.testbed.tg.name:
        role = plan.generator_role_of(case)
        return [Need("tg_python"), Need(role)] if role else [Need("tg_python")]
    if all(node.name != host for node in case.managed_nodes):
        return []
    needs = [_program(str(KINDS[case.dut].role), case.dut)]
    needs += [Need("packages", (name,)) for use in case.test.blocks for name in use.block.programs.get(case.dut, ())]
    if service := case.test.service:
        needs.append(Need("functions", tuple(sorted(needs_of(service)))))
        needs += [_program(role, service.program) for role in roles_of(service) if role != "functions"]
    return needs


def _program(role: str, program: str) -> Need:
    return Need(role, (program,) if role in _PARTS_VARIABLES else ())


def own_directories(variables: Callable[[str], dict[str, Any]]) -> dict[str, str]:
    """Return where an embedded run installs what a lab host would get under /opt, by the role's variable.

    `variables` gives the user's variables with a prefix. A directory that the user chose, or that exists, stays.
    """
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "dataplane-bench"
    directories = {}
    for role, (file, name) in _UNDER_OPT.items():
        defaults = parse((ROOT / "roles" / role / file).read_bytes(), file)
        given = variables(f"{role}_")
        usual = Path(jinja2.Template(defaults[name]).render(defaults | given))
        if name not in given and not usual.exists():
            directories[name] = str(cache / role / usual.name)
    return directories
