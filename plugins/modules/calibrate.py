#!/usr/bin/python
"""Calibrating a host."""

from __future__ import annotations

DOCUMENTATION = r"""
module: calibrate
short_description: Measure a host's core jitter, memory bandwidth and memory latency
description:
  - Measures on the isolated cores, or else on all but the first of each socket. Each NUMA node is measured to its nearest and farthest memory.
  - The host keeps the figures, and each later benchmark report shows them.
  - It refuses to run beside a benchmark's DUT or generator.
requirements:
  - oslat, from rt-tests
  - stress-ng
  - numactl
  - lmbench, without which latency is shown as not measured
author: The dataplane.bench authors
attributes:
  check_mode:
    description: Says whether it would measure.
    support: full
  diff_mode:
    description: Shows when the figures that would be replaced were measured.
    support: full
options:
  jitter_s:
    description: How many seconds to watch the cores for interruptions.
    type: raw
    default: 30
  bandwidth_s:
    description: How many seconds to stream from each memory. At least 5.
    type: raw
    default: 10
  latency_mb:
    description: The largest array to chase pointers through. 0 takes four times the largest cache, and at least 256.
    type: raw
    default: 0
  force:
    description: Measure even if the host keeps figures for this kernel, boot line and these options.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Watch for rare interruptions for ten minutes
  become: true
  dataplane.bench.calibrate:
    jitter_s: 600
"""

RETURN = r"""
calibration:
  description: When it was C(measured), under what C(conditions), and C(rows) of C(what), C(where), C(value), C(unit) and C(tool).
  returned: success, but null in check mode on a host that has none
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.module import serve
from ..module_utils.provision.calibrate import calibrate

OPTIONS = {
    "jitter_s": {"type": "raw", "default": 30},
    "bandwidth_s": {"type": "raw", "default": 10},
    "latency_mb": {"type": "raw", "default": 0},
    "force": {"type": "bool", "default": False},
}


def main() -> None:
    serve(AnsibleModule(OPTIONS, supports_check_mode=True), calibrate)


if __name__ == "__main__":
    main()
