"""The catalogue: families of tests, the blocks that they are made of, and jobs."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from ...module_utils.errors import BenchError, unknown
from ...module_utils.generators.traffic import MAX_FLOWS
from ...module_utils.values import choice, flag, integer, listed, mapping

ROOT = Path(__file__).resolve().parents[3]
MAX_TESTS_IN_A_FAMILY = 10000


@dataclass(frozen=True)
class Block:
    name: str
    folder: Path
    parameters: dict[str, Any]
    routed: bool  # Frames are addressed to the DUT, not to the TG's other port.
    overhead_bytes: int
    duts: frozenset[str]


@dataclass(frozen=True)
class TrafficShape:
    """A test's traffic, without addresses. Counts are for one direction."""

    ip: int = 4
    protocol: str = "61"
    sources: int = 1
    destinations: int = 1
    ports: int = 1
    one_way: bool = False
    profile: str | None = None


@dataclass(frozen=True)
class Test:
    name: str
    tags: frozenset[str]
    traffic: TrafficShape
    blocks: tuple[tuple[Block, dict[str, Any]], ...]
    duts: tuple[str, ...]  # The only kinds that it is meant for, if any.

    @property
    def routed(self) -> bool:
        return any(block.routed for block, _ in self.blocks)


@dataclass(frozen=True)
class Catalogue:
    tests: dict[str, Test]
    jobs: dict[str, list[dict[str, Any]]]


def load_catalogue(extra: Sequence[Path] = ()) -> Catalogue:
    folders = [ROOT / "catalogue", *extra]
    for folder in extra:
        if not (folder / "tests").is_dir() and not (folder / "jobs").is_dir():
            raise BenchError(f"the catalogue folder {folder} has no tests/ or jobs/ in it")
    blocks = {path.parent.name: _block(path) for path in _files(folders, "blocks/*/block")}
    tests: dict[str, Test] = {}
    for path in _files(folders, "tests/*"):
        for test in (test for family in _entries(path) for test in _expand(path, family, blocks)):
            if tests.setdefault(test.name, test) is not test:
                raise BenchError(f"{path}: there is already a test named '{test.name}'")
    return Catalogue(tests, {path.stem.lower(): _entries(path) for path in _files(folders, "jobs/*")})


def _files(folders: list[Path], pattern: str) -> list[Path]:
    return [
        path
        for folder in folders
        for path in sorted(folder.glob(f"{pattern}.*"))
        if path.suffix.lower() in (".yml", ".yaml")
    ]


def _read(path: Path) -> Any:
    try:
        return yaml.load(path.read_bytes(), yaml.CSafeLoader)
    except yaml.YAMLError as error:
        raise BenchError(f"{path} is not valid YAML: {error}") from None


def _entries(path: Path) -> list[dict[str, Any]]:
    content = _read(path)
    return [
        mapping(entry, f"an entry of {path}")
        for entry in (content if isinstance(content, list) else [content])
        if entry
    ]


def _block(path: Path) -> Block:
    spec = mapping(_read(path), str(path), ("description", "parameters", "routed", "overhead_bytes", "external"))
    duts = {template.stem for template in path.parent.glob("*.j2")}
    if flag(spec.get("external", False), f"{path}: external"):
        duts.add("external")
    overhead = integer(spec.get("overhead_bytes", 0), f"{path}: overhead_bytes")
    parameters = mapping(spec.get("parameters"), f"{path}: parameters")
    return Block(
        path.parent.name,
        path.parent,
        parameters,
        flag(spec.get("routed", False), f"{path}: routed"),
        overhead,
        frozenset(duts),
    )


def _expand(path: Path, family: dict[str, Any], blocks: dict[str, Block]) -> Iterator[Test]:
    """Yield a test for each combination of axis values. A value's own keys are laid over the family's."""
    where = f"{path}: {family.get('name', 'a family with no name')}"
    mapping(family, where, ("name", "axes", "tags", "traffic", "blocks", "duts"))
    axes = {
        axis: _labels(options, f"{where}: axes.{axis}")
        for axis, options in mapping(family.get("axes"), f"{where}: axes").items()
    }
    if math.prod(map(len, axes.values())) > MAX_TESTS_IN_A_FAMILY:
        raise BenchError(f"{where} expands to over {MAX_TESTS_IN_A_FAMILY} tests")
    for labels in itertools.product(*axes.values()):
        spec, name = family, str(family.get("name", ""))
        for (axis, options), label in zip(axes.items(), labels, strict=True):
            spec = merged(
                spec, mapping(options[label], f"{where}: axes.{axis}.{label}", ("tags", "traffic", "blocks", "duts"))
            )
            name = name.replace(f"{{{axis}}}", label)
        if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,149}", name.lower()):
            raise BenchError(f"{where}: name must be letters, digits, '.', '-', '_' and the names of axes in braces")
        yield Test(
            name.lower(),
            frozenset(str(tag).lower() for tag in listed(spec.get("tags"))),
            _shape(spec.get("traffic"), f"{where}: traffic"),
            tuple(
                _use(blocks, block, given, where)
                for block, given in _labels(spec.get("blocks"), f"{where}: blocks").items()
            ),
            tuple(str(dut).lower() for dut in listed(spec.get("duts"))),
        )


def _labels(value: object, what: str) -> dict[str, Any]:
    """Read a mapping whose values may be left empty, or a list of its keys."""
    if isinstance(value, dict):
        return {str(key): mapping(item, f"{what}.{key}") for key, item in value.items()}
    return {str(key): {} for key in listed(value)}


def merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in over.items():
        if key == "tags":
            result[key] = listed(base.get(key)) + listed(value)
        elif isinstance(value, dict) and isinstance(base.get(key), dict):
            result[key] = merged(base[key], value)
        else:
            result[key] = value
    return result


def _use(blocks: dict[str, Block], name: str, given: dict[str, Any], where: str) -> tuple[Block, dict[str, Any]]:
    if name not in blocks:
        raise BenchError(f"{where}: {unknown('block', name, blocks)}")
    parameters = dict(blocks[name].parameters)
    for key, value in mapping(given, f"{where}: blocks.{name}", parameters).items():
        # A parameter has the type of its default; a list of words there gives the choices, the default first.
        default, what = parameters[key], f"{where}: blocks.{name}.{key}"
        if isinstance(default, list):
            parameters[key] = choice(value, what, default)
        else:
            parameters[key] = (
                flag(value, what)
                if isinstance(default, bool)
                else integer(value, what)
                if isinstance(default, int)
                else value
            )
    return blocks[name], {key: value[0] if isinstance(value, list) else value for key, value in parameters.items()}


def _shape(value: object, what: str) -> TrafficShape:
    spec = mapping(value, what, TrafficShape.__dataclass_fields__)
    counts = {
        key: integer(spec.get(key, 1), f"{what}.{key}", low=1, high=MAX_FLOWS) for key in ("sources", "destinations")
    }
    ports = integer(spec.get("ports", 1), f"{what}.ports", low=1, high=60000)
    return TrafficShape(
        ip=int(choice(spec.get("ip", 4), f"{what}.ip", ("4", "6"))),
        protocol=str(spec.get("protocol", "udp" if ports > 1 else 61)).lower(),
        ports=ports,
        one_way=flag(spec.get("one_way", False), f"{what}.one_way"),
        profile=spec.get("profile"),
        **counts,
    )
