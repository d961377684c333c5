#!/usr/bin/python
"""Documentation of the action of this name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: csit_results
short_description: Convert results to or from FD.io CSIT's JSON format
description:
  - An export writes a C(.info.json) of CSIT's model 1.5.1 for each MRR, NDRPDR, soak and functional result of a run.
  - An import writes a run's folder for each CSIT job that it finds, which history and comparisons read as any other.
  - It runs on the controller. The playbooks C(csit_export) and C(csit_import) call it.
author: The dataplane.bench authors
attributes:
  check_mode:
    description: It reads and converts everything, and writes nothing.
    support: full
  diff_mode:
    description: It shows no differences.
    support: none
options:
  direction:
    description: Whether to write CSIT's format or to read it.
    type: str
    choices: [export, import]
    required: true
  src:
    description: The run to export, or a file or folder of CSIT's C(.info.json) and C(.info.json.gz).
    type: path
    required: true
  dest:
    description: The folder for CSIT's files, or the one that holds runs.
    type: path
    required: true
  testbed:
    description: The testbed to import into. By default the inventory's testbed that has the results' hosts.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Import a year of trending jobs
  dataplane.bench.csit_results:
    direction: import
    src: ~/csit-logs
    dest: results
"""

RETURN = r"""
tests:
  description: How many results were converted.
  returned: success
  type: int
"""
