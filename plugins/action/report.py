"""Renders a report on the controller, from a stored run or from facts."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..module_utils.errors import BenchError
from ..plugin_utils.report.render import render
from ..plugin_utils.report.table import as_text, make_table
from ..plugin_utils.results.result import THROUGHPUT_UNIT, Result
from ..plugin_utils.results.store import open_run, read_run, result_path, run_folder_of, write_atomically, write_result
from ..plugin_utils.run.action import BenchAction, plain
from ..plugin_utils.run.measuring import FACT

OPTIONS = {
    "run": {"type": "path"},
    "dest": {"type": "path"},
    "title": {"type": "str", "default": "Data plane benchmark"},
}


class ActionModule(BenchAction):
    def perform(self, args: dict[str, Any]) -> dict[str, Any]:
        args = self.options(OPTIONS)
        results, skipped = read_run(Path(args["run"])) if args["run"] else (self._from_facts(), [])
        folder = Path(args["dest"] or args["run"] or self._own_folder(results)).absolute()
        if not results:
            raise BenchError(" ".join([f"{args['run']} holds no result.", *skipped]))
        files = {folder / name: text for name, text in render(results, skipped, args["title"]).items()}
        stale = {path: text for path, text in files.items() if not path.exists() or path.read_bytes() != text.encode()}
        if not self.check_mode:
            for result in results if not args["run"] else ():
                write_result(folder, result)
            for path, text in stale.items():
                write_atomically(path, text)
        self.say("\n".join(["", as_text(make_table(results)), *skipped, "", f"Report: {folder / 'report.html'}"]))
        rates = [
            {**{k: v for k, v in r["identity"].items() if k != "parameters"}, "status": r["status"]}
            | {f"{metric['name']}_pps": metric["value"] for metric in r["metrics"] if metric["unit"] == THROUGHPUT_UNIT}
            for r in results
        ]
        failures = sum(result["status"] == "failed" for result in results)
        return {
            "changed": bool(stale),
            "folder": str(folder),
            "tests": len(results),
            "failures": failures,
            "headlines": rates,
        }

    def _from_facts(self) -> list[Result]:
        hostvars = self.task_vars["hostvars"]
        results = [
            r
            for host in self.task_vars["ansible_play_hosts_all"]
            for r in plain(hostvars[host]["ansible_facts"].get(FACT, []))
        ]
        if not results:
            raise BenchError(
                "no host of this play has measured anything; run mrr_burst, mlrsearch or plrsearch first,"
                " or set report_run"
            )
        taken = set()
        for result in results:  # Tasks that share a name are repeats, and must not overwrite one another.
            while result_path(Path(), result["identity"]) in taken:
                result["identity"]["repeat"] += 1
            taken.add(result_path(Path(), result["identity"]))
        return results

    def _own_folder(self, results: list[Result]) -> Path:
        folder = run_folder_of(
            Path(self.variables("benchmark_results_dir").get("benchmark_results_dir") or "results"), results
        )
        if not self.check_mode:
            open_run(folder)
        return folder
