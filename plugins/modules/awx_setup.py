#!/usr/bin/python
"""Documentation of the action of this name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: awx_setup
short_description: Create this collection's templates, workflow and schedule in AWX
description:
  - It runs on the controller, and reads the variables of the role C(dataplane.bench.awx), which calls it.
  - It is not meant for other playbooks, and may change in any release.
author: The dataplane.bench authors
attributes:
  check_mode:
    description: It reads from AWX, and lists what it would change.
    support: full
  diff_mode:
    description: It shows no differences.
    support: none
"""

EXAMPLES = r"""
- name: Make or correct the objects
  dataplane.bench.awx_setup:
"""

RETURN = r"""
changes:
  description: Each change, in words.
  returned: success
  type: list
  elements: str
testbeds:
  description: The workflow's testbeds.
  returned: success
  type: list
  elements: str
"""
