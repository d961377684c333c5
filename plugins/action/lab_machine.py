"""Decides, without contacting it, whether a host is a machine to provision."""

from __future__ import annotations

from collections import ChainMap
from typing import Any

from ..module_utils import values
from ..module_utils.errors import BenchError
from ..module_utils.provision.vf_plan import address_of
from ..plugin_utils.plan.inventory import Node, Testbed, parse_testbed
from ..plugin_utils.run.action import BenchAction
from ..plugin_utils.run.planning import chosen_testbeds, unfilled

_SETTINGS = ("host_tuning_", "sriov_", "vfio_", "calibrate_")


class ActionModule(BenchAction):
    def perform(self, args: dict[str, Any]) -> dict[str, Any]:
        self.options({})
        if values.flag(self.variables("benchmark_rehearse").get("benchmark_rehearse") or False, "benchmark_rehearse"):
            raise BenchError("this playbook has no rehearsal; use --check --diff to see what it would change")
        testbeds = [parse_testbed(name, hosts, self.host_variables) for name, hosts in chosen_testbeds(self).items()]
        nodes = [node for testbed in testbeds for node in self._ours(testbed)]
        if not nodes:
            raise BenchError(
                f"{', '.join(testbed.name for testbed in testbeds)} has no server of its own to work on:"
                " embedded labs, external DUTs and command generators are left alone"
            )
        if problem := unfilled(self, [node.name for node in nodes]):
            raise BenchError(problem)
        machines: dict[tuple[str, str], list[Node]] = {}
        for node in nodes:
            machines.setdefault(self._address(node.name), []).append(node)
        for names in machines.values():
            self._check_settings([node.name for node in names])
        ports = {names[0].name: {port.pci for node in names for port in node.ports} for names in machines.values()}
        return {"nics": {host: sorted(filter(None, addresses)) for host, addresses in ports.items()}}

    def _ours(self, testbed: Testbed) -> list[Node]:
        """An embedded lab's machine is the controller, and other people's boxes are not ours to tune."""
        if testbed.embedded:
            return []
        asked = ChainMap(*(self.host_variables(node.name, "benchmark_") for node in testbed.nodes))
        duts = {str(kind).lower() for kind in values.listed(asked.get("benchmark_dut") or testbed.dut)}
        generator = str(asked.get("benchmark_generator") or testbed.generator).lower()
        external = "external" in duts or str(testbed.dut).lower() == "external"
        return [*([] if generator == "command" else [testbed.tg]), *([] if external else testbed.duts)]

    def _address(self, host: str) -> tuple[str, str]:
        found = {**self.host_variables(host, "ansible_host"), **self.host_variables(host, "ansible_port")}
        return str(found.get("ansible_host", host)).lower(), str(found.get("ansible_port", 22))

    def _check_settings(self, names: list[str]) -> None:
        first, *others = ({k: v for p in _SETTINGS for k, v in self.host_variables(name, p).items()} for name in names)
        for name, other in zip(names[1:], others, strict=True):
            if differing := [key for key in sorted({*first, *other}) if first.get(key) != other.get(key)]:
                raise BenchError(
                    f"{names[0]} and {name} are one machine, but differ in {differing[0]}; set it on their group"
                )
        bound = {
            values.pci_address(item, f"{names[0]}: a vfio device") for item in values.listed(first.get("vfio_devices"))
        }
        if both := bound & set(map(address_of, values.listed(first.get("sriov_devices")))):
            raise BenchError(
                f"{names[0]}: {min(both)} is in both sriov_devices and vfio_devices; a PF on vfio has no VFs"
            )
