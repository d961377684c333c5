#!/usr/bin/python
"""Tuning a host for packet work."""

from __future__ import annotations

DOCUMENTATION = r"""
module: host_tuning
short_description: Isolate CPUs, reserve hugepages and quieten a host
description:
  - Adds kernel arguments through GRUB or grubby, and checks the new boot entry before it is used. It never reboots.
  - Reserves hugepages on each NUMA node, keeps interrupts, workqueues and writeback off the isolated CPUs, and sets the governor and sysctls.
    A service sets these again at each boot.
  - Everything is checked before anything is changed. When no reboot is due, the running kernel is verified too.
requirements:
  - systemd
  - GRUB 2 or grubby
author: The dataplane.bench authors
attributes:
  check_mode:
    description: Checks the options against the host, and says whether a reboot would be due.
    support: full
  diff_mode:
    description: Shows the boot line, each file and each setting that changes.
    support: full
options:
  state:
    description: C(absent) removes the arguments and puts back the settings that were found.
    type: str
    choices: [present, absent]
    default: present
  isolated_cpus:
    description:
      - The CPUs to keep free for packet work, as a list such as C(2-27,30-55), or C(none).
      - C(auto) takes all but the first core of each socket. A core's SMT siblings go together.
    type: raw
    default: auto
  hugepages:
    description:
      - The number of pages of each size, C(2M) or C(1G). A number is for each NUMA node, and a mapping gives it by node.
      - For C(2M), C(auto) gives each node 40% of its memory, from 8 GB to 16 GB, or less if all its pools would then take over 60%.
      - C(auto) keeps a larger pool that the host has already.
    type: dict
    default: {2M: auto}
  arguments:
    description:
      - Kernel arguments to add to those that suit the CPU's vendor, by name.
      - V(true) gives the bare name, and V(false) leaves a default out. Write C("off") in quotes.
    type: dict
    default: {}
  governor:
    description: The frequency governor, where the kernel controls frequency. Empty leaves it alone.
    type: str
    default: performance
  sysctls:
    description: The sysctls to set, by name.
    type: dict
    default: {vm.stat_interval: 120, vm.swappiness: 0, vm.zone_reclaim_mode: 0}
  rebooted:
    description: The host has just been rebooted for these options, so a reboot that is still due is a failure.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Tune with the defaults, and four gigabyte pages on node 1
  become: true
  dataplane.bench.host_tuning:
    hugepages:
      2M: auto
      1G: {1: 4}
  register: tuning

- name: Reboot if that is needed
  become: true
  ansible.builtin.reboot:
  when: tuning.reboot_due
"""

RETURN = r"""
reboot_due:
  description: Whether the running kernel has other arguments than the boot entry. Also set as the fact C(host_tuning_reboot_due).
  returned: success
  type: bool
isolated_cpus:
  description: The CPUs to be isolated.
  returned: unless there was nothing to remove
  type: str
  sample: 1-27,29-55
arguments:
  description: The kernel arguments that are wanted.
  returned: unless there was nothing to remove
  type: list
  elements: str
hugepages:
  description: The count on each NUMA node, by size.
  returned: unless there was nothing to remove
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.module import serve
from ..module_utils.provision.tuning import tune

OPTIONS = {
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "isolated_cpus": {"type": "raw", "default": "auto"},
    "hugepages": {"type": "dict", "default": {"2M": "auto"}},
    "arguments": {"type": "dict", "default": {}},
    "governor": {"type": "str", "default": "performance"},
    "sysctls": {"type": "dict", "default": {"vm.stat_interval": 120, "vm.swappiness": 0, "vm.zone_reclaim_mode": 0}},
    "rebooted": {"type": "bool", "default": False},
}


def main() -> None:
    serve(AnsibleModule(OPTIONS, supports_check_mode=True), tune)


if __name__ == "__main__":
    main()
