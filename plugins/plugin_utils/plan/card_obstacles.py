"""Why the cards on a path, or their driver, cannot carry a test's frames."""

from __future__ import annotations

from ...module_utils.generators.traffic import frame_sizes
from .catalogue import Test
from .paths import Path

STANDARD_MTU = 1500
ETHERNET_BYTES = 18  # The header and the FCS, which an MTU leaves out.
ONE_BUFFER_BYTES = 1818  # A frame up to this size, tunnel and all, needs no chain of buffers.
L3FWD_BUFFER_BYTES = 2048


def mtu_for(frame_bytes: int) -> int:
    return max(STANDARD_MTU, frame_bytes - ETHERNET_BYTES)


def is_jumbo(test: Test, frame: str) -> bool:
    sends_large_frames = mtu_for(max(frame_sizes(frame))) > STANDARD_MTU and not test.runs_programs
    return sends_large_frames or max(test.wire_sizes(frame)) > ONE_BUFFER_BYTES


def card_obstacle(test: Test, dut: str, driver: str, path: Path, frame: str) -> str | None:
    largest = int(max(test.wire_sizes(frame)))
    if driver == "af_xdp" and is_jumbo(test, frame):
        return "af_xdp takes no jumbo frames; choose another driver with benchmark_driver, or a smaller frame"
    if dut == "l3fwd" and largest > L3FWD_BUFFER_BYTES and any(p.limits.family.needs_scatter for p in path.dut_ports):
        return (
            f"l3fwd takes no frame over {L3FWD_BUFFER_BYTES} bytes on the {path.nic}; use testpmd, or a smaller frame"
        )
    needs_bridging = bool(path.hops) and (not test.routed or any(use.block.name == "vlan" for use in test.blocks))
    for port in path.ports:
        family = port.limits.family
        if family.max_mtu and mtu_for(largest) > family.max_mtu:
            return f"its frames need a larger MTU than the {port.nic}'s {family.max_mtu}; choose a smaller frame"
        if needs_bridging and not family.bridges:
            return f"the {port.nic} takes only untagged frames for its own MAC address; choose a routed test"
    return None
