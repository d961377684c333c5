#!/usr/bin/python
"""Facts about a lab host."""

from __future__ import annotations

DOCUMENTATION = r"""
module: host_facts
short_description: Gather what decides a host's packet rate
description:
  - Finds the CPU topology, NUMA nodes, hugepages, power settings and network ports, and which port the host is managed through.
requirements:
  - C(ip) and C(ss), from iproute2.
author: The dataplane.bench authors
extends_documentation_fragment:
  - dataplane.bench.read_only
"""

EXAMPLES = r"""
- name: Gather the facts
  dataplane.bench.host_facts:

- name: Show the ports that must not be touched
  ansible.builtin.debug:
    msg: "{{ ansible_facts.dataplane_host.nics | selectattr('management') }}"
"""

RETURN = r"""
ansible_facts:
  description: The facts, under C(dataplane_host).
  returned: always
  type: complex
  contains:
    dataplane_host:
      description: C(os), C(kernel), C(arch), C(cmdline), C(boot_id), C(iommu), C(uid) and the following.
      type: complex
      contains:
        cpu:
          description:
            - C(vendor), C(model), C(microcode), C(sockets), C(cores), C(isolated), C(turbo), C(governor) and C(c_states).
            - C(threads) gives each online CPU's C(id), C(socket), C(numa) and C(core), which SMT siblings share.
            - C(calibration) is what M(dataplane.bench.calibrate) last measured, or null. Its C(stale) says that the host has booted differently since.
          type: dict
        numa:
          description: Each node's C(id), C(memory_mb), and C(hugepages) by size, with C(total) and C(free).
          type: list
          elements: dict
        nics:
          description:
            - Each port's C(pci), C(interface), C(driver), C(management) and C(in_use).
            - C(management) means that a default route or an open connection goes through the port, and C(in_use) that an address or another
              namespace depends on it. Both follow bridges, bonds, Open vSwitch, tunnels, policy routes and other namespaces.
            - On PCI also C(device_id), C(numa), C(iommu_group), C(total_vfs), C(num_vfs) and C(physfn).
            - On PCI, C(pcie_gts) and C(pcie_width) are the speed in GT/s and the lanes of the narrowest link on the way to the CPU, and
              C(pcie_bridge) is the bridge whose link that is, or null for the card's own. C(pcie_max_gts) and C(pcie_max_width) are what
              the card can do. A VF has its PF's. They are 0 where there is no real link, as on an emulated or built-in NIC.
            - On PCI, C(missing) says what the NIC needs and the host lacks, such as an E810's DDP package. It is null otherwise.
            - With an interface also C(mac), C(mtu), C(link), C(speed_mbps), C(flow_control), C(firmware) and C(driver_version).
          type: list
          elements: dict
        drift:
          description: How the host differs from what was provisioned. Null if it never was.
          type: list
          elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.host.facts import host_facts
from ..module_utils.module import serve


def main() -> None:
    serve(AnsibleModule({}, supports_check_mode=True), lambda *_: {"ansible_facts": {"dataplane_host": host_facts()}})


if __name__ == "__main__":
    main()
