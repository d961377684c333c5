"""Converts results to and from CSIT's format, on the controller."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ..module_utils.errors import BenchError
from ..plugin_utils.csit.exporting import exported
from ..plugin_utils.csit.importing import imported
from ..plugin_utils.plan.catalogue import load_catalogue
from ..plugin_utils.plan.inventory import find_testbeds
from ..plugin_utils.report.runs import read_whole_run
from ..plugin_utils.results.store import result_path, run_folder_of, write_atomically
from ..plugin_utils.run.action import BenchAction, plain

OPTIONS = {
    "direction": {"type": "str", "choices": ["export", "import"], "required": True},
    "src": {"type": "path", "required": True},
    "dest": {"type": "path", "required": True},
    "testbed": {"type": "str", "default": ""},
}


class ActionModule(BenchAction):
    def perform(self, args: dict[str, Any]) -> dict[str, Any]:
        args = self.options(OPTIONS)
        source, dest = Path(args["src"]).absolute(), Path(args["dest"]).absolute()
        files, notes = self._export(source, dest) if args["direction"] == "export" else self._import(source, dest, args)
        changed = False
        for path, content in files.items():
            text = json.dumps(content, indent=1, allow_nan=False) + "\n"
            if not path.exists() or path.read_text() != text:
                changed = True
                if not self.check_mode:
                    write_atomically(path, text)
        self.say("\n".join(notes))
        return {"changed": changed, "tests": len(files)}

    def _export(self, run: Path, dest: Path) -> tuple[dict[Path, Any], list[str]]:
        results, notes = read_whole_run(run)
        files = {dest / place: case for place, case in exported(results, load_catalogue([]).tests)}
        if rest := len(results) - len(files):
            notes.append(f"Left out: {rest} tests that the run left out, or whose methods are not exported")
        return files, [*notes, f"Exported {len(files)} results to {dest}"]

    def _import(self, source: Path, results: Path, args: dict[str, Any]) -> tuple[dict[Path, Any], list[str]]:
        testbeds = find_testbeds(plain(self.task_vars["groups"]), self.host_variables)
        known = {
            name: {*hosts, *(self.host_variables(host, "ansible_host").get("ansible_host") for host in hosts)}
            for name, hosts in testbeds.items()
        }

        def testbed_of(hosts: list[str], nodes: int) -> str:
            """Continue the history of the inventory's testbed that has these hosts, if there is just one."""
            fitting = [name for name in known if set(hosts) <= known[name] and nodes in (1, len(testbeds[name]))]
            return args["testbed"] or (fitting[0] if len(fitting) == 1 else f"csit-{nodes}n-{hosts[0]}")

        runs, left_out = imported(source, testbed_of)
        files: dict[Path, Any] = {}
        notes = [f"Left out: {count} {reason}" for reason, count in left_out.items()]
        for members in runs:
            folder = run_folder_of(results, members)
            files |= {result_path(folder, result["identity"]): result for result in members}
            notes.append(f"Imported {len(members)} results of {members[0]['identity']['testbed']} as {folder}")
        if not files:
            raise BenchError(" ".join([f"{source} holds no result that can be imported.", *notes]))
        return files, notes
