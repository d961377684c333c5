"""CSIT's topology files as an inventory."""

from __future__ import annotations

DOCUMENTATION = r"""
name: csit
short_description: Read FD.io CSIT's topology files
description:
  - Each topology file becomes a testbed named after the file, with the hosts C(NAME-tg), C(NAME-dut1) and so on.
  - The source is a file whose name ends in C(csit.yml) or C(csit.yaml), which lists topology files.
  - If this plugin is enabled before C(yaml), the source may also be a topology file itself.
  - A mistake in a topology stops the command, so that no other plugin prints a line of that file.
author: The dataplane.bench authors
options:
  plugin:
    description: Marks the file as this plugin's.
    type: str
    choices: [dataplane.bench.csit]
  topologies:
    description: Topology files or globs, relative to this file.
    type: list
    elements: str
    default: []
  jump_host:
    description: An SSH server to reach every host through, as C([user@]host[:port]).
    type: str
"""

EXAMPLES = r"""
# lab.csit.yml
plugin: dataplane.bench.csit
topologies:
  - csit/topologies/available/lf_*.yaml
jump_host: me@bastion.invalid
"""

import glob
import shlex
from pathlib import Path
from typing import Any

from ansible.plugins.inventory import BaseInventoryPlugin

from ..module_utils.errors import BenchError
from ..plugin_utils.csit.topology import is_topology, read_topology, testbed_name

_OWN = ("csit.yml", "csit.yaml")


class InventoryModule(BaseInventoryPlugin):
    NAME = "dataplane.bench.csit"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and (path.endswith(_OWN) or is_topology(Path(path)))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        try:
            self._add_testbeds(inventory, path)
        except BenchError as error:
            # After an exception, Ansible would give the file to its other plugins. They print the lines that they
            # cannot read, passwords included, or accept a topology as an inventory with no hosts.
            self.display.error(str(error))
            raise SystemExit(1) from None

    def _add_testbeds(self, inventory: Any, path: str) -> None:
        files, jump_host = [Path(path)], None
        if not is_topology(Path(path)):
            self._read_config_data(path)
            files, jump_host = self._listed(Path(path)), self.get_option("jump_host")
        testbeds = {file: read_topology(file, self.display.warning) for file in files}
        for file, hosts in testbeds.items():
            if hosts.keys() & inventory.hosts.keys():
                raise BenchError(f"{file}: there is already a testbed named {testbed_name(file)}")
            group = inventory.add_group(testbed_name(file))
            if jump_host:
                inventory.set_variable(group, "ansible_ssh_common_args", shlex.quote(f"-oProxyJump={jump_host}"))
            for host, variables in hosts.items():
                inventory.add_host(host, group)
                for name, value in variables.items():
                    inventory.set_variable(host, name, value)

    def _listed(self, source: Path) -> list[Path]:
        files: list[Path] = []
        for pattern in self.get_option("topologies"):
            found = sorted(glob.glob(str(Path(pattern.strip()).expanduser()), root_dir=source.parent))
            if not found:
                raise BenchError(f"{source}: no file matches '{pattern}'")
            files += (source.parent / name for name in found)
        if not files:
            raise BenchError(f"{source} needs topologies: a list of CSIT's topology files")
        return list(dict.fromkeys(files))
