"""Functional runs share a machine, each on a ring of VFs of its own."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from ...module_utils.errors import BenchError
from ..plan.cases import DEFAULT_METHODS
from ..plan.inventory import Port, Testbed
from ..plan.paths import rings
from ..plan.plan import Plan, make_plan
from ..plan.settings import Settings

SHARING_METHODS = {"functional"}  # They measure no rate, so a neighbour cannot change their result.


@dataclass(frozen=True)
class Shares:
    testbed: Testbed
    settings: Settings
    rings: list[list[Port]]

    def plan(self, ring: int) -> Plan:
        """Plan for the testbed as if it had no other ports."""
        own = _with_ports(self.testbed, self.rings[ring], ring)
        return make_plan(replace(own, generator="builtin", generator_options={}), self.settings)

    def ports_of(self, host: str) -> list[list[str]]:
        return [[str(port.pci or port.interface) for port in ring if port.host == host] for ring in self.rings]


def find_shares(testbed: Testbed, settings: Settings) -> Shares | None:
    """Return the rings that this run could use alike, or nothing if it needs whole machines."""
    methods = {method for part in settings.parts for method in part.methods or DEFAULT_METHODS}
    if testbed.embedded or settings.rehearse or not methods <= SHARING_METHODS:
        return None
    if settings.generator not in (None, "builtin"):  # A machine has room for one TRex.
        return None
    nics = {nic for part in settings.parts for nic in part.nics}
    free = {port for ends in testbed.links.values() if all(end.vf for end in ends) for port in ends}
    free = {port for port in free if port.host == testbed.tg.name or not nics or port.nic in nics}
    free = {port for port in free if testbed.peer(port) in free}
    found: list[list[Port]] = []
    while path := next(rings(own := _with_ports(testbed, free), own.duts), None):
        if not found or [port.nic for port in path.ports] == [port.nic for port in found[0]]:
            found.append(path.ports)
        free -= set(path.ports)
    if found and len(nics) < 2:
        shares = Shares(testbed, settings, found)
        with suppress(BenchError):  # What was asked for may need other ports.
            shares.plan(0)
            return shares
    return None


def _with_ports(testbed: Testbed, ports: Collection[Port], ring: int | None = None) -> Testbed:
    tg, *duts = (replace(node, ports=tuple(p for p in node.ports if p in ports), ring=ring) for node in testbed.nodes)
    return replace(testbed, tg=tg, duts=tuple(duts))
