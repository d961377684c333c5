"""The plan: what will be measured on one testbed, in which order, and what is left out. It contacts nothing."""

from __future__ import annotations

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from ...module_utils.errors import BenchError, unknown
from ...module_utils.generators.registry import GENERATORS
from ...module_utils.measure.errands import ERRANDS
from ...module_utils.measure.methods import SESSIONS
from ...module_utils.measure.options import MODULES
from ...module_utils.values import choice, listed
from .catalogue import Test
from .connections import OWN_METHODS, method_obstacle
from .inventory import Node, Port, Testbed
from .kinds import KINDS
from .obstacles import is_for, obstacle
from .paths import Path, rings, suits
from .settings import Part, Settings
from .turns import Turn, Turns

MAX_CASES = 50000
OVERHEAD_S = 3.0
LEARNING_PPS = 500e3
DEFAULT_METHODS = ("mrr", "ndrpdr")


@dataclass(frozen=True)
class Case:
    """One result to be."""

    test: Test
    dut: str
    driver: str
    path: Path
    frame: str
    cores: int
    method: str
    options: dict[str, Any]
    verdict: bool
    estimate_s: float
    largest_frame: int  # With every tag and tunnel header.
    turn: Turn = field(default_factory=Turn)

    @property
    def name(self) -> str:
        frame = "IMIX" if self.frame == "imix" else f"{self.frame}B"
        return f"{frame}-{f'{self.cores}c-' if self.cores else ''}{self.test.name.removesuffix('-bps')}-{self.method}"

    @property
    def managed_nodes(self) -> list[Node]:
        return [hop.node for hop in self.path.hops if KINDS[self.dut].role]


@dataclass
class Plan:
    testbed: Testbed
    generator: str
    hints: bool
    cases: list[Case] = field(default_factory=list)
    left_out: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))  # Test names, by reason.
    turns: Turns = field(default_factory=Turns)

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

    @property
    def mtu(self) -> int:
        return max(1500, *(case.largest_frame - 18 for case in self.cases))


def make_plan(testbed: Testbed, settings: Settings) -> Plan:
    if testbed.embedded or settings.rehearse:
        testbed = testbed.in_namespaces()
    plan = Plan(
        testbed, settings.generator or choice(testbed.generator, "testbed_generator", GENERATORS), settings.hints
    )
    cases: dict[tuple[object, ...], Case] = {}
    for part in settings.parts:
        duts = part.duts or [choice(dut, "testbed_dut", KINDS) for dut in listed(testbed.dut)]
        if (
            len(cases)
            + len(part.tests) * len(duts) * len(part.methods or DEFAULT_METHODS) * len(part.cores) * len(part.frames)
            > MAX_CASES
        ):
            raise BenchError(f"the plan has over {MAX_CASES:,} tests; select fewer")
        for case in _cases(plan, part, duts):
            cases.setdefault((case.name, case.dut, case.driver, case.path.nic), case)
    # What needs a restart changes least often: the kind of DUT, its ports, its cores, then its buffers.
    order = {
        key: index for index, key in enumerate(dict.fromkeys((c.dut, c.path.nic, c.driver) for c in cases.values()))
    }
    tests = {name: index for index, name in enumerate(dict.fromkeys(case.test.name for case in cases.values()))}
    plan.cases = sorted(
        cases.values(),
        key=lambda c: (order[c.dut, c.path.nic, c.driver], c.cores, c.largest_frame > 1518, tests[c.test.name]),
    )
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


