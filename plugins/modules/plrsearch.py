#!/usr/bin/python
"""Probabilistic loss ratio search."""

from __future__ import annotations

DOCUMENTATION = r"""
module: plrsearch
short_description: Soak a DUT to find the load at a very low loss ratio
description:
  - Estimates the load at which the long-run loss ratio meets a target, with a standard deviation that allows for bursts of loss.
  - It prints its estimate as it runs.
author: The dataplane.bench authors
extends_documentation_fragment:
  - dataplane.bench.measuring
  - dataplane.bench.measuring.base
options:
  loss_ratio:
    description: The target, from 1e-12 to 0.01.
    type: raw
    default: 1.0e-07
  duration:
    description: Seconds of trials, from 10 s to 30 days. Text such as C(30 min) or C(24h) is read too.
    type: raw
    default: 1800
  precision:
    description:
      - Stop once the standard deviation is within this share of the estimate, such as C(0.1%).
      - A tenth of O(duration) always runs, since rare stalls take time to show.
    type: raw
"""

EXAMPLES = r"""
- name: Soak overnight, or until the answer is good to 0.05%
  dataplane.bench.plrsearch:
    generator: {type: command, argv: [/opt/lab/xena-trial]}
    max_load_pps: 29.76 Mpps
    duration: 12h
    precision: 0.05%
"""

RETURN = r"""
critical_load_pps:
  description: The estimated load at the target loss ratio, all directions summed.
  returned: success
  type: float
stdev_pps:
  description: Its standard deviation.
  returned: success
  type: float
limit:
  description: Null if the load is the DUT's own. Otherwise V(generator) or V(max_load).
  returned: success
  type: str
estimates:
  description: C(elapsed_s), C(critical_load_pps) and C(stdev_pps) after each trial but the first three, which find the DUT's capacity.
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
from ..module_utils.measure.options import PLRSEARCH


def main() -> None:
    launch(AnsibleModule(PLRSEARCH, supports_check_mode=True), "soak")


if __name__ == "__main__":
    main()
