#!/usr/bin/python
"""Configuring and inspecting a DUT."""

from __future__ import annotations

DOCUMENTATION = r"""
module: dut
short_description: Configure a device under test, or read its counters
description:
  - Starts VPP, testpmd, l3fwd, PROX, Open vSwitch or the Linux data plane with one test's configuration, restarting it only if that is needed.
  - After applying and when inspecting, it reads the workers, their CPUs and the receive queues from the running DUT.
    It fails if they differ from those in O(spec), or if the DUT has ended or restarted since it was configured.
  - The role C(dataplane.bench.benchmark) calls it for each test, and M(dataplane.bench.lab_node) removes what it started.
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
    description: Whether to configure the DUT, to do an errand of that configuration, or to read what it has counted since.
    type: str
    choices: [applied, acted, inspected]
    default: applied
  run_dir:
    description: The node's private folder.
    type: path
    required: true
  spec:
    description: The DUT's C(kind), its C(startup) settings, its C(config) by section and its C(proofs). Needed to apply.
    type: dict
  errand:
    description: Which sections of the applied configuration to run. Needed to act.
    type: str
    choices: [reset, change, client]
  values:
    description: What to put in place of C({seconds}) and C({bytes}) in a client's command.
    type: dict
    default: {}
  restart:
    description: Restart even if the same configuration is running.
    type: bool
    default: false
  runtime:
    description: Also read each worker's statistics, which for VPP takes a load.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Read the running DUT's counters
  dataplane.bench.dut:
    run_dir: /run/dataplane-bench/2n-skx-dut1
    state: inspected
"""

RETURN = r"""
build:
  description: The DUT's version.
  returned: after applying
  type: str
layout:
  description:
    - The C(worker_cpus), how many C(threads) and C(cores) those are, the C(main_cpu), each port's C(rx_queues), and on af_xdp the C(irq_cpus).
    - It is null for a pod, and for a Linux DUT that an ordinary user runs.
  returned: after applying
  type: dict
output:
  description: What a client or a server printed.
  returned: after acting
  type: str
inspected:
  description: The frames on its C(ports) and C(workers), the C(proof_values), the C(layout) again, and any C(metrics) and C(details).
  returned: after inspecting
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.duts.control import control_dut
from ..module_utils.module import serve

OPTIONS = {
    "state": {"type": "str", "choices": ["applied", "acted", "inspected"], "default": "applied"},
    "run_dir": {"type": "path", "required": True},
    "spec": {"type": "dict"},
    "errand": {"type": "str", "choices": ["reset", "change", "client"]},
    "values": {"type": "dict", "default": {}},
    "restart": {"type": "bool", "default": False},
    "runtime": {"type": "bool", "default": True},
}


def main() -> None:
    serve(
        AnsibleModule(OPTIONS, required_if=[("state", "applied", ["spec"]), ("state", "acted", ["errand"])]),
        control_dut,
    )


if __name__ == "__main__":
    main()
