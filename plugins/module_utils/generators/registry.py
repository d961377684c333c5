"""Every kind of generator."""

from __future__ import annotations

from ..errors import BenchError
from ..values import choice, mapping
from .astf import AstfGenerator
from .base import Generator
from .builtin import BuiltinGenerator
from .command import CommandGenerator
from .pktgen import PktgenGenerator
from .prox import ProxGenerator
from .traffic import parse_traffic
from .trex import TrexGenerator

GENERATORS: dict[str, type[Generator]] = {
    "builtin": BuiltinGenerator,
    "command": CommandGenerator,
    "pktgen": PktgenGenerator,
    "prox": ProxGenerator,
    "trex": TrexGenerator,
}


def make_generator(value: object, traffic: object) -> Generator:
    name = choice(mapping(value, "generator").get("type", "builtin"), "generator type", GENERATORS)
    spec = mapping(value, f"the {name} generator", ("type", *GENERATORS[name].options))
    parsed = parse_traffic(traffic) if traffic else None
    stateful = bool(parsed and parsed.transactions)
    if stateful and name != "trex":
        raise BenchError("transactions need the trex generator")
    return (AstfGenerator if stateful else GENERATORS[name])({**spec, "type": name}, parsed)
