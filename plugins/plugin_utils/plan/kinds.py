"""The kinds of DUT, as the plan sees them."""

from __future__ import annotations

from dataclasses import dataclass

DRIVERS = ("vfio-pci", "iavf", "rdma", "af_xdp", "af_packet", "kernel", "none")


@dataclass(frozen=True)
class Kind:
    role: str | None = None  # Installs it, and leaves the fact ROLE_setup. Without one, it is never contacted.
    drivers: tuple[str, ...] = ("none",)  # In order of preference.
    template: str | None = None  # Its startup file, among the role's templates.
    polls: bool = False  # It has threads, queues and buffers of its own to size.
    like: str | None = None  # The kind whose block templates it reads, if not its own.
    buffer_kb: float = 2.5  # Of hugepages, for each buffer that its rings can hold.
    general: bool = True  # If not, a job gives it only the tests that name it.


KINDS = {
    "vpp": Kind("vpp", ("vfio-pci", "rdma", "af_packet", "iavf", "af_xdp"), "startup.conf.j2", polls=True),
    "testpmd": Kind("dpdk", ("vfio-pci", "rdma", "af_packet"), polls=True, general=False),
    "l3fwd": Kind("dpdk", ("vfio-pci", "rdma", "af_packet"), polls=True, general=False),
    "prox": Kind("prox", ("vfio-pci", "rdma", "af_packet"), polls=True, general=False),
    "ovs": Kind("ovs", ("vfio-pci", "rdma", "af_packet", "af_xdp"), polls=True, buffer_kb=12),
    "ovs-offload": Kind("ovs", ("rdma", "vfio-pci", "af_packet"), polls=True, like="ovs", buffer_kb=12),
    "pod": Kind("functions", ("vfio-pci", "rdma"), polls=True, general=False),
    "linux": Kind("linux_dut", ("kernel",)),
    "external": Kind(),
    "loop": Kind(general=False),  # A cable from the TG to itself.
}
