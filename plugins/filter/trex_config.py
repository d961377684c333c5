"""The filter behind the role `trex`."""

from __future__ import annotations

DOCUMENTATION = r"""
name: trex_config
short_description: Write TRex's configuration for two ports
description:
  - Places TRex's threads and memory beside its ports, and renders C(trex_cfg.yaml).
author: The dataplane.bench authors
positional: facts, ports, cpus
options:
  _input:
    description: The fact C(trex_setup), which the role C(dataplane.bench.trex) sets.
    type: dict
    required: true
  facts:
    description: What M(dataplane.bench.host_facts) found.
    type: dict
    required: true
  ports:
    description: Two mappings, each with C(pci) or C(interface), and optionally C(mac).
    type: list
    elements: dict
    required: true
  cpus:
    description: The CPUs that TRex may use. By default the isolated ones.
    type: raw
"""

EXAMPLES = r"""
config: "{{ (trex_setup | dataplane.bench.trex_config(ansible_facts.dataplane_host, trex_ports, [])).config }}"
"""

RETURN = r"""
_value:
  description: The options of M(dataplane.bench.trex_server).
  type: dict
"""

from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils.errors import BenchError
from ..module_utils.host.cards import card_with_id
from ..module_utils.values import cpu_list, interface_name, mac_address, number, pci_address
from ..plugin_utils.plan.fit import made_up_mac
from ..plugin_utils.plan.placement import find_nic
from ..plugin_utils.plan.trex import JUMBO_MTU, trex_server
from ..plugin_utils.run.action import plain


def trex_config(setup: Any, facts: Any, ports: Any, cpus: Any = None) -> dict[str, Any]:
    try:
        if len(ports) != 2:
            raise BenchError(f"trex_ports must be two ports, not {len(ports)}")
        wires = [_wire(plain(facts), port) for port in plain(ports)]
        mtu = max(wire["mtu"] for wire in wires)
        return trex_server(plain(setup), plain(facts), wires, cpu_list(plain(cpus), "testbed_cpus"), mtu)[0]
    except BenchError as error:
        raise AnsibleFilterError(str(error)) from None


def _wire(facts: dict[str, Any], port: dict[str, Any]) -> dict[str, Any]:
    pci = pci_address(port["pci"], "trex_ports: pci") if port.get("pci") else None
    wire = {
        "pci": pci,
        "interface": None if pci else interface_name(port.get("interface", ""), "trex_ports: interface"),
    }
    nic = find_nic(facts, wire)
    # A PCI port's own address is hidden once it is on vfio, and the configuration must not change with that.
    mac = mac_address(port["mac"], "trex_ports: mac") if port.get("mac") else made_up_mac(pci) if pci else nic["mac"]
    card = card_with_id(nic.get("device_id"))
    gbps = number(port.get("gbps") or (card.link_gbps if card else 0), "trex_ports: gbps", "gbps")
    return {**wire, "mac": mac, "gbps": gbps, "mtu": JUMBO_MTU if pci else nic["mtu"]}


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"trex_config": trex_config}
