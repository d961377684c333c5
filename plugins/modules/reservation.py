#!/usr/bin/python
"""Leases on a machine."""

from __future__ import annotations

DOCUMENTATION = r"""
module: reservation
short_description: Take, list or give back the lease on a machine
description:
  - A lease is a file on the machine. A process on the controller renews it for as long as the playbook runs, and gives it back when that ends.
  - Taking a machine first clears up after any run that has lost it.
  - Use the role C(dataplane.bench.reservation) to take leases. It takes several machines in an order that cannot deadlock.
author: The dataplane.bench authors
attributes:
  check_mode:
    description: It lists leases, and takes none.
    support: full
  diff_mode:
    description: It shows no differences.
    support: none
options:
  state:
    description: V(located) finds which machine a host is, and must come before V(held).
    type: str
    choices: [listed, located, held, released]
    default: listed
  wait:
    description: How long to wait for runs that are alive, such as V(2h), or V(forever).
    type: raw
    default: 0
  lease:
    description: How long the lease lasts without being renewed.
    type: raw
    default: 180
  holder:
    description: Whom others see as the holder. By default the AWX job, or the user, controller and process.
    type: str
    default: ""
  purpose:
    description: What others see as the reason.
    type: str
    default: ""
  outlasts_reboot:
    description: Keep the lease on disk.
    type: bool
    default: false
  testbed:
    description: The host's testbed. Two testbeds on one machine are refused.
    type: str
    default: ""
  rings:
    description: Sets of this host's ports, any one of which will do. Without them the whole machine is taken.
    type: list
    elements: list
    default: []
  run:
    description: Names the playbook's lease. The action sets it.
    type: str
"""

EXAMPLES = r"""
- name: See who has this machine
  dataplane.bench.reservation:
  register: found
"""

RETURN = r"""
leases:
  description: The holders and then the queue, each with its C(holder), C(purpose), C(held), C(since), C(ports), and all that as C(text).
  returned: when listed
  type: list
  elements: dict
machine:
  description: The same for all names of one machine, until it restarts.
  returned: when located, if the host answers
  type: str
host:
  description: The host's name.
  returned: when located, if the host answers
  type: str
environment:
  description: What a task's environment needs for this collection's modules to work under the lease.
  returned: when held
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.host.reserve import OPTIONS, reserve
from ..module_utils.module import serve


def main() -> None:
    serve(AnsibleModule(OPTIONS, supports_check_mode=True), reserve)


if __name__ == "__main__":
    main()
