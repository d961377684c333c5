#!/usr/bin/python
"""Lasting vfio bindings."""

from __future__ import annotations

DOCUMENTATION = r"""
module: vfio
short_description: Keep PCI devices bound to vfio
description:
  - Binds NICs and accelerators to C(vfio-pci), and a service binds them again at each boot if they are still the same devices.
  - It refuses, before any change, the management port, a device in its IOMMU group or on its X710, a port with an address, and a host with no IOMMU.
  - A benchmark binds its ports for the run by itself. This is for ports that should never show in the kernel.
requirements:
  - systemd
  - C(ip) and C(ss), from iproute2.
author: The dataplane.bench authors
extends_documentation_fragment:
  - dataplane.bench.iommu
attributes:
  check_mode:
    description: Checks the devices.
    support: full
  diff_mode:
    description: Shows each driver that changes.
    support: full
options:
  state:
    description: C(absent) gives the listed devices, and those provisioned before, back to the kernel.
    type: str
    choices: [present, absent]
    default: present
  devices:
    description:
      - The PCI addresses to keep on vfio, in quotes. One that was listed before and is no longer goes back to the kernel.
      - Devices of a bifurcated driver, such as mlx5, stay with it.
    type: list
    elements: raw
    default: []
  nics:
    description: More PCI addresses, of NICs whose firmware files and libraries are looked for but which are not bound.
    type: list
    elements: raw
    default: []
  unsafe_noiommu:
    description: Bind without an IOMMU. Any user of a device can then read and write all memory.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Give both ports of a NIC to DPDK
  become: true
  dataplane.bench.vfio:
    devices: ["0000:18:00.0", "0000:18:00.1"]
"""

RETURN = r"""
bifurcated:
  description: The listed devices that were left with their kernel driver, because DPDK shares them with it.
  returned: success
  type: list
  elements: str
missing:
  description: What the NICs need and the host lacks, each with C(pci), C(message), and a C(name) of C(ddp), C(rdma), C(xz) or C(zstd).
  returned: success
  type: list
  elements: dict
deferred:
  description: Whether nothing was done, because the IOMMU awaits a reboot.
  returned: success
  type: bool
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.module import serve
from ..module_utils.provision.vfio import bind_devices

OPTIONS = {
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "devices": {"type": "list", "elements": "raw", "default": []},
    "nics": {"type": "list", "elements": "raw", "default": []},
    "unsafe_noiommu": {"type": "bool", "default": False},
    "reboot_due": {"type": "bool", "default": False},
}


def main() -> None:
    serve(AnsibleModule(OPTIONS, supports_check_mode=True), bind_devices)


if __name__ == "__main__":
    main()
