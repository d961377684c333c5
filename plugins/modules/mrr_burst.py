#!/usr/bin/python
"""Maximum receive rate."""

from __future__ import annotations

DOCUMENTATION = r"""
module: mrr_burst
short_description: Measure the maximum receive rate
description:
  - Runs a burst of trials at the maximum load on a traffic generator, and gives the mean rate at which frames come back.
author: The dataplane.bench authors
extends_documentation_fragment:
  - dataplane.bench.measuring
  - dataplane.bench.measuring.base
options:
  trial_count:
    description: How many trials to run.
    type: raw
    default: 10
  trial_duration:
    description: Seconds in each trial.
    type: raw
    default: 1
"""

EXAMPLES = r"""
- name: Measure a switch between two of this host's ports
  become: true
  dataplane.bench.mrr_burst:
    generator: {type: builtin, ports: [eth1, eth2]}
    traffic:
      frame: 64
      directions:
        - {src_ip: 198.18.0.2-198.18.0.254, dst_ip: 198.19.0.2}
        - {src_ip: 198.19.0.2-198.19.0.254, dst_ip: 198.18.0.2}
    max_load_pps: 400000
"""

RETURN = r"""
mean_pps:
  description: The mean receive rate, all directions summed.
  returned: success
  type: float
stdev_pps:
  description: The standard deviation of the trials' rates.
  returned: success
  type: float
limit:
  description: Null if the rate is the DUT's own. Otherwise V(generator) or V(max_load), and the DUT can do at least this.
  returned: success
  type: str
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
  description: The trials that the result comes from, as M(dataplane.bench.mlrsearch) describes them.
  returned: always
  type: list
  elements: dict
other_trials:
  description: The learning, proof, warm-up, replay and discarded trials, each with its C(purpose).
  returned: always
  type: list
  elements: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.measure.launch import launch
from ..module_utils.measure.options import MRR_BURST


def main() -> None:
    launch(AnsibleModule(MRR_BURST, supports_check_mode=True), "mrr")


if __name__ == "__main__":
    main()
