"""The PCIe link that limits a device: the narrowest one between it and the CPU."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .shell import read

_WIDEST = 32


@dataclass(frozen=True)
class Link:
    gts: float
    width: int

    @property
    def gbps(self) -> float:
        """The rate in one direction, after line coding and before the headers of PCIe's own packets."""
        coding = 8 / 10 if self.gts <= 5 else 128 / 130
        return self.gts * self.width * coding


_UNKNOWN = Link(gts=0.0, width=0)
# What a port says that has no real link: one that is emulated, or built into the chipset like an X722 or X553.
_PLACEHOLDER = Link(gts=2.5, width=1)


def pcie_facts(device: Path) -> dict[str, Any]:
    """Describe a device's link, given its directory in sysfs. Zero means that it is not known."""
    if (device / "physfn").exists():  # A VF reports no link of its own.
        device = device / "physfn"
    device = device.resolve()
    capability = _link(device, "max")
    links = {}
    if capability not in (_UNKNOWN, _PLACEHOLDER):
        links = {hop: _link(hop, "current") for hop in (device, *device.parents) if _has_real_link(hop)}
    if not links:
        return _facts(current=_UNKNOWN, capability=_UNKNOWN, bridge=None)
    narrowest = min(links, key=lambda hop: links[hop].gbps)
    return _facts(links[narrowest], capability, bridge=None if narrowest == device else narrowest.name)


def _facts(current: Link, capability: Link, bridge: str | None) -> dict[str, Any]:
    return {
        "pcie_gts": current.gts,
        "pcie_width": current.width,
        "pcie_max_gts": capability.gts,
        "pcie_max_width": capability.width,
        "pcie_bridge": bridge,
    }


def _has_real_link(device: Path) -> bool:
    return _link(device, "current") != _UNKNOWN and _link(device, "max") != _PLACEHOLDER


def _link(device: Path, which: str) -> Link:
    speed = re.match(r"([\d.]+) GT/s", read(device / f"{which}_link_speed"))
    width = int(read(device / f"{which}_link_width") or 0)
    if not speed or not 0 < width <= _WIDEST:
        return _UNKNOWN
    return Link(gts=float(speed[1]), width=width)
