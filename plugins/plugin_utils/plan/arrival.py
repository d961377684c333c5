"""How a test's frames should come back to the TG: the measuring modules' option `arrival`."""

from __future__ import annotations

import statistics
from typing import Any

from ...module_utils.generators.traffic import VLAN_BYTES, Direction, frame_sizes, parse_traffic
from .addresses import tg_ends
from .catalogue import Test
from .paths import Path


def planned_arrival(test: Test, path: Path, traffic: dict[str, Any], external: bool) -> list[dict[str, Any]]:
    """Describe each direction's frames at the far port. A TRex profile's are its author's affair."""
    directions = parse_traffic(traffic).directions
    if not directions or "transactions" in traffic:
        return []
    plain_bytes = statistics.fmean(frame_sizes(traffic["frame"]))
    overhead = statistics.fmean(_overhead_at_tg(test, path, size) for size in frame_sizes(traffic["frame"]))
    ends = tg_ends(test, path)
    arrival = []
    for index in range(len(directions)):
        added = _added_bytes(path, directions, index, external)
        planned = {"routed": test.routed, "network": str(ends[1 - index].prefix)}
        if overhead:
            if overhead > max(direction.added_bytes for direction in directions):
                without = [] if _must_keep_headers(test, path, directions, index) else added
                added = [*without, added[0] + overhead]
                del planned["network"]  # The outer header's destination is the tunnel's affair.
            elif len(directions) == 1:
                added.append(overhead)
        arrival.append({**planned, "frame_bytes": sorted({plain_bytes + each for each in added})})
    return arrival


def _overhead_at_tg(test: Test, path: Path, frame_bytes: int) -> float:
    """Sum the headers that may reach the TG, since no second DUT takes them off."""
    total = 0.0
    for use in test.blocks:
        if len(path.hops) == 1 or use.figure("rewrites_ip_header"):
            key = "overhead_at_tg_bytes" if "overhead_at_tg_bytes" in use.block.figures else "overhead_bytes"
            total += use.figure(key, frame=frame_bytes)
    return total


def _must_keep_headers(test: Test, path: Path, directions: tuple[Direction, ...], index: int) -> bool:
    """Between one DUT and the TG, a tunnel in one of two directions may be in either."""
    is_certain = len(directions) == 1 or len(path.hops) > 1
    return directions[index].encrypted or (is_certain and bool(test.most("rewrites_ip_header")))


def _added_bytes(path: Path, directions: tuple[Direction, ...], index: int, external: bool) -> list[float]:
    """A frame arrives at a port with the tags and the tunnel that this port's own frames leave with."""
    if len(directions) == 2:
        return [directions[1 - index].added_bytes]
    if external:
        return [VLAN_BYTES if path.tg_ports[1].vlan else 0]
    return [0, directions[0].added_bytes]  # The far port sends nothing, so the DUT may keep or strip them.
