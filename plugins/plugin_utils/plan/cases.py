"""One part of a job, multiplied out on a testbed: tests x DUTs x ports x frames x cores x methods."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ...module_utils.duts.registry import KINDS
from ...module_utils.generators.registry import GENERATORS
from ...module_utils.measure.errands import ERRANDS
from ...module_utils.measure.methods import SESSIONS
from ...module_utils.measure.options import MODULES
from ...module_utils.values import choice, listed
from .catalogue import Test
from .connections import OWN_METHODS, method_obstacle
from .inventory import Node, Testbed
from .obstacles import is_for, obstacle
from .paths import Path
from .settings import Part
from .turns import Turn
from .ways import ways, why_no_way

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


class Expansion:
    """`generator` holds its options and `type`. A test that cannot run is noted in `left_out`, under the reason."""

    def __init__(
        self, testbed: Testbed, generator: dict[str, Any], part: Part, left_out: dict[str, dict[str, None]]
    ) -> None:
        self._generator, self._part, self._left_out = generator, part, left_out
        self._duts = part.duts or [choice(dut, "testbed_dut", KINDS) for dut in listed(testbed.dut)]
        self._ways = cache(lambda dut: ways(testbed, part, dut))
        self._why_no_way = cache(lambda dut: why_no_way(testbed, part, dut))
        self._method = cache(lambda method, latency: _method(generator, method, part.options[method], latency))

    @property
    def most_cases(self) -> int:
        part = self._part
        return (
            len(part.tests)
            * len(self._duts)
            * len(part.methods or DEFAULT_METHODS)
            * len(part.cores)
            * len(part.frames)
        )

    def cases(self) -> Iterator[Case]:
        for method in self._part.methods or DEFAULT_METHODS:  # Wrong options are an error even if no test uses them.
            if method != "functional" and not method_obstacle(method, self._generator["type"]):
                self._method(method, True)
        for test, dut in itertools.product(self._part.tests, self._duts):
            # A test of the TG alone is the same whichever DUT was asked for.
            yield from self._of_test(test, "loop" if test.duts == ("loop",) else dut)

    def _of_test(self, test: Test, dut: str) -> Iterator[Case]:
        part, allowed = self._part, test.methods or MODULES.keys() - OWN_METHODS
        methods = [method for method in part.methods or test.methods or DEFAULT_METHODS if method in allowed]
        if part.from_job and not (methods and is_for(test, dut)):  # A job serves every DUT, so this is no news.
            return
        if not methods:
            own = f"it is for the method {' or '.join(test.methods)}"
            self._leave_out(test, own if test.methods else f"it has nothing for the method {part.methods[0]}")
        elif not self._ways(dut):
            self._leave_out(test, self._why_no_way(dut))
        smallest = str({4: 64, 6: 78}[test.traffic.ip] if test.traffic.frame is None else test.traffic.frame)
        frames = dict.fromkeys(smallest if frame == "smallest" else frame for frame in part.frames)
        for (path, driver), frame in itertools.product(self._ways(dut), frames):
            yield from self._of_frame(test, dut, driver, path, frame, methods)

    def _of_frame(
        self, test: Test, dut: str, driver: str, path: Path, frame: str, methods: list[str]
    ) -> Iterator[Case]:
        reasons = {
            functional: obstacle(test, dut, driver, path, frame, self._generator, functional)
            for functional in {method == "functional" for method in methods}
        }
        widest, setup_s = int(max(test.wire_sizes(frame))), sum(use.figure("setup_s") for use in test.blocks)
        latency = _can_time_frames(test, path, frame)
        for cores, method in itertools.product(self._part.cores if KINDS[dut].role else [0], methods):
            if reason := reasons[method == "functional"] or method_obstacle(method, self._generator["type"]):
                self._leave_out(test, reason)
                continue
            options, method_s = self._method(method, latency)
            estimate_s = _traffic_s(test, method, method_s) + setup_s * len(path.hops)
            yield Case(test, dut, driver, path, frame, cores, method, options, self._part.verdict, estimate_s, widest)

    def _leave_out(self, test: Test, reason: str) -> None:
        self._left_out[reason][test.name] = None


def _can_time_frames(test: Test, path: Path, frame: str) -> bool:
    """Latency needs one size, and a payload that can be read at the far end."""
    ends_encrypted = len(path.hops) == 1 and test.most("encrypts")
    return not (frame == "imix" or test.traffic.profile or test.traffic.transactions or ends_encrypted)


def _traffic_s(test: Test, method: str, method_s: float) -> float:
    if test.traffic.transactions and test.traffic.transactions.stateful and method != "soak":
        method_s *= max(1, test.traffic.sessions / LEARNING_PPS)  # A trial goes through them all.
    return method_s + (method != "functional") * test.traffic.flows / LEARNING_PPS


def _method(
    generator: dict[str, Any], method: str, given: dict[str, Any], can_time_frames: bool
) -> tuple[dict[str, Any], float]:
    """Check a method's options as its module will. Return them, with the time that they should take."""
    options = json.loads(json.dumps(given))
    if method == "ndrpdr":
        wanted = options.pop("latency", {})
        if wanted is not False and GENERATORS[generator["type"]].measures_latency and can_time_frames:
            options["latency"] = {} if wanted is True else wanted
    defaults = {name: spec["default"] for name, spec in MODULES[method][1].items() if "default" in spec}
    ports = {} if generator["type"] == "command" else {"ports": [0, 1]}
    stand_ins = {
        "generator": {"ports": [0]} if method == "http" else {**ports, **generator},
        "traffic": {"directions": {"src_ip": "198.18.0.1", "dst_ip": "198.19.0.1"}},
        "relayed": ERRANDS,
    }
    session = SESSIONS[method]({**defaults, "max_load_pps": 1e11, **options, **stand_ins})
    return options, session.estimate_s + OVERHEAD_S
