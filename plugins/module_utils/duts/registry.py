"""Every kind of DUT: the class that runs it on its host, and what the plan must know of it."""

from __future__ import annotations

from dataclasses import dataclass

from .base import Dut
from .dpdk import L3fwdDut, TestpmdDut
from .linux import LinuxDut
from .ovs import OffloadedOvsDut, OvsDut
from .pod import PodDut
from .prox import ProxDut
from .vpp import VppDut

DRIVERS = ("vfio-pci", "iavf", "rdma", "mlx5", "af_xdp", "af_packet", "kernel", "none")
"""With `rdma` and `mlx5` a ConnectX stays with mlx5_core. VPP has a driver of its own, `rdma`, and can also use
DPDK's, `mlx5`. The other programs have only DPDK's, and call it `rdma`."""
_DPDK = ("vfio-pci", "rdma", "af_packet")


@dataclass(frozen=True)
class Kind:
    runs: type[Dut] | None = None
    role: str | None = None  # Installs it, and leaves the fact ROLE_setup. Without one, it is never contacted.
    drivers: tuple[str, ...] = ("none",)  # In order of preference.
    template: str | None = None  # Its startup file, among the role's templates.
    polls: bool = False  # It has threads, queues and buffers of its own to size.
    like: str | None = None  # The kind whose block templates it reads, if not its own.
    buffer_kb: float = 2.5  # Of hugepages, for each buffer that its rings can hold.
    general: bool = True  # If not, a job gives it only the tests that name it.
    build_key: str | None = None  # The key of its `startup` that says where its build is.


KINDS = {
    "vpp": Kind(VppDut, "vpp", (*_DPDK, "mlx5", "iavf", "af_xdp"), "startup.conf.j2", polls=True, build_key="prefix"),
    "testpmd": Kind(TestpmdDut, "dpdk", _DPDK, polls=True, general=False, build_key="program"),
    "l3fwd": Kind(L3fwdDut, "dpdk", _DPDK, polls=True, general=False, build_key="program"),
    "prox": Kind(ProxDut, "prox", _DPDK, polls=True, general=False),
    "ovs": Kind(OvsDut, "ovs", (*_DPDK, "af_xdp"), polls=True, buffer_kb=12),
    "ovs-offload": Kind(
        OffloadedOvsDut, "ovs", ("rdma", "vfio-pci", "af_packet"), polls=True, like="ovs", buffer_kb=12
    ),
    "pod": Kind(PodDut, "functions", ("vfio-pci", "rdma"), polls=True, general=False),
    "linux": Kind(LinuxDut, "linux_dut", ("kernel",)),
    "external": Kind(),
    "loop": Kind(general=False),  # A cable from the TG to itself.
}
