#!/usr/bin/python
"""Virtual functions."""

from __future__ import annotations

DOCUMENTATION = r"""
module: sriov
short_description: Make and configure SR-IOV virtual functions
description:
  - Makes all the VFs of a host in one call, and a service makes them again at each boot.
  - A VF that is already right is not touched. Changing a PF's count or mode makes all its VFs anew.
  - It refuses, before any change, the management port and any VF that has an address or that a process holds.
requirements:
  - systemd
  - C(ip), C(ss) and for switchdev C(devlink), from iproute2.
author: The dataplane.bench authors
extends_documentation_fragment:
  - dataplane.bench.iommu
attributes:
  check_mode:
    description: Checks the options against the NICs.
    support: full
  diff_mode:
    description: Shows each VF that changes.
    support: full
options:
  state:
    description: C(absent) removes the VFs of the listed PFs, and of those provisioned before.
    type: str
    choices: [present, absent]
    default: present
  devices:
    description:
      - The PFs, each a mapping with its C(pci) address in quotes. A PF that was listed before and is no longer loses its VFs.
      - C(count) is a number or C(max). By default it is enough for C(vfs), or else the most that the device has.
      - C(vfs) lists VFs one by one, each with any of C(id), C(mac), C(vlan), C(trust), C(spoofchk), C(max_tx_rate_mbps) and C(driver),
        which is C(kernel) or C(vfio-pci). C(each) gives the same keys for all of them.
      - C(scheme) numbers them as CSIT does, with trust on and the spoof check off. The first half of such PFs is taken to be cabled to the second.
        VF I(n) of pair I(p) is on VLAN 1100 + 100I(p) + I(n).
      - C(mode) is C(legacy), or C(switchdev) for a representor for each VF.
      - A QuickAssist device takes only C(driver). VFs of a bifurcated driver, such as mlx5, stay with it.
    type: list
    elements: dict
    default: []
  mac_prefix:
    description: The first four bytes of the scheme's MAC addresses. Give hosts that share a cable different ones.
    type: raw
    default: "ba:dc:0f:fe"
"""

EXAMPLES = r"""
- name: Make two VFs on one VLAN, the second for DPDK
  become: true
  dataplane.bench.sriov:
    devices:
      - pci: "0000:18:00.0"
        each: {vlan: 100}
        vfs:
          - {mac: "02:00:00:00:01:00"}
          - {mac: "02:00:00:00:01:01", trust: true, driver: vfio-pci}

- name: Make every VF of two ports that are cabled to each other, and of a QuickAssist device
  become: true
  dataplane.bench.sriov:
    devices:
      - {pci: "0000:18:00.0", scheme: true}
      - {pci: "0000:3b:00.0", scheme: true}
      - {pci: "0000:3d:00.0", each: {driver: vfio-pci}}
"""

RETURN = r"""
vfs:
  description: Each VF's settings, with its C(pf), C(id), C(pci), C(interface) and C(representor). Those that it lacks are null.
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
from ..module_utils.provision.sriov import make_vfs

OPTIONS = {
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "devices": {"type": "list", "elements": "dict", "default": []},
    "mac_prefix": {"type": "raw", "default": "ba:dc:0f:fe"},
    "reboot_due": {"type": "bool", "default": False},
}


def main() -> None:
    serve(AnsibleModule(OPTIONS, supports_check_mode=True), make_vfs)


if __name__ == "__main__":
    main()
