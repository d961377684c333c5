"""What a result records of a host."""

from __future__ import annotations

from typing import Any

from ...module_utils.host.cores import list_text
from ..plan.paths import Path


def environment(facts: dict[str, Any], path: Path, host: str) -> dict[str, Any]:
    """Keep all that could change a number, and only the ports that the test used."""
    used = {port.pci or port.interface for port in path.ports if port.host == host} - {None}
    cpu = facts["cpu"]
    return {
        **{
            key: facts[key]
            for key in ("os", "kernel", "arch", "cmdline", "iommu", "kvm", "numa", "drift")
            if key in facts
        },
        "cpu": {**cpu, "threads": len(cpu["threads"]), "isolated": list_text(cpu["isolated"])},
        "nics": [nic for nic in facts["nics"] if used & {nic["pci"], nic["interface"]}],
    }
