#!/usr/bin/python
"""Documentation of the action of this name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: netns_lab
short_description: Build a testbed from namespaces on the controller
description:
  - Makes each of a testbed's hosts a set of namespaces and each link a veth pair. Nothing routes out of them.
  - It needs root or unprivileged user namespaces, with util-linux, procps, iproute2, ethtool and nftables.
author: The dataplane.bench authors
attributes:
  check_mode:
    description: Says whether it would build or remove the lab.
    support: full
  diff_mode:
    description: It shows no differences.
    support: none
options:
  state:
    description: Whether the lab should exist.
    type: str
    choices: [present, absent]
    default: present
  file:
    description: Where the lab is recorded, for the connection plugin and for its removal.
    type: path
    required: true
  testbed:
    description: The inventory group to build.
    type: str
  limit_pps:
    description: Drop what is sent to the DUT beyond this rate, both directions summed.
    type: raw
  mtu:
    description: The MTU of every link.
    type: int
    default: 9216
  lifetime_s:
    description: Keep the lab for this long. With 0 it goes when the playbook ends, however it ends.
    type: int
    default: 0
  share:
    description: Take this part (from 0) of that many parts of the CPUs, if there are enough.
    type: list
    elements: int
    default: [0, 1]
"""

EXAMPLES = r"""
- name: Build 2n-veth for ten minutes
  dataplane.bench.netns_lab:
    testbed: 2n-veth
    file: lab.json
    lifetime_s: 600
"""

RETURN = r"""
enter:
  description: For each node, the words that run a command in it.
  returned: when the lab is present
  type: dict
"""
