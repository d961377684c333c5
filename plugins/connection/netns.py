"""Runs tasks inside a node of an embedded lab."""

from __future__ import annotations

DOCUMENTATION = r"""
name: netns
short_description: Run tasks in a node of an embedded lab
description:
  - Runs each command in the namespaces of a node that the role C(dataplane.bench.netns_lab) built on the controller.
  - A node shares the controller's files, apart from C(/run) and C(/dev/shm).
  - If the lab is not running, the host is unreachable. A command never falls back to the controller's own network.
author: The dataplane.bench authors
extends_documentation_fragment:
  - ansible.builtin.connection_pipelining
options:
  lab_file:
    description: The file in which the role recorded the lab.
    type: path
    vars:
      - name: netns_lab_file
  node:
    description: The node to enter.
    type: str
    vars:
      - name: inventory_hostname
      - name: netns_lab_node
  outside:
    description: Run on the controller itself. A run does so to install what it lacks, since a node has no route out.
    type: bool
    default: false
    vars:
      - name: netns_lab_outside
"""

import shlex
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection import local

from ..module_utils.errors import BenchError
from ..plugin_utils.run.lab import Lab, search_path


class Connection(local.Connection):
    transport = "dataplane.bench.netns"

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
        enter = [] if self.get_option("outside") else self._enter()
        command = shlex.join(["exec", *enter, "env", f"PATH={search_path()}", "/bin/sh", "-c", cmd])
        return super().exec_command(command, in_data, sudoable=False)

    def _enter(self) -> list[str]:
        try:
            return Lab(Path(self.get_option("lab_file") or "/nonexistent")).enter(self.get_option("node"))
        except BenchError as error:
            raise AnsibleConnectionFailure(str(error)) from None
