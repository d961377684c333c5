#!/usr/bin/python
"""Loss while a DUT's configuration changes."""

from __future__ import annotations

DOCUMENTATION = r"""
module: reconf
short_description: Measure the loss while a device's configuration changes
description:
  - Finds a load with no loss, keeps it up while the change is made, and gives the frames lost and the blocked time, which is those frames over the load.
  - Alone it needs O(dut_commands) with C(change), and the builtin or trex generator.
author: The dataplane.bench authors
extends_documentation_fragment:
  - dataplane.bench.measuring
  - dataplane.bench.measuring.base
options:
  load_pps:
    description: The load to keep up, in place of a search for it.
    type: raw
  goal:
    description: The search's goal, with the keys that M(dataplane.bench.mlrsearch) takes. By default no loss in any of 11 trials of 1 s, within 0.1%.
    type: dict
  margin_s:
    description: Seconds of traffic before the change and after it.
    type: raw
    default: 1
  change_timeout:
    description: Seconds that the change may take.
    type: raw
    default: 300
"""

EXAMPLES = r"""
- name: Measure what a commit costs a router
  become: true
  dataplane.bench.reconf:
    generator: {type: builtin, ports: [eth1, eth2]}
    traffic:
      directions:
        - {src_ip: 198.18.0.2, dst_ip: 198.19.0.2}
        - {src_ip: 198.19.0.2, dst_ip: 198.18.0.2}
    max_load_pps: 400000
    dut_commands:
      change: [ssh, router.invalid, commit]
"""

RETURN = r"""
figures:
  description: C(blocked_time), C(frames_lost), C(change_time) and C(reconf_load), each with C(name), C(value), C(unit) and C(limit).
  returned: success
  type: list
  elements: dict
frame_proof:
  description: What was seen to hold of the test's frames, as M(dataplane.bench.mlrsearch) describes it.
  returned: always
  type: dict
failure:
  description: Why and when it failed, as M(dataplane.bench.mlrsearch) describes it.
  returned: failure
  type: dict
notes:
  description: Sentences that qualify the figures, such as that a soak was too short for its deviation to hold.
  returned: always
  type: list
  elements: str
trials:
  description: The trials that the result comes from, each with C(offered), C(forwarded) and C(actual_s).
  returned: always
  type: list
  elements: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.measure.launch import launch
from ..module_utils.measure.options import RECONF


def main() -> None:
    launch(AnsibleModule(RECONF, supports_check_mode=True), "reconf")


if __name__ == "__main__":
    main()
