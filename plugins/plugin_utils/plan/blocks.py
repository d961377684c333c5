"""Blocks: what is true of one on every DUT, and its use in a test."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...module_utils.duts.registry import KINDS
from ...module_utils.errors import BenchError, unknown
from ...module_utils.values import choice, flag, integer, listed, mapping, number
from .files import parse
from .jinja import evaluate

NEUTRAL_TEMPLATES = ("traffic", "functional")
WITH_PROGRAMS = ("linux", "vpp")
FIGURES: tuple[str, ...] = ("routed", "overhead_bytes", "setup_s", "flows", "io_cores", "spare_cores", "encrypts")
FIGURES += ("address_pairs", "rewrites_ip_header", "overhead_at_tg_bytes")
"""Keys of `block.yml` whose value is a number or a flag, or an expression that gives one."""
LINK_STAGES = ("bond", "vlan", "overlay")
"""Each of these puts a new interface in a port's place."""
FORWARDING, FEATURE = "forwarding", "feature"
STAGES = (*LINK_STAGES, "table", "tunnel", FORWARDING, FEATURE)
"""A test has one block of each stage at most, in this order. Features are many, and may stand anywhere after links."""
TRAFFIC_NEEDS = ("routing", "switching", "ip4", "ip6")
"""What a block may need, besides another block."""


@dataclass(frozen=True)
class Block:
    name: str
    file: Path
    description: str
    templates: frozenset[str]  # Without their suffix, and `external` if no configuration is needed.
    programs: dict[str, list[str]]  # What must be installed on a DUT, by its kind.
    parameters: dict[str, Any] = field(repr=False)
    derived: dict[str, Any] = field(repr=False)
    left_out: dict[str, Any] = field(repr=False)  # Conditions, by reason.
    figures: dict[str, Any] = field(repr=False)
    stage: str | None = None  # One of STAGES, or an expression that gives one.
    needs: tuple[str, ...] = ()
    not_with: tuple[str, ...] = ()  # Blocks and stages.

    def template(self, name: str) -> Path:
        own = self.file.with_name(f"{name}.j2")
        return own if own.exists() or name not in KINDS else own.with_stem(KINDS[name].like or name)


@dataclass(frozen=True)
class Use:
    """A block in one test. `values` holds its parameters, what is derived from them, and `traffic`."""

    block: Block
    values: dict[str, Any]
    stage: str | None = None
    company: dict[str, Any] = field(default_factory=dict)  # The test's `blocks` and their `stages`, in order.
    conflict: str | None = None  # Why the test's blocks do not go together.

    def figure(self, key: str, **context: Any) -> float:
        what = f"{self.block.file}: {key}"
        value = evaluate(self.block.figures.get(key, 0), {**self.values, **context}, what)
        if not isinstance(value, int | float) or value < 0:
            raise BenchError(f"{what} must give a number of at least 0, not '{value}'")
        return value

    def obstacle(self, **context: Any) -> str | None:
        if self.conflict:
            return self.conflict
        for reason, condition in self.block.left_out.items():
            if evaluate(condition, {**self.company, **self.values, **context}, f"{self.block.file}: left_out.{reason}"):
                return reason
        return None


def read_block(path: Path) -> Block:
    keys: tuple[str, ...] = ("description", "parameters", "derived", "external", "left_out", *FIGURES)
    keys += ("stage", "needs", "not_with")
    keys += tuple(f"{kind}_programs" for kind in WITH_PROGRAMS)
    spec = mapping(parse(path.read_bytes(), str(path)), str(path), keys)
    templates = {template.stem for template in path.parent.glob("*.j2")}
    for stray in templates - {*KINDS, *NEUTRAL_TEMPLATES}:
        raise BenchError(f"{path.parent / stray}.j2: {unknown('DUT', stray, [*KINDS, *NEUTRAL_TEMPLATES])}")
    templates |= {name for name, kind in KINDS.items() if kind.like in templates}
    if flag(spec.get("external", False), f"{path}: external"):
        templates.add("external")
    return Block(
        path.parent.name,
        path,
        str(spec.get("description", "")),
        frozenset(templates),
        {kind: list(map(str, listed(spec.get(f"{kind}_programs")))) for kind in WITH_PROGRAMS},
        stage=spec.get("stage"),
        needs=tuple(map(str, listed(spec.get("needs")))),
        not_with=tuple(map(str, listed(spec.get("not_with")))),
        figures={key: spec[key] for key in FIGURES if key in spec},
        **{key: mapping(spec.get(key), f"{path}: {key}") for key in ("parameters", "derived", "left_out")},
    )


def use_block(block: Block, given: dict[str, Any], traffic: object, what: str) -> Use:
    values = {"traffic": traffic}
    given = mapping(given, what, block.parameters)
    for key, default in block.parameters.items():
        values[key] = _parameter(given.get(key), default, f"{what}.{key}")
    for key, expression in block.derived.items():
        values[key] = evaluate(expression, values, f"{block.file}: derived.{key}")
    return Use(block=block, values=values, stage=_stage(block, values))


def _stage(block: Block, values: dict[str, Any]) -> str | None:
    if block.stage is None or block.stage in STAGES:
        return block.stage
    what = f"{block.file}: stage"
    is_one_word = str(block.stage).isidentifier()
    return choice(block.stage if is_one_word else evaluate(block.stage, values, what), what, STAGES)


def check_names(block: Block, blocks: Collection[str]) -> None:
    """A slip in one of these lists would let blocks be combined that must not be."""
    for key, names, words in (("needs", block.needs, TRAFFIC_NEEDS), ("not_with", block.not_with, STAGES)):
        for name in names:
            if name not in blocks and name not in words:
                raise BenchError(f"{block.file}: {key}: {unknown('block', name, {*blocks, *words})}")


def _parameter(value: object, default: object, what: str) -> Any:
    """A parameter has the type of its default. A list there gives the choices, the default first."""
    if isinstance(default, list):
        choices = {str(each).lower(): each for each in default}
        return default[0] if value is None else choices[choice(value, what, choices)]
    if value is None:
        return default
    if isinstance(default, bool):
        return flag(value, what)
    if isinstance(default, float):
        return number(value, what, low=-math.inf)
    return integer(value, what, "count") if isinstance(default, int) else value
