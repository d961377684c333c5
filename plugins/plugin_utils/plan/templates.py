"""Rendering a test's blocks, and the roles' own templates, on the controller."""

from __future__ import annotations

import ipaddress
import re
from pathlib import Path
from typing import Any

import jinja2
import yaml

from ...module_utils.duts.ranges import seq
from ...module_utils.errors import BenchError
from ...module_utils.host.af_packet import af_packet_device
from ...module_utils.host.cores import list_text
from ...module_utils.values import integer, listed, mapping
from .addresses import UNUSED
from .catalogue import ROOT, Test

_ENVIRONMENT = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
_ENVIRONMENT.globals.update(seq=seq, af_packet_device=af_packet_device, list_text=list_text)
_ENVIRONMENT.globals["offset"] = lambda address, steps: ipaddress.ip_address(address) + steps


def render(path: Path, context: dict[str, Any]) -> str:
    try:
        return _ENVIRONMENT.from_string(path.read_text("utf-8-sig")).render(context)
    except jinja2.TemplateError as error:
        raise BenchError(f"{path}: {error}") from None


def render_role_template(role: str, name: str, context: dict[str, Any]) -> str:
    return render(ROOT / "roles" / role / "templates" / name, context)


def render_blocks(test: Test, dut: str, sides: list[dict[str, Any]], first: bool) -> dict[str, Any]:
    """Join what a test's blocks ask of one DUT: `config` by section, `proofs`, `plugins`, `stanzas` and `memory_mb`."""
    joined: dict[str, Any] = {"config": {}, "proofs": [], "plugins": [], "stanzas": {}, "memory_mb": 0}
    shared = {
        "sides": sides,
        "traffic": test.traffic,
        "unused": UNUSED[test.traffic.ip],
        "first_dut": first,
        "routed": test.routed,
    }
    for block, parameters in test.blocks:
        path = block.folder / f"{dut}.j2"
        try:
            parts = mapping(yaml.load(render(path, {**shared, **parameters}), yaml.CSafeLoader), str(path))
        except yaml.YAMLError as error:
            raise BenchError(f"{path} does not render to valid YAML: {error}") from None
        joined["proofs"] += [_proof(proof, f"{path}: prove") for proof in listed(parts.pop("prove", None))]
        joined["plugins"] += listed(parts.pop("plugins", None))
        joined["stanzas"] |= mapping(parts.pop("stanzas", None), f"{path}: stanzas")
        joined["memory_mb"] += integer(parts.pop("memory_mb", 0), f"{path}: memory_mb")
        for section, text in parts.items():
            joined["config"][section] = joined["config"].get(section, "") + str(text).rstrip("\n") + "\n"
    return joined


def _proof(value: object, what: str) -> dict[str, Any]:
    keys = ("what", "show", "match", "at_least")
    proof = mapping(value, what, keys)
    if len(proof) < len(keys):
        raise BenchError(f"{what} needs all of {', '.join(keys)}")
    try:
        re.compile(proof["match"])
    except re.error as error:
        raise BenchError(f"{what}: match: {error}") from None
    return (
        proof
        if proof["at_least"] == "forwarded"
        else {**proof, "at_least": integer(proof["at_least"], f"{what}: at_least")}
    )
