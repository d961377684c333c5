#!/usr/bin/python
"""Starting and stopping TRex."""

from __future__ import annotations

DOCUMENTATION = r"""
module: trex_server
short_description: Start or stop a TRex server
description:
  - Binds TRex's ports to vfio, closes its control ports to all but this host, starts it and waits until it is ready.
  - A ConnectX port stays with the kernel. As TRex's own launcher does, it raises that port's MTU and PCIe read size, and turns its flow control off.
  - The idle ports of an X710 or XXV710 go to vfio too, since TRex needs the whole card.
  - It restarts a server whose configuration differs, and stopping undoes all of that and frees TRex's hugepages.
  - The role C(dataplane.bench.trex) writes the configuration and calls it.
requirements:
  - nftables
  - ethtool and pciutils, for ConnectX ports
author: The dataplane.bench authors
attributes:
  check_mode:
    description: Says whether it would start, restart or stop the server.
    support: full
  diff_mode:
    description: It shows no differences.
    support: none
options:
  state:
    description: Whether the server should run.
    type: str
    choices: [started, stopped]
    default: started
  run_dir:
    description: A private folder for its configuration and log.
    type: path
    required: true
  dir:
    description: The unpacked release. Needed to start.
    type: path
  config:
    description: The text of C(trex_cfg.yaml). Needed to start.
    type: str
  pci:
    description: The PCI addresses of its ports.
    type: list
    elements: str
    default: []
  arguments:
    description: More arguments for the server.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Start TRex with a configuration of your own
  become: true
  dataplane.bench.trex_server:
    run_dir: /run/dataplane-bench/tg
    dir: /opt/trex/v3.08
    config: "{{ lookup('file', 'trex_cfg.yaml') }}"
    pci: ["0000:18:00.0", "0000:18:00.1"]
"""

RETURN = r"""#"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.host.trex_server import control_trex
from ..module_utils.module import serve

OPTIONS = {
    "state": {"type": "str", "choices": ["started", "stopped"], "default": "started"},
    "run_dir": {"type": "path", "required": True},
    "dir": {"type": "path"},
    "config": {"type": "str"},
    "pci": {"type": "list", "elements": "str", "default": []},
    "arguments": {"type": "list", "elements": "str", "default": []},
}


def main() -> None:
    needed = [("state", "started", ["dir", "config"])]
    serve(AnsibleModule(OPTIONS, required_if=needed, supports_check_mode=True), control_trex)


if __name__ == "__main__":
    main()
