"""Rendering a test's blocks, and the roles' own templates, on the controller."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import Any

from ...module_utils.duts.control import COUNTED
from ...module_utils.duts.registry import KINDS
from ...module_utils.errors import BenchError
from ...module_utils.generators.traffic import parse_traffic
from ...module_utils.measure.errands import ERRANDS
from ...module_utils.values import flag, integer, listed, mapping
from .addresses import SPARE, UNUSED, dut_sides, plain_traffic
from .blocks import Use
from .catalogue import Test
from .files import ROOT, merged, parse
from .inventory import Port
from .jinja import blaming, render
from .paths import Path

_FOR_ANY_DUT = ("prove", "plugins", "stanzas", "memory_mb", "sides", "restart", "devices")
_FUNCTIONAL_KEYS = ("forward", "back", "tunnel", "esp", "probes", "forwards", "copies", "hops")
_PROOF_KEYS = ("what", "show", "match", "at_least")


def render_role_template(role: str, name: str, context: dict[str, Any]) -> str:
    return render(ROOT / "roles" / role / "templates" / name, context)


def _parts(use: Use, name: str, context: dict[str, Any], keys: Collection[str] | None) -> dict[str, Any]:
    path = use.block.template(name)
    shared = {**SPARE, "unused": UNUSED[use.values["traffic"].ip]}
    with blaming(""):
        parts = parse(render(path, {**shared, **context, **use.values}), f"what {path} renders")
        if isinstance(parts, str):
            raise BenchError(f"{path} must be a mapping; indent its commands under a section, such as 'cli: |'")
        return mapping(parts, str(path), keys)


def _service(test: Test, sides: list[dict[str, Any]]) -> dict[str, Any]:
    if not (service := test.service):
        return {}
    return {
        "service": {**service.layout([side["peer_mac"] for side in sides]), "link": service.link, "gso": service.gso}
    }


def _outer_sides(test: Test, path: Path, macs: dict[Port, str]) -> list[dict[str, Any]]:
    ends = [dut_sides(test, path, index, macs) for index in dict.fromkeys((0, len(path.hops) - 1))]
    return [ends[0][0], ends[-1][1]]


def _neutral_parts(
    test: Test, name: str, path: Path, macs: dict[Port, str], keys: Collection[str]
) -> Iterator[tuple[object, dict[str, Any]]]:
    """Render a template that sees all DUTs as one box, whose `sides` face the TG."""
    for use in test.blocks:
        if name in use.block.templates:
            sides = _outer_sides(test, path, macs)
            context = {"sides": sides, "dut_count": len(path.hops), "routed": test.routed}
            context |= _service(test, sides)
            yield use.block.template(name), _parts(use, name, context, keys)


def traffic_for(test: Test, path: Path, frame: str, macs: dict[Port, str], external: bool) -> dict[str, Any]:
    """Return the `traffic` option of the measuring modules."""
    traffic = plain_traffic(test, path, frame, macs, external)
    for file, parts in _neutral_parts(test, "traffic", path, macs, ("forward", "back")):
        for direction, key in zip(traffic.get("directions", ()), ("forward", "back"), strict=False):
            direction.update(mapping(parts.get(key), f"{file}: {key}"))
        if test.runs_programs:
            continue
        with blaming(file):
            parse_traffic({**traffic, "frame": "1518"})  # A frame that is too small is not the block's mistake.
    return traffic


def functional_spec(test: Test, path: Path, macs: dict[Port, str]) -> dict[str, Any]:
    """Join what a test's blocks say should become of frames."""
    spec: dict[str, Any] = {"sides": _outer_sides(test, path, macs), "hops": len(path.hops) * test.routed, "probes": []}
    for _, parts in _neutral_parts(test, "functional", path, macs, _FUNCTIONAL_KEYS):
        spec = merged(spec, {**parts, "probes": spec["probes"] + listed(parts.get("probes"))})
    return spec


def render_blocks(
    test: Test, dut: str, path: Path, index: int, macs: dict[Port, str], host: dict[str, Any]
) -> dict[str, Any]:
    """Join what a test's blocks ask of one DUT: `config` by section, `proofs`, and what its start needs."""
    joined: dict[str, Any] = {"config": {}, "proofs": [], "plugins": [], "stanzas": {}, "memory_mb": 0}
    joined |= {"devices": [], "restart": False}
    sides, sections = dut_sides(test, path, index, macs), getattr(KINDS[dut].runs, "sections", ())
    keys = [*_FOR_ANY_DUT, *(when + name for name in sections for when in ("", *(f"{e}." for e in ERRANDS)))]
    keys += [f"{errand}.until" for errand in ERRANDS]
    shared = {**host, "routed": test.routed, "dut_count": len(path.hops)}
    shared |= {"first_dut": index == 0, "last_dut": index == len(path.hops) - 1}
    shared |= _service(test, sides)
    for use in test.blocks:
        near, far = sides if index == 0 else sides[::-1]
        file = use.block.template(dut)
        parts = _parts(use, dut, {**shared, "sides": sides, "near": near, "far": far}, keys if sections else None)
        joined["proofs"] += [_proof(proof, f"{file}: prove") for proof in listed(parts.pop("prove", None))]
        for key in ("plugins", "devices"):
            joined[key] += listed(parts.pop(key, None))
        joined["stanzas"] |= mapping(parts.pop("stanzas", None), f"{file}: stanzas")
        joined["memory_mb"] += integer(parts.pop("memory_mb", 0), f"{file}: memory_mb")
        joined["restart"] |= flag(parts.pop("restart", False), f"{file}: restart")
        changed = mapping(parts.pop("sides", None), f"{file}: sides", ("side0", "side1"))
        sides = [merged(side, mapping(changed.get(f"side{i}"), f"{file}: sides", side)) for i, side in enumerate(sides)]
        for section, text in parts.items():
            lines = "\n".join(map(str, text)) if isinstance(text, list) else str(text)
            joined["config"][section] = joined["config"].get(section, "") + lines.rstrip("\n") + "\n"
    return joined


def _proof(value: object, what: str) -> dict[str, Any]:
    proof = mapping(value, what, (*_PROOF_KEYS, "at_most", "learnt", "wait"))
    if "at_most" in proof:
        proof = {"at_least": 0, **proof, "at_most": integer(proof["at_most"], f"{what}: at_most")}
    if missing := [key for key in _PROOF_KEYS if key not in proof]:
        raise BenchError(f"{what} needs the key '{missing[0]}'")
    try:
        groups = re.compile(str(proof["match"])).groups
    except re.error as error:
        raise BenchError(f"{what}: match: {error}") from None
    if groups > 1:
        raise BenchError(f"{what}: match may capture one number at most; write other groups as (?:...)")
    proof |= {key: flag(proof[key], f"{what}: {key}") for key in ("learnt", "wait") if key in proof}
    if proof["at_least"] not in COUNTED:
        proof["at_least"] = integer(proof["at_least"], f"{what}: at_least")
    return {**proof, "match": str(proof["match"])}
