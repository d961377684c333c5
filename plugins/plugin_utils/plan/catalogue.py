"""The catalogue: families of tests, and jobs."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ...module_utils.duts.registry import KINDS
from ...module_utils.errors import BenchError, unknown
from ...module_utils.generators.traffic import MAX_FLOWS, frame_sizes
from ...module_utils.generators.transactions import Transactions, parse_transactions
from ...module_utils.generators.wrk import MAX_BODY_BYTES
from ...module_utils.measure.http import parse_modes
from ...module_utils.measure.options import MODULES
from ...module_utils.values import choice, flag, integer, listed, mapping
from .blocks import Block, Use, check_names, read_block, use_block
from .composition import conflict
from .files import ROOT as ROOT
from .files import entries, merged, yaml_files
from .services import BLOCK, Service

SHIPPED = ROOT / "catalogue"
MAX_TESTS_IN_A_FAMILY = 10000
_TEST_KEYS = ("tags", "traffic", "blocks", "duts", "methods", "successor", "note")
_NOT_A_NAME = "name must be letters, digits, '.', '-', '_' and the names of axes in braces"


@dataclass(frozen=True)
class TrafficShape:
    """A test's traffic, without addresses. Counts are for one direction."""

    ip: int = 4
    protocol: str = "61"
    sources: int = 1
    destinations: int = 1
    ports: int = 1
    source_macs: int = 1
    destination_macs: int = 1
    random: bool = False
    one_way: bool = False
    profile: str | None = None
    transactions: Transactions | None = None
    http: tuple[str, ...] = ()
    frame: int | None = None  # Its usual size, if not the smallest. For HTTP, that of a reply's body.

    @property
    def sessions(self) -> int:
        return self.sources * (self.transactions.ports if self.transactions else self.ports)

    @property
    def flows(self) -> int:
        return math.lcm(self.sources, self.destinations) * self.ports


@dataclass(frozen=True, eq=False)
class Test:
    name: str
    family: str
    tags: frozenset[str]
    traffic: TrafficShape
    blocks: tuple[Use, ...]
    duts: tuple[str, ...]  # The only kinds that it is meant for, if any.
    methods: tuple[str, ...]  # Likewise.
    successor: str | None  # Set if VPP has dropped its feature.
    note: str  # Where it differs from CSIT's test of this name, or what was dropped.
    service: Service | None

    @cached_property
    def routed(self) -> bool:
        return any(use.figure("routed") for use in self.blocks)

    @property
    def runs_programs(self) -> bool:
        """Say whether its traffic comes from a client and a server, and not from the testbed's generator."""
        return bool({"http", "bps"} & set(self.methods))

    def wire_sizes(self, frame: str) -> list[float]:
        """Return each size of a frame where it is widest, with every tag and tunnel header."""
        sizes = frame_sizes("1518" if self.runs_programs else frame)
        grown = {size: size + sum(use.figure("overhead_bytes", frame=size) for use in self.blocks) for size in {*sizes}}
        return [grown[size] for size in sizes]

    def most(self, figure: str) -> int:
        return int(max((use.figure(figure) for use in self.blocks), default=0))


@dataclass(frozen=True)
class Catalogue:
    tests: dict[str, Test]
    blocks: dict[str, Block]
    jobs: dict[str, Path]


def load_catalogue(extra: Sequence[Path] = ()) -> Catalogue:
    folders = [SHIPPED, *extra]
    for folder in extra:
        if not any((folder / name).is_dir() for name in ("tests", "jobs", "blocks")):
            raise BenchError(f"the catalogue folder {folder} has no tests/ or jobs/ in it, nor blocks/")
        for template in folder.glob("blocks/*/*.j2"):  # Or a shipped block of that name would be measured.
            if not yaml_files([template.parent], "block"):
                raise BenchError(f"{template.parent} needs a block.yml beside its templates, if only an empty one")
    blocks = {path.parent.name: read_block(path) for path in yaml_files(folders, "blocks/*/block")}
    for block in blocks.values():
        check_names(block, blocks)
    tests: dict[str, Test] = {}
    for path in yaml_files(folders, "tests/*"):
        found: dict[str, Test] = {}
        for test in (test for family in entries(path) for test in _expand(path, family, blocks)):
            # A later release may ship a test under a name that a user had taken first.
            if found.setdefault(test.name, test) is not test or _clashes(tests.get(test.name), path):
                raise BenchError(f"{path}: there is already a test named '{test.name}'")
        tests |= found
    for test in tests.values():
        if test.successor and test.successor not in tests:
            raise BenchError(f"{test.family}: successor: {unknown('test', test.successor, tests)}")
    return Catalogue(tests, blocks, {path.stem.lower(): path for path in yaml_files(folders, "jobs/*")})


def _clashes(earlier: Test | None, path: Path) -> bool:
    return earlier is not None and earlier.family.startswith(str(SHIPPED)) == path.is_relative_to(SHIPPED)


