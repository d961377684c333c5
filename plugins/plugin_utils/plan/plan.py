"""The plan: what will be measured on one testbed, in which order, and what is left out. It contacts nothing."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from ...module_utils.duts.registry import KINDS
from ...module_utils.errors import BenchError
from ...module_utils.generators.registry import GENERATORS
from ...module_utils.measure.options import MODULES
from ...module_utils.values import choice
from ..results.identity import digest
from .cases import Case as Case
from .cases import Expansion
from .inventory import Port, Testbed
from .settings import Settings
from .turns import Turns

MAX_CASES = 50000


@dataclass
class Plan:
    testbed: Testbed
    generator: str
    hints: bool
    cases: list[Case] = field(default_factory=list)
    left_out: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))  # Test names, by reason.
    turns: Turns = field(default_factory=Turns)
    job: str = ""
    namesakes: set[tuple[str, ...]] = field(default_factory=set)  # Names that cases with different options share.

    def tag_of(self, case: Case) -> str:
        """Return what tells a case from others with the same names, if there are any."""
        return digest(_options_of(case)) if _names_of(case) in self.namesakes else ""

    def listing(self) -> list[object]:
        """Return the names and options of every case."""
        return [(_names_of(case), _options_of(case)) for case in self.cases]

    def used_ports(self) -> set[Port]:
        """Return the ports that this run itself drives."""
        ports = {port for case in self.cases if KINDS[case.dut].role for port in case.path.dut_ports}
        sending = (
            case
            for case in self.cases
            if not (self.generator_is_elsewhere and self.generator_of(case) == self.generator)
        )
        return ports | {port for case in sending for port in case.path.tg_ports}

    @property
    def generator_options(self) -> dict[str, Any]:
        return {**self.testbed.generator_options, "type": self.generator}

    @property
    def generator_is_elsewhere(self) -> bool:
        """Say whether the TG only talks to the generator, and has none of its ports."""
        return self.generator == "command" or "address" in self.testbed.generator_options

    def generator_of(self, case: Case) -> str:
        return {"http": "wrk", "bps": "none"}.get(case.method, self.generator)

    @property
    def generators(self) -> list[str]:
        return list(dict.fromkeys(map(self.generator_of, self.cases)))

    def generator_role_of(self, case: Case) -> str | None:
        """Return the role that installs a case's generator on the TG, if it needs one."""
        own = None if self.generator_is_elsewhere else GENERATORS[self.generator].role
        return {self.generator: own, "wrk": "wrk"}.get(self.generator_of(case))

    @property
    def generator_roles(self) -> list[str]:
        return [role for role in dict.fromkeys(map(self.generator_role_of, self.cases)) if role]

    @property
    def mtu(self) -> int:
        return max(1500, *(case.largest_frame - 18 for case in self.cases))


def make_plan(testbed: Testbed, settings: Settings) -> Plan:
    if testbed.embedded or settings.rehearse:
        testbed = testbed.in_namespaces()
    plan = Plan(
        testbed, settings.generator or choice(testbed.generator, "testbed_generator", GENERATORS), settings.hints
    )
    cases: dict[tuple[tuple[str, ...], str], Case] = {}
    for part in settings.parts:
        expansion = Expansion(testbed, plan.generator_options, part, plan.left_out)
        if len(cases) + expansion.most_cases > MAX_CASES:
            raise BenchError(f"the plan has over {MAX_CASES:,} tests; select fewer")
        for case in expansion.cases():
            cases.setdefault((_names_of(case), digest(_options_of(case))), case)
    plan.namesakes = {names for names, count in Counter(names for names, _ in cases).items() if count > 1}
    plan.job = settings.job
    plan.cases = _in_order(cases.values())
    if not plan.cases:
        reasons = "; ".join(f"{next(iter(names))}: {reason}" for reason, names in list(plan.left_out.items())[:3])
        raise BenchError(f"{testbed.name} can run none of the selected tests. {reasons}")
    plan.turns = settings.turns
    plan.turns.check_duts({case.dut for case in plan.cases})
    if len(plan.cases) * plan.turns.count > MAX_CASES:
        raise BenchError(f"with its repeats the plan has over {MAX_CASES:,} tests; select fewer")
    if plan.turns.count > 1:
        plan.cases = [replace(case, turn=turn) for case, turn in plan.turns.of(plan.cases)]
    for port in plan.used_ports():
        if not (port.pci or port.interface):
            raise BenchError(f"{port} needs a pci address or an interface name")
    return plan


def _names_of(case: Case) -> tuple[str, ...]:
    return (case.name, case.dut, case.driver, case.path.nic)


def _options_of(case: Case) -> dict[str, Any]:
    """Return the options that make a case another measurement. The DUT's commands may hold a password."""
    defaults = {name: spec.get("default") for name, spec in MODULES[case.method][1].items()} | {"preset": "csit"}
    return {
        name: value
        for name, value in case.options.items()
        if value != defaults.get(name) and name not in ("dut_commands", "expected_pps")
    }


def _in_order(cases: Collection[Case]) -> list[Case]:
    """What needs a restart changes least often: the kind of DUT, its ports, its cores, then its buffers."""
    order = {key: index for index, key in enumerate(dict.fromkeys((c.dut, c.path.nic, c.driver) for c in cases))}
    tests = {name: index for index, name in enumerate(dict.fromkeys(case.test.name for case in cases))}
    return sorted(
        cases, key=lambda c: (order[c.dut, c.path.nic, c.driver], c.cores, c.largest_frame > 1518, tests[c.test.name])
    )
