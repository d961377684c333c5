#!/usr/bin/python
"""Documentation of the action of this name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: lab_machine
short_description: Choose the machines that a playbook may provision
description:
  - Reads the inventory and contacts nothing. It refuses several testbeds without a limit, and addresses that were never filled in.
  - It leaves out embedded labs, external DUTs and command generators. A machine with two names is chosen once, under the first.
  - The playbooks C(provision) and C(calibrate) start with it. It is not meant for others, and may change in any release.
author: The dataplane.bench authors
extends_documentation_fragment:
  - dataplane.bench.read_only
"""

EXAMPLES = r"""
- name: Choose the machines
  dataplane.bench.lab_machine:
  run_once: true
  register: chosen
"""

RETURN = r"""
nics:
  description: For each chosen host, the PCI addresses of its machine's ports.
  returned: success
  type: dict
"""