def _expand(path: Path, family: dict[str, Any], blocks: dict[str, Block]) -> Iterator[Test]:
    """Yield a test for each combination of axis values. A value's own keys are laid over the family's."""
    where = f"{path}: {family.get('name', 'a family with no name')}"
    mapping(family, where, ("name", "axes", *_TEST_KEYS))
    axes = {
        axis: {
            label: _layer(mapping(keys, f"{where}: axes.{axis}.{label}", _TEST_KEYS), f"{where}: axes.{axis}.{label}")
            for label, keys in _labels(options, f"{where}: axes.{axis}").items()
        }
        for axis, options in mapping(family.get("axes"), f"{where}: axes").items()
    }
    if not 0 < math.prod(map(len, axes.values())) <= MAX_TESTS_IN_A_FAMILY:
        raise BenchError(f"{where}: axes must expand to between 1 and {MAX_TESTS_IN_A_FAMILY:,} tests")
    base = _layer({key: value for key, value in family.items() if key != "axes"}, where)
    for labels in itertools.product(*axes.values()):
        layers = [base, *(options[label] for options, label in zip(axes.values(), labels, strict=True))]
        spec: dict[str, Any] = {}
        for layer in layers:
            spec = merged(spec, layer)
        spec["tags"] = [tag for layer in layers for tag in listed(layer.get("tags"))]
        yield _test(_filled(spec, dict(zip(axes, labels, strict=True))), where, blocks)


def _layer(keys: dict[str, Any], where: str) -> dict[str, Any]:
    return {**keys, "blocks": _labels(keys.get("blocks"), f"{where}: blocks")}


def _labels(value: object, what: str) -> dict[str, Any]:
    """Read a mapping whose values may be left empty, or a list of its keys."""
    if isinstance(value, dict):
        return {str(key): mapping(item, f"{what}.{key}") for key, item in value.items()}
    return {str(key): {} for key in listed(value)}


def _filled(value: Any, labels: dict[str, str]) -> Any:
    """Put each axis's label in place of its name in braces."""
    if isinstance(value, dict):
        return {key: _filled(item, labels) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, labels) for item in value]
    if isinstance(value, str) and "{" in value:
        return re.sub(r"\{([^{}]+)\}", lambda match: _label(match[1], labels), value)
    return value


def _label(name: str, labels: dict[str, str]) -> str:
    """Return an axis's label, which may name other axes, or the product of numbers and numeric axes."""
    if name in labels:
        return str(_filled(labels[name], {axis: label for axis, label in labels.items() if axis != name}))
    factors = [labels.get(factor, factor) for factor in name.split("*")]
    return str(math.prod(map(int, factors))) if factors[1:] and all(map(str.isdecimal, factors)) else f"{{{name}}}"


def _test(spec: dict[str, Any], where: str, blocks: dict[str, Block]) -> Test:
    name = str(spec.get("name", "")).lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,149}", name):
        raise BenchError(f"{where}: {_NOT_A_NAME}")
    for block in spec["blocks"].keys() - blocks.keys():
        raise BenchError(f"{where}: blocks: {unknown('block', block, blocks)}")
    traffic = _shape(spec.get("traffic"), f"{where}: traffic")
    methods = tuple(choice(method, f"method in {where}: methods", MODULES) for method in listed(spec.get("methods")))
    if (traffic.http or {"http", "bps"} & set(methods)) and methods != (("http",) if traffic.http else ("bps",)):
        raise BenchError(f"{where}: traffic.http goes with the method http, and neither that nor bps with any other")
    uses = {
        key: use_block(blocks[key], given, traffic, f"{where}: blocks.{key}") for key, given in spec["blocks"].items()
    }
    return Test(
        name,
        where,
        frozenset(str(tag).lower() for tag in spec["tags"]),
        traffic,
        _composed(list(uses.values()), traffic),
        tuple(choice(dut, f"DUT in {where}: duts", KINDS) for dut in listed(spec.get("duts"))),
        methods,
        str(spec["successor"]).lower() if "successor" in spec else None,
        str(spec.get("note", "")),
        Service.of(uses[BLOCK].values, f"{where}: blocks.{BLOCK}") if BLOCK in uses else None,
    )


def _composed(uses: list[Use], traffic: TrafficShape) -> tuple[Use, ...]:
    """Tell each block of the others. A test whose blocks conflict is left out of a plan, with the reason."""
    company = {"blocks": [use.block.name for use in uses], "stages": [use.stage for use in uses]}
    reason = conflict(uses, traffic.ip)
    return tuple(replace(use, company=company, conflict=reason) for use in uses)


def _shape(value: object, what: str) -> TrafficShape:
    spec = mapping(value, what, TrafficShape.__dataclass_fields__)
    counts: dict[str, Any] = {
        key: integer(spec.get(key, 1), f"{what}.{key}", "count", low=1, high=60000 if key == "ports" else MAX_FLOWS)
        for key in ("sources", "destinations", "ports", "source_macs", "destination_macs")
    }
    return TrafficShape(
        ip=int(choice(spec.get("ip", 4), f"{what}.ip", ("4", "6"))),
        protocol=str(spec.get("protocol", "udp" if counts["ports"] > 1 else 61)).lower(),
        random=flag(spec.get("random", False), f"{what}.random"),
        one_way=flag(spec.get("one_way", False), f"{what}.one_way"),
        profile=spec.get("profile"),
        transactions=parse_transactions(spec["transactions"], f"{what}.transactions")
        if "transactions" in spec
        else None,
        http=parse_modes(spec.get("http"), f"{what}.http"),
        frame=integer(spec["frame"], f"{what}.frame", "bytes", high=MAX_BODY_BYTES) if "frame" in spec else None,
        **counts,
    )
