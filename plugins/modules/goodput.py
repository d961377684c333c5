#!/usr/bin/python
"""The data that a client delivers to its server."""

from __future__ import annotations

DOCUMENTATION = r"""
module: goodput
short_description: Measure the goodput of iperf3 or of VPP's own test client
description:
  - Runs a client a few times, and gives the rate at which its server received data.
  - Alone it needs O(dut_commands) with C(client), which prints iperf3's JSON. C({seconds}) in it stands for the trial's duration.
author: The dataplane.bench authors
extends_documentation_fragment:
  - dataplane.bench.measuring.base
options:
  trial_count:
    description: How many trials to run.
    type: raw
    default: 3
  trial_duration:
    description: Whole seconds in each trial.
    type: raw
    default: 5
"""

EXAMPLES = r"""
- name: Measure TCP to a server that is running
  dataplane.bench.goodput:
    dut_commands:
      client: [iperf3, --client, 198.18.0.3, --json, --time, "{seconds}"]
"""

RETURN = r"""
figures:
  description: C(goodput) in Gbps, and for UDP C(datagrams_lost), each with C(name), C(value), C(stdev) and C(unit).
  returned: success
  type: list
  elements: dict
trials:
  description: The trials that the result comes from, each with C(offered), C(forwarded) and C(actual_s).
  returned: always
  type: list
  elements: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.measure.launch import launch
from ..module_utils.measure.options import GOODPUT


def main() -> None:
    launch(AnsibleModule(GOODPUT, supports_check_mode=True), "bps")


if __name__ == "__main__":
    main()
