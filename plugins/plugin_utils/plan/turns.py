"""Measuring each test more than once: repeats, builds in alternation, and the steps of a bisection."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ...module_utils import values
from ...module_utils.duts.registry import KINDS
from ...module_utils.errors import BenchError

T = TypeVar("T")
BUILD_KEYS = {name: kind.build_key for name, kind in KINDS.items() if kind.build_key}
REPEATS_OF_BUILDS = 5
# For builds that turn out not to run.
SPARE_STEPS = 2


@dataclass(frozen=True)
class Turn:
    repeat: int = 1
    build: str = ""
    path: str = ""
    step: int = 0  # Of a bisection, which chooses the build when it gets there.

    def __str__(self) -> str:
        build = self.build or (f"step {self.step}" if self.step else "")
        return (f", {build}" if build else "") + (f", repeat {self.repeat}" if self.repeat > 1 else "")

    def startup(self, dut: str) -> dict[str, Any]:
        """Each turn differs here, so the DUT restarts: trials within one process understate the noise."""
        turn = {"turn": [self.repeat, self.build]} if self.repeat > 1 or self.build else {}
        return {**turn, **({BUILD_KEYS[dut]: self.path} if self.path else {})}


@dataclass(frozen=True)
class Turns:
    repeat: int = 1
    builds: dict[str, str] = field(default_factory=dict)  # Paths on the DUT, by name, oldest first.
    bisect: bool = False

    @property
    def steps(self) -> int:
        between = len(self.builds) - 2
        return min(between, math.ceil(math.log2(between + 1)) + SPARE_STEPS) if self.bisect else 0

    @property
    def count(self) -> int:
        return self.repeat * (2 + self.steps if self.bisect else len(self.builds) or 1)

    def check_duts(self, duts: set[str]) -> None:
        if self.builds and (len(duts) > 1 or not duts <= BUILD_KEYS.keys()):
            raise BenchError(
                f"benchmark_builds needs tests of one DUT among {', '.join(BUILD_KEYS)},"
                f" and these are of {' and '.join(sorted(duts))}"
            )

    def of(self, cases: Sequence[T]) -> Iterator[tuple[T, Turn]]:
        """Go through all cases before repeating any. Builds run as A B, then B A, so that drift favours neither."""
        builds = list(self.builds.items()) or [("", "")]
        builds = [builds[0], builds[-1]] if self.bisect else builds
        repeats = range(1, self.repeat + 1)
        for repeat in repeats:
            yield from ((case, Turn(repeat, *build)) for case in cases for build in builds)
            builds.reverse()
        for step in range(1, self.steps + 1):
            yield from ((case, Turn(repeat, step=step)) for repeat in repeats for case in cases)


def parse_turns(spec: dict[str, Any]) -> Turns:
    builds = _builds(spec.get("builds"))
    bisect = values.flag(spec.get("bisect", False), "benchmark_bisect")
    repeat = spec.get("repeat", REPEATS_OF_BUILDS if builds else 1)
    if (bisect or builds) and len(builds) < 2:
        raise BenchError("benchmark_builds must list two builds or more, oldest first")
    return Turns(values.integer(repeat, "benchmark_repeat", low=2 if bisect else 1, high=1000), builds, bisect)


def _builds(given: object) -> dict[str, str]:
    """Read a mapping of names to paths, or a list of `PATH` or `NAME=PATH`."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        items = given.replace(";", ",").replace("\n", ",").split(",") if isinstance(given, str) else given
        texts = filter(None, (str(item).strip() for item in values.listed(items)))
        pairs = [(text, text) if text.startswith("/") else text.partition("=")[::2] for text in texts]
    builds: dict[str, str] = {}
    for name, path in pairs:
        # YAML reads 0123456 as 42798, and 25.10 as 25.1. A number that the path repeats was read as it was typed.
        if not isinstance(name, str) and str(name) not in re.findall(r"\d+", str(path)):
            raise BenchError(f"the build {name} was not read by YAML as text; put its name in quotes")
        if not str(path).strip().startswith("/"):
            raise BenchError(f"the build '{name}' needs an absolute path on the DUT, as in parent=/opt/parent")
        if str(name).strip() in builds:
            raise BenchError(f"benchmark_builds has '{name}' twice; give each a name of its own, as in a=/opt/x")
        builds[str(name).strip()] = str(path).strip()
    return builds