def _cases(plan: Plan, part: Part, duts: list[str]) -> Iterator[Case]:
    method_of = cache(lambda method, latency: _method(plan, method, part.options[method], latency))
    any_test = MODULES.keys() - OWN_METHODS
    ways_of = cache(lambda dut: _ways(plan, part, dut))
    for method in part.methods or DEFAULT_METHODS:  # Wrong options are an error even if no test gets to use them.
        if method != "functional" and not method_obstacle(method, plan.generator):
            method_of(method, True)
    for test, asked in itertools.product(part.tests, duts):
        # A test of the TG alone is the same whichever DUT was asked for.
        dut = "loop" if test.duts == ("loop",) else asked
        methods = [m for m in part.methods or test.methods or DEFAULT_METHODS if m in (test.methods or any_test)]
        if part.from_job and not (methods and is_for(test, dut)):  # A job serves every DUT, so this is no news.
            continue
        if not methods:
            own = f"it is for the method {' or '.join(test.methods)}"
            plan.left_out[own if test.methods else f"it has nothing for the method {part.methods[0]}"][test.name] = None
        elif not ways_of(dut):
            cables = (
                "a cable from the TG to itself" if dut == "loop" else f"a ring of cables on ports that {dut} can drive"
            )
            wanted = "".join(f" with {each}" for each in part.nics + part.drivers)
            plan.left_out[f"it needs {cables}{wanted}"][test.name] = None
        smallest = str({4: 64, 6: 78}[test.traffic.ip] if test.traffic.frame is None else test.traffic.frame)
        frames = dict.fromkeys(smallest if frame == "smallest" else frame for frame in part.frames)
        for (path, driver), frame in itertools.product(ways_of(dut), frames):
            reasons = {
                kind: obstacle(test, dut, driver, path, frame, plan.generator_options, kind)
                for kind in {method == "functional" for method in methods}
            }
            widest, setup_s = max(test.wire_sizes(frame)), sum(use.figure("setup_s") for use in test.blocks)
            # Latency needs one size, and a payload that can be read at the far end.
            latency = (
                frame != "imix" and not test.traffic.profile and not (len(path.hops) == 1 and test.most("encrypts"))
            )
            latency &= not test.traffic.transactions
            for cores, method in itertools.product(part.cores if KINDS[dut].role else [0], methods):
                if reason := reasons[method == "functional"] or method_obstacle(method, plan.generator):
                    plan.left_out[reason][test.name] = None
                    continue
                options, estimate_s = method_of(method, latency)
                if test.traffic.transactions and test.traffic.transactions.stateful and method != "soak":
                    estimate_s *= max(1, test.traffic.sessions / LEARNING_PPS)  # A trial goes through them all.
                estimate_s += setup_s * len(path.hops) + (method != "functional") * test.traffic.flows / LEARNING_PPS
                yield Case(
                    test, dut, driver, path, frame, cores, method, options, part.verdict, estimate_s, int(widest)
                )


def _method(plan: Plan, method: str, given: dict[str, Any], can_time_frames: bool) -> tuple[dict[str, Any], float]:
    """Check a method's options as its module will. Return them, with the time that they should take."""
    options = json.loads(json.dumps(given))
    if method == "ndrpdr":
        wanted = options.pop("latency", {})
        if wanted is not False and GENERATORS[plan.generator].measures_latency and can_time_frames:
            options["latency"] = {} if wanted is True else wanted
    defaults = {name: spec["default"] for name, spec in MODULES[method][1].items() if "default" in spec}
    generator = {**({} if plan.generator == "command" else {"ports": [0, 1]}), **plan.generator_options}
    traffic = {"directions": {"src_ip": "198.18.0.1", "dst_ip": "198.19.0.1"}}
    if method == "http":
        generator = {"ports": [0]}
    session = SESSIONS[method](
        {**defaults, "max_load_pps": 1e11, **options, "generator": generator, "traffic": traffic, "relayed": ERRANDS}
    )
    return options, session.estimate_s + OVERHEAD_S


def _ways(plan: Plan, part: Part, dut: str) -> list[tuple[Path, str]]:
    """Return a path and a driver for each NIC and driver asked for, or else the first that suit."""
    if dut not in KINDS:
        raise unknown("DUT", dut, KINDS)
    kind, paths = KINDS[dut], list(rings(plan.testbed, () if dut == "loop" else plan.testbed.duts))
    models = {port.nic for node in plan.testbed.nodes for port in node.ports}
    nics = [choice(nic, f"NIC of {plan.testbed.name}", models) for nic in part.nics]
    wanted = [[driver] for driver in part.drivers if len(kind.drivers) > 1] or [list(kind.drivers)]
    ways: list[tuple[Path, str]] = []
    for nic, drivers in itertools.product(nics or [""], wanted):
        fitting = (
            (path, driver)
            for path in paths
            for driver in drivers
            if nic in ("", path.nic) and driver in kind.drivers and all(suits(port, driver) for port in path.dut_ports)
        )
        ways += itertools.islice(fitting, 1)
    return ways
