"""What every step of a benchmark run is given."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..plan.inventory import Node
from ..plan.plan import Plan
from .action import OUTAGE_S, BenchAction
from .workspace import Workspace


@dataclass(frozen=True)
class Run:
    folder: Path
    testbeds: dict[str, list[str]]  # The hosts of each, the TG first.


@dataclass
class Step:
    action: BenchAction
    work: Workspace
    args: dict[str, Any]

    @property
    def host(self) -> str:
        return self.action.host

    @cached_property
    def run(self) -> Run:
        run: Run = self.work.load("run")
        return run

    @cached_property
    def testbed(self) -> str | None:
        return next((name for name, hosts in self.run.testbeds.items() if self.host in hosts), None)

    @cached_property
    def plan(self) -> Plan:
        plan: Plan = self.work.load("plan", self.testbed)
        return plan

    @property
    def node(self) -> Node:
        return next(node for node in self.plan.testbed.nodes if node.name == self.host)

    @property
    def lab_file(self) -> Path:
        return self.work.path("lab", self.testbed)

    @contextmanager
    def fenced(self) -> Iterator[None]:
        """Have modules work under the run's lease, and outlast an outage. A host is waited for only once."""
        action = self.action
        action.environment = self.work.load("environment", action.target) or {}
        patient = self.work.path("found", action.target).exists() and not self.work.load("lost", action.target)
        action.outage_s = OUTAGE_S if patient else 0.0
        try:
            yield
        finally:
            if action.gave_up:
                self.work.save(True, "lost", action.target)
