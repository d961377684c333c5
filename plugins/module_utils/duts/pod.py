"""testpmd in a pod as the whole DUT, on VFs that the SR-IOV device plugin hands out."""

from __future__ import annotations

from typing import Any

from ..host.dpdk import Telemetry
from .dpdk import TestpmdDut


class PodDut(TestpmdDut):
    """Its one function does the forwarding, and shares DPDK's telemetry socket with the host."""

    kind = "pod"

    @property
    def _telemetry(self) -> Telemetry:
        return Telemetry(str(self.folder / "links/dpdk/rte"), self.daemon)

    def start(self) -> None:
        """The VFs are the device plugin's, and stay on the driver that it expects."""

    def configure(self) -> None: ...

    def is_alive(self) -> bool:
        return bool(self.functions and not self.functions.ended())

    def layout(self) -> None:
        """Its threads are those of a function, which the runtime places."""

    def runtime(self) -> dict[str, Any]:
        return {"workers": None, "details": {"counters": self.show("/ethdev/stats")}}
