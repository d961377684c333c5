#!/usr/bin/python
"""Multiple loss ratio search."""

from __future__ import annotations

DOCUMENTATION = r"""
module: mlrsearch
short_description: Search for throughput under several loss ratios at once
description:
  - Runs MLRsearch (draft-ietf-bmwg-mlrsearch) on a traffic generator, for NDR, PDR or any other goals, and then optionally measures latency.
author: The dataplane.bench authors
extends_documentation_fragment:
  - dataplane.bench.measuring
  - dataplane.bench.measuring.base
options:
  goals:
    description:
      - Up to 16 goals, in place of a preset. Each has a C(name) and any of these keys.
      - C(loss_ratio) (0), C(exceed_ratio) (0.5), C(final_trial_duration) (1 s), C(duration_sum) (21 s of traffic) and
        C(relative_width) (0.005) are the specification's. A ratio may be written as C(0.5%).
      - C(expected_pps) is where to start. A wrong one costs time only.
      - With C(latency_limit_us), a trial passes only if C(latency_percentile) (99) of each direction is within it too.
    type: list
    elements: dict
  preset:
    description: Goals by name. V(csit), the default, V(csit-1901), V(rfc2544), V(tst009) or V(quick).
    type: str
  expected_pps:
    description: Where to start, by the goal's name. It suits a preset, and a goal's own C(expected_pps) outranks it.
    type: dict
  timeout:
    description: Seconds of trials after which the search gives what it has. By default 1,200, or 20 times the longest duration sum.
    type: raw
  latency:
    description:
      - Measure latency after the search. An empty mapping takes the defaults.
      - C(percents) (0, 10, 50 and 90) are shares of the lower bound of C(goal) (the most tolerant), each held for C(duration) (5 s).
    type: dict
"""

EXAMPLES = r"""
- name: Find NDR and PDR with a lab's own generator
  dataplane.bench.mlrsearch:
    generator: {type: command, argv: [/opt/lab/xena-trial], stops_early: true}
    max_load_pps: 29.76 Mpps

- name: Find the load that loses under 0.1% within 100 microseconds
  become: true
  dataplane.bench.mlrsearch:
    generator: {type: trex, dir: /opt/trex/v3.08}
    traffic:
      directions:
        - {src_ip: 198.18.0.2-198.18.0.254, dst_ip: 198.19.0.2}
        - {src_ip: 198.19.0.2-198.19.0.254, dst_ip: 198.18.0.2}
    max_load_pps: 29.76 Mpps
    goals:
      - {name: voice, loss_ratio: 0.1%, latency_limit_us: 100}
"""

RETURN = r"""
goals:
  description: Each goal's result, by name.
  returned: success
  type: dict
  contains:
    lower_pps:
      description: The relevant lower bound, or null.
      type: float
    upper_pps:
      description: The relevant upper bound, or null.
      type: float
    throughput_pps:
      description: The conditional throughput, which is the figure to report, or null.
      type: float
    regular:
      description: Both bounds exist, they are within the width, and the DUT set them.
      type: bool
    limit:
      description: Why it is not regular. V(generator), V(max_load), V(min_load) or V(timeout).
      type: str
latency:
  description:
    - For each load and direction, the frames C(sent) and C(received), the figures in C(us), and the C(histogram).
    - C(load_pps) and C(percent) are what the generator really sent, and C(asked_percent) what it was to send.
  returned: success
  type: list
  elements: dict
latency_error:
  description: Why the latency trials failed. The goals' figures stand.
  returned: if they failed
  type: str
frame_proof:
  description: What was seen to hold of the test's frames, before and after measuring.
  returned: always
  type: dict
  contains:
    proved:
      description:
        - Those of V(agreement), V(light_load), V(sent_size), V(received_size), V(port), V(address) and V(flows)
          that the generator can tell. It is empty after a failure.
      type: list
      elements: str
    size_from:
      description: Whether sizes were measured by byte V(counters) or in a V(capture). Null if neither.
      type: str
    directions:
      description: For each, the mean C(planned_bytes), C(sent_bytes) and C(received_bytes) of a frame, and its C(share) of the load.
      type: list
      elements: dict
    frame_bytes:
      description: The mean size that bandwidth is reckoned from, with the FCS, tags and tunnel. Null if it is not known.
      type: float
    frame:
      description: The size as a label. For a TRex profile it is the mean that was sent.
      type: str
failure:
  description:
    - Why it failed, as C(kind), C(phase), C(direction), C(flow), C(trial) and C(at_s). The last four may be null.
    - The kinds are V(dead_path), V(frame_size), V(wrong_port), V(wrong_address), V(duplicates), V(steady_loss),
      V(invalid_trials), V(broke), V(no_throughput), V(unexplained_soak) and V(error).
    - The phase is V(before), V(measuring) or V(after).
  returned: failure
  type: dict
notes:
  description: Sentences that qualify the figures, such as that a soak was too short for its deviation to hold.
  returned: always
  type: list
  elements: str
trials:
  description:
    - The trials that the result comes from, each with C(load_pps), C(duration_s), C(offered) and C(forwarded).
    - C(actual_s) is how long it really ran, C(unsent) what the generator failed to send, and C(tg_dropped) what the generator's own port dropped.
  returned: always
  type: list
  elements: dict
other_trials:
  description: The learning, proof, warm-up, replay, latency and discarded trials, each with its C(purpose).
  returned: always
  type: list
  elements: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.measure.launch import launch
from ..module_utils.measure.options import MLRSEARCH


def main() -> None:
    launch(AnsibleModule(MLRSEARCH, supports_check_mode=True), "ndrpdr")


if __name__ == "__main__":
    main()
