#!/usr/bin/python
"""A few frames out, and whatever comes back."""

from __future__ import annotations

DOCUMENTATION = r"""
module: exchange_frames
short_description: Send a few frames and capture what arrives
description:
  - Sends the given frames from a generator's first port and listens on both, then does the same from its second.
  - The method C(functional) uses it, and checks the frames on the controller. It needs the builtin generator or TRex.
  - It sends no load, so the options about loads and trials have no effect.
author: The dataplane.bench authors
extends_documentation_fragment:
  - dataplane.bench.measuring
  - dataplane.bench.measuring.base
options:
  frames:
    description: Up to 1,000 frames, each with its C(port), 0 or 1, and the C(frame) in hexadecimal, without an FCS.
    type: list
    elements: dict
  listen_s:
    description: Seconds to listen after each port's frames.
    type: raw
    default: 0.2
"""

EXAMPLES = r"""
- name: See what a switch does with a broadcast
  become: true
  dataplane.bench.exchange_frames:
    generator: {type: builtin, ports: [eth1, eth2]}
    traffic: {directions: [{src_ip: 198.18.0.2, dst_ip: 198.19.0.2}]}
    max_load_pps: 1
    frames:
      - {port: 0, frame: ffffffffffff02000000000188b5}
"""

RETURN = r"""
captured:
  description: The frames that arrived, in the form of O(frames).
  returned: success
  type: list
  elements: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.measure.launch import launch
from ..module_utils.measure.options import EXCHANGE_FRAMES


def main() -> None:
    launch(AnsibleModule(EXCHANGE_FRAMES, supports_check_mode=True), "functional")


if __name__ == "__main__":
    main()
