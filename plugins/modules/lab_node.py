#!/usr/bin/python
"""Taking a host's ports for a run."""

from __future__ import annotations

DOCUMENTATION = r"""
module: lab_node
short_description: Take a host's ports for a run, or give them back
description:
  - A claim brings the ports up, promiscuous and with flow control, LLDP and IPv6 off, waits for their links, and finds where their cables end.
  - A release stops the run's DUT and TRex, and undoes every change. A claim does that first, for what an earlier run left.
  - The role C(dataplane.bench.benchmark) calls it, after refusing any port that the host depends on.
author: The dataplane.bench authors
attributes:
  check_mode:
    description: The role stops at the plan in check mode.
    support: none
  diff_mode:
    description: It shows no differences.
    support: none
options:
  state:
    description: Whether to take the ports or give them back.
    type: str
    choices: [claimed, released]
    default: claimed
  run_dir:
    description: The node's private folder, where its logs stay until the next boot.
    type: path
    required: true
  ports:
    description: Each port's C(pci) or C(interface), its C(label), and whether it is C(used), C(needs_kernel) and its C(peer_talks).
    type: list
    elements: dict
    default: []
  mtu:
    description: The least MTU that the ports need.
    type: int
    default: 1500
  token:
    description: Tells this run's labels from another's.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Clear up after a run that was cut short
  dataplane.bench.lab_node:
    run_dir: /run/dataplane-bench/2n-skx-dut1
    state: released
"""

RETURN = r"""
heard:
  description: The label that arrived at each port, by that port's own label.
  returned: after a claim
  type: dict
facts:
  description: What M(dataplane.bench.host_facts) finds once the ports are up.
  returned: after a claim
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.host.node import claim_or_release
from ..module_utils.module import serve

OPTIONS = {
    "state": {"type": "str", "choices": ["claimed", "released"], "default": "claimed"},
    "run_dir": {"type": "path", "required": True},
    "ports": {"type": "list", "elements": "dict", "default": []},
    "mtu": {"type": "int", "default": 1500},
    "token": {"type": "str", "default": "", "no_log": False},
}


def main() -> None:
    serve(AnsibleModule(OPTIONS), claim_or_release)


if __name__ == "__main__":
    main()
