"""Builds or removes an embedded lab on the controller."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..module_utils.errors import unknown
from ..module_utils.values import integer
from ..plugin_utils.plan.inventory import find_testbeds, parse_testbed
from ..plugin_utils.run.action import BenchAction, plain, playbook_pid
from ..plugin_utils.run.lab import Lab

OPTIONS = {
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "file": {"type": "path", "required": True},
    "testbed": {"type": "str"},
    "limit_pps": {"type": "raw"},
    "mtu": {"type": "int", "default": 9216},
    "lifetime_s": {"type": "int", "default": 0},
    "share": {"type": "list", "elements": "int", "default": [0, 1]},
}


class ActionModule(BenchAction):
    def perform(self, args: dict[str, Any]) -> dict[str, Any]:
        args = self.options(OPTIONS)
        lab = Lab(Path(args["file"]))
        if args["state"] == "absent":
            return {"changed": lab.is_up if self.check_mode else lab.remove()}
        testbeds = find_testbeds(plain(self.task_vars["groups"]), self.host_variables)
        if args["testbed"] not in testbeds:
            raise unknown("testbed", args["testbed"], testbeds)
        testbed = parse_testbed(args["testbed"], testbeds[args["testbed"]], self.host_variables).in_namespaces()
        limit_pps = (
            integer(args["limit_pps"], "netns_lab_limit_pps", "pps", low=100, high=1e9)
            if args["limit_pps"] not in (None, "", 0, "0")
            else None
        )
        changed = not lab.is_up or (lab.state["limit_pps"], lab.state["mtu"]) != (limit_pps, args["mtu"])
        if changed and not self.check_mode:
            lab.remove()
            playbook_ends = ["tail", f"--pid={playbook_pid()}", "-s", "0.2", "-f", "/dev/null"]
            lab.build(
                testbed,
                limit_pps,
                args["mtu"],
                ["sleep", str(args["lifetime_s"])] if args["lifetime_s"] else playbook_ends,
                tuple(args["share"]),
            )
        return {
            "changed": changed,
            "enter": {node: lab.enter(node) for node in lab.state["nodes"]} if lab.is_up else {},
        }
