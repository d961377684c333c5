"""Renders a report on the controller, from stored runs or from facts, and passes it on."""

from __future__ import annotations

import gc
from pathlib import Path
from typing import Any

from ..module_utils.errors import BenchError
from ..plugin_utils.outputs.unreported import expect_report, report_made
from ..plugin_utils.plan.spelling import check_spelling
from ..plugin_utils.report.destination import refuse_other_runs_folder, set_aside_other_run
from ..plugin_utils.report.options import OPTIONS, Options, parse_options
from ..plugin_utils.report.publishing import Publication
from ..plugin_utils.report.runs import read_whole_run
from ..plugin_utils.results.figures import headlines
from ..plugin_utils.results.result import Result
from ..plugin_utils.results.status import is_failure
from ..plugin_utils.results.store import open_run, run_folder_of, write_result
from ..plugin_utils.run.action import BenchAction, plain, playbook_pid
from ..plugin_utils.run.measured import measured_results


class ActionModule(BenchAction):
    def perform(self, args: dict[str, Any]) -> dict[str, Any]:
        check_spelling(self.task_vars["hostvars"][self.host], roles="report")
        args = self.options(OPTIONS)
        options = parse_options(args)
        if args["options_only"]:
            if options.gate_percent is not None and not (options.baseline or self.variable("benchmark_builds")):
                raise BenchError("report_gate needs report_baseline or benchmark_builds")
            if options.dest and args["expect_report"]:
                refuse_other_runs_folder(options.dest, options.run.folders)
            if args["expect_report"] and options.channels and not self.check_mode:
                where = str(self.task_vars.get("ansible_limit") or self.host)
                link = options.url or str(self._results_dir.absolute())
                expect_report(playbook_pid(), options.channels, where, options.title, link)
            return {"baseline": options.baseline.as_list()}
        gc.disable()  # Results are millions of objects with no cycle, and this worker ends with the task.
        made = self._from_runs(options) if options.run else self._from_facts(options)
        made.publish()
        report_made()
        gate_faults = [made.gate.text] if made.gate and not made.gate.passed else []
        self.say(made.as_text())
        return {
            "changed": made.changed,
            "folder": str(made.folder),
            "tests": len(made.results),
            "failures": len(list(filter(is_failure, made.results))),
            "headlines": list(map(_headline, made.results)),
            "suspects": made.suspects,
            "gated": made.gate is not None,
            "faults": [*gate_faults, *made.problems],
            "damaged": made.damaged,
        }

    @property
    def _results_dir(self) -> Path:
        return Path(self.variable("benchmark_results_dir") or "results").expanduser()

    def _from_runs(self, options: Options) -> Publication:
        folders = options.run.folders or [(self._results_dir / "latest").resolve()]
        runs, skipped = {}, []
        for folder in folders:
            runs[folder], damaged = read_whole_run(folder)
            skipped += damaged
        if not any(runs.values()):
            raise BenchError(" ".join([f"{', '.join(map(str, runs))} holds no result.", *skipped]))
        whole = len(runs) == 1 and not options.run.conditions  # A run's own report is never replaced by another view.
        folder = options.dest or (max(runs) if whole else max(runs).with_name("selection"))
        refuse_other_runs_folder(folder, folders)
        return Publication(options, runs, skipped, folder, self.check_mode)

    def _from_facts(self, options: Options) -> Publication:
        results = measured_results(plain(self.task_vars["ansible_play_hosts_all"]))
        if not results:
            raise BenchError(
                "no host of this play has measured anything; run mrr_burst, mlrsearch or plrsearch first,"
                " or set report_run"
            )
        folder = options.dest or run_folder_of(self._results_dir, results)
        if not self.check_mode:
            if options.dest:
                set_aside_other_run(folder, results)
            for result in results:
                write_result(folder, result)
            if not options.dest:
                open_run(folder)
        return Publication(options, {folder.resolve(): results}, [], folder.absolute(), self.check_mode)


def _headline(result: Result) -> dict[str, Any]:
    identity = {key: value for key, value in result["identity"].items() if key != "parameters"}
    figures = {f"{metric['name']}_{metric['unit']}": metric["value"] for metric in headlines(result)}
    return {**identity, "status": result["status"], **figures}
