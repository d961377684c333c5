"""The rings of cables and the drivers on which a part of a job runs, or why there are none."""

from __future__ import annotations

import itertools

from ...module_utils.duts.registry import KINDS
from ...module_utils.values import choice
from .inventory import Testbed
from .paths import Path, driver_obstacle, rings
from .settings import Part

NO_LOOP = "it needs a cable from the TG to itself"


def ways(testbed: Testbed, part: Part, dut: str) -> list[tuple[Path, str]]:
    """Return a path and a driver for each NIC and driver asked for, or else the first that suit."""
    kind, paths = KINDS[dut], list(rings(testbed, () if dut == "loop" else testbed.duts))
    models = {port.nic for node in testbed.nodes for port in node.ports}
    nics = [choice(nic, f"NIC of {testbed.name}", models) for nic in part.nics]
    wanted = [[driver] for driver in _drivers_asked_for(part, dut)] or [list(kind.drivers)]
    found: list[tuple[Path, str]] = []
    for nic, drivers in itertools.product(nics or [""], wanted):
        fitting = (
            (path, driver)
            for path in paths
            for driver in drivers
            if nic in ("", path.nic) and driver in kind.drivers and not _obstacle(path, driver)
        )
        found += itertools.islice(fitting, 1)
    return found


def why_no_way(testbed: Testbed, part: Part, dut: str) -> str:
    """Name the first thing that is missing: cables, a pair of like ports, the NIC, or a driver."""
    if dut == "loop":
        return NO_LOOP + "".join(f" with {nic}" for nic in part.nics)
    paths = list(rings(testbed, testbed.duts))
    if not paths:
        return _why_no_ring(testbed)
    models = ", ".join(dict.fromkeys(path.nic for path in paths))
    paths = [path for path in paths if not part.nics or path.nic in part.nics]
    if not paths:
        return f"no DUT has two cabled ports of {' or '.join(part.nics)}; benchmark_nic can be {models}"
    own = KINDS[dut].drivers
    drivers = [driver for driver in _drivers_asked_for(part, dut) or own if driver in own]
    if not drivers:
        return f"the DUT {dut} has no driver {' or '.join(part.drivers)}; benchmark_driver can be {', '.join(own)}"
    suitable = [driver for driver in own if not _obstacle(paths[0], driver)]
    remedy = f"; benchmark_driver can be {', '.join(suitable)}" if suitable else ""
    return f"{_obstacle(paths[0], drivers[0])}{remedy}"


def _why_no_ring(testbed: Testbed) -> str:
    if mixed := next(rings(testbed, testbed.duts, of_one_model=False), None):
        ports = ", ".join(f"{port} is {port.nic}{' (a VF)' if port.vf else ''}" for port in mixed.dut_ports)
        return f"the DUT ports of a test must be of one NIC model, and all VFs or none: {ports}"
    cables = "; ".join(f"{link} joins {ends[0].host} and {ends[1].host}" for link, ends in testbed.links.items())
    duts = " and ".join(node.name for node in testbed.duts)
    return f"no ring of cables leads from {testbed.tg.name} through {duts} and back to another port ({cables})"


def _drivers_asked_for(part: Part, dut: str) -> list[str]:
    """A DUT with one driver takes no notice of `benchmark_driver`."""
    return part.drivers if len(KINDS[dut].drivers) > 1 else []


def _obstacle(path: Path, driver: str) -> str | None:
    return next(filter(None, (driver_obstacle(port, driver) for port in path.dut_ports)), None)
