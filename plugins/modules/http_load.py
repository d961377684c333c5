#!/usr/bin/python
"""HTTP connections and requests a second."""

from __future__ import annotations

DOCUMENTATION = r"""
module: http_load
short_description: Measure HTTP connections and requests a second with wrk and nginx
description:
  - Runs wrk behind one of this host's ports and nginx behind another, each in a network namespace of its own, so that
    every request crosses the device between the ports. It needs root, and the role C(dataplane.bench.wrk) installs both.
  - Only 2xx replies count. The task fails if too many requests end in a socket error, a timeout or another reply.
author: The dataplane.bench authors
extends_documentation_fragment:
  - dataplane.bench.measuring.base
options:
  generator:
    description: C(ports), the names of the interfaces, and optionally C(cpus), which wrk and nginx share out evenly.
    type: dict
    required: true
  traffic:
    description:
      - C(directions) has the client's and then the server's C(src_ip) and C(dst_ip), with C(dst_mac) or C(gateway) if a router
        is between them. With one direction no nginx is started, and the server at C(dst_ip) must serve C(/index.html).
      - A direction with C(vxlan), a mapping of C(vni), C(src_ip), C(dst_ip) and C(dst_mac), goes through that tunnel.
      - C(frame) is the size of a reply's body, 0 by default.
      - C(http) lists what to measure, by default both of C(cps), with a connection for each request, and C(rps).
    type: dict
    required: true
  connections:
    description: How many connections are open at once.
    type: raw
    default: 640
  client_ports:
    description: How many source ports the clients have.
    type: raw
    default: 64512
  failure_ratio:
    description: The share of a trial's requests that may fail.
    type: raw
    default: 0.001
  trial_count:
    description: How many trials to run in each mode.
    type: raw
    default: 3
  trial_duration:
    description: Whole seconds in each trial.
    type: raw
    default: 5
  warmup_s:
    description: Whole seconds of requests that are discarded before measuring.
    type: raw
    default: 1
"""

EXAMPLES = r"""
- name: Measure a firewall that bridges two of this host's ports
  become: true
  dataplane.bench.http_load:
    generator: {ports: [eth1, eth2]}
    traffic:
      frame: 1024
      directions:
        - {src_ip: 198.18.0.2, dst_ip: 198.18.0.3}
        - {src_ip: 198.18.0.3, dst_ip: 198.18.0.2}
"""

RETURN = r"""
figures:
  description: For each mode its rate, frames a second, failures and latency percentiles, each with C(name), C(value), C(stdev), C(unit) and C(limit).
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
from ..module_utils.measure.options import HTTP_LOAD


def main() -> None:
    launch(AnsibleModule(HTTP_LOAD, supports_check_mode=True), "http")


if __name__ == "__main__":
    main()
