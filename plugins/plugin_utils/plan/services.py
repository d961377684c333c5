"""A service: network functions beside a vswitch, and the links and addresses that wire them."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

from ...module_utils.errors import BenchError

BLOCK = "service"
MAX_FUNCTIONS = 200
LINKS = {"vm": "vhost", "container": "memif", "lxc": "memif", "pod": "memif", "namespace": "tap", "vf-pod": "vf"}
"""How each runtime's functions are attached."""


@dataclass(frozen=True)
class End:
    """One of a function's ports."""

    link: int
    mac: str
    peer_mac: str  # Where a function that routes sends its frames.
    listens: bool  # It has a pipeline's next function behind it, and not the vswitch.


@dataclass(frozen=True)
class Function:
    name: str
    ends: tuple[End, ...]


@dataclass(frozen=True)
class Link:
    """A port of the vswitch that leads to a function."""

    number: int
    position: int  # Of that function, in its instance.
    mac: str
    peer_mac: str  # Where a vswitch that routes sends its frames.


@dataclass(frozen=True)
class Service:
    """The parameters of the block `service` that Python acts on."""

    instances: int
    functions: int
    wiring: str
    runtime: str
    program: str
    routing: bool
    switching: str
    threads: str
    ring: int
    cfsrr1: bool
    gso: bool
    native: bool

    @classmethod
    def of(cls, values: dict[str, Any], what: str) -> Service:
        given = {field.name: values[field.name] for field in fields(cls)}
        if not 0 < given["instances"] * given["functions"] <= MAX_FUNCTIONS:
            raise BenchError(f"{what} must have between 1 and {MAX_FUNCTIONS} functions in all")
        if given["ring"] not in (256, 512, 1024):
            raise BenchError(f"{what}.ring must be 256, 512 or 1024, which are the sizes that QEMU has")
        if given["wiring"] == "parallel":
            given |= {"instances": given["instances"] * given["functions"], "functions": 1}
        return cls(**given)

    @property
    def count(self) -> int:
        return self.instances * self.functions

    @property
    def link(self) -> str:
        return LINKS[self.runtime]

    def layout(self, outer_macs: list[str]) -> dict[str, Any]:
        """Return the `functions`, the vswitch's `links`, and the `segments` that it must join.

        A segment has a `west` and an `east` list of links, by instance. An empty one stands for that side's own port.
        `outer_macs` are those of the neighbours beyond the two sides.
        """
        functions, links = [], dict[tuple[int, int, int], Link]()
        for instance in range(self.instances):
            for position in range(self.functions):
                ends = []
                for way in (0,) if self.wiring == "endpoints" else (0, 1):
                    beside = position + 2 * way - 1
                    inner = 0 <= beside < self.functions
                    direct = inner and self.wiring in ("pipeline", "horizontal")
                    number = 2 * (instance * self.functions + position) + way - (direct and not way)
                    own, facing = _mac(0, position, way, instance), _mac(1, position, way, instance)
                    onward = _mac(0, beside, 1 - way, instance) if inner else outer_macs[way]
                    to_vswitch = self.wiring == "endpoints" or (self.switching == "route" and not direct)
                    ends.append(End(number, own, facing if to_vswitch else onward, direct and bool(way)))
                    if not direct:
                        links[instance, position, way] = Link(number, position, facing, own)
                functions.append(Function(f"f{instance + 1}-{position + 1}", tuple(ends)))
        if self.switching == "route" and not self.routing and self.wiring != "endpoints":
            links = {key: _through(link, key, links) for key, link in links.items()}
        segments = [
            {
                name: [link for (_, *place), link in links.items() if place == [position - way, way]]
                for name, way in (("west", 1), ("east", 0))
            }
            for position in range(self.functions + 1)
        ]
        joined = [segment for segment in segments if segment["west"] or segment["east"]]
        return {"functions": functions, "links": list(links.values()), "segments": joined}


def _mac(owner: int, position: int, way: int, instance: int) -> str:
    """The instance comes last, so that a generator can step through them."""
    return f"02:f{owner}:{position:02x}:{way:02x}:00:{instance:02x}"


def _through(link: Link, key: tuple[int, int, int], links: dict[tuple[int, int, int], Link]) -> Link:
    """Address frames to the vswitch's own port beyond functions that only pass them on."""
    instance, position, way = key
    step = -1 if way else 1
    while (instance, position, 1 - way) not in links:
        position += step
    return Link(link.number, link.position, link.mac, links[instance, position, 1 - way].mac)
