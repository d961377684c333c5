"""From stored results to all that is made of them. Results are on disk first, so nothing here can lose one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ...module_utils.errors import BenchError
from ..outputs.channels import Channel, PartlyDelivered
from ..outputs.events import Event, Ledger, change_events, failure_events, run_event, trial_event
from ..outputs.pushgateway import not_measured_since
from ..results.figures import Measured, fingerprint, gather, without_copies
from ..results.result import Result
from ..results.shelf import Folder, Rehearsed, Shelf
from ..results.status import LEFT_OUT
from ..results.store import write_atomically
from .baseline import choose_sides
from .bisection import bisections
from .cells import Cell, Table, as_text
from .changes import bisection_text, change_table, difference_table
from .comparison import compare
from .gate import Fault, Gate
from .options import Options
from .own_tables import fill, records
from .pdf import as_pdf
from .render import Findings, incomplete_text, left_out_by_reason, render
from .runs import GATE_FILE, failed_its_gate, gate_record, is_unfinished, read_whole_run
from .table import make_table
from .verdicts import MISSING, USUAL_THRESHOLD_PERCENT
from .wording import counted, one_line

_ROWS_PRINTED = 200


@dataclass
class Publication:
    options: Options
    runs: dict[Path, list[Result]]  # With a result for each test that was asked for, even if it never ran.
    damaged: list[str]  # Their files that cannot be read.
    folder: Path
    check_mode: bool = False
    findings: Findings = field(default_factory=Findings)
    changed: bool = False
    problems: list[str] = field(default_factory=list)  # Each stops one output, and no other.
    skipped: list[str] = field(
        default_factory=list
    )  # All files that cannot be read, with the baseline's and history's.
    suspects: dict[str, list[str]] = field(default_factory=dict)

    @cached_property
    def asked(self) -> list[Result]:
        return self.options.run.among(without_copies(result for results in self.runs.values() for result in results))

    @cached_property
    def results(self) -> list[Result]:
        return [result for result in self.asked if result["status"] != LEFT_OUT]

    @cached_property
    def tests(self) -> list[Measured]:
        return gather(self.results)

    @property
    def gate(self) -> Gate | None:
        return self.findings.gate

    @property
    def _is_of_one_whole_run(self) -> bool:
        return len(self.runs) == 1 and not self.options.run.conditions

    def publish(self) -> None:
        options = self.options
        self.skipped += self.damaged
        self.findings.damaged = self.damaged
        self._judge()
        events = list(failure_events(self.tests))
        if options.history:
            with self._attempt():  # If the history is out of reach, failures are still told.
                trend_events = self._trend(Rehearsed(options.history) if self.check_mode else options.history)
                events = [event for event in events if event.test["variant"]] + trend_events
        self._render()
        events += self._other_events()
        for channel in options.channels:
            with self._attempt():
                self._tell(channel, events)
        if options.pushgateway and not self.check_mode:
            with self._attempt():
                # A push replaces the last, which a report on an older run, or on part of one, must not undo.
                newest = [result for run in self.runs.items() for result in not_measured_since(*run)]
                gate_failed = not self.gate.passed if self.gate else any(map(failed_its_gate, self.runs))
                options.pushgateway.push(newest, gate_failed)

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        try:
            yield
        except BenchError as error:
            self.problems.append(str(error))

    def _judge(self) -> None:
        options, findings, gate = self.options, self.findings, Gate()
        for testbed, bisection in bisections(self.results).items():
            self.suspects[testbed] = bisection.suspects
            style = "failed" if bisection.suspects or bisection.undecided else "passed"
            findings.verdicts.append(Cell(bisection_text(bisection), style=style))
        gated = options.gate_percent is not None or bool(options.thresholds)
        try:
            self._compare(gate)
        except BenchError as error:
            gate.faults.append(Fault(str(error)))
            if options.gate_percent is None:
                self.problems.append(str(error))
        if not gated:
            return
        gate.check_thresholds(options.thresholds, self.tests)
        if incomplete := incomplete_text(self.results, self.damaged):
            gate.faults.append(Fault(incomplete))
        findings.gate = gate
        findings.verdicts.append(Cell(gate.text, style=gate.style))
        with self._attempt():
            self._record(gate)

    def _compare(self, gate: Gate) -> None:
        options = self.options
        threshold_percent = USUAL_THRESHOLD_PERCENT if options.gate_percent is None else options.gate_percent
        sides = choose_sides(options.baseline, options.run, self.asked, list(self.runs))
        self.skipped += [message for message in sides.damaged if message not in self.skipped]
        if options.baseline or sides.old or sides.new:
            self.findings.changes = compare(sides.old, sides.new, options.across_goals, threshold_percent)
        if options.gate_percent is not None:
            gate.check_changes(self.findings.changes, threshold_percent)
            gate.faults += [Fault(f"the baseline is incomplete: {message}") for message in sides.damaged]

    def _record(self, gate: Gate) -> None:
        """Note a failure in the run's folder, for `previous`. Only a pass of that whole run, alone, undoes one."""
        if not gate.may_be_baseline:
            runs = self._runs_at_fault(gate)
        elif gate.passed and self.options.gate_percent is not None and self._is_of_one_whole_run:
            runs = list(filter(failed_its_gate, self.runs))
        else:
            return
        for run in runs:
            self._write({GATE_FILE: gate_record(gate.text, gate.may_be_baseline)}, run)

    def _runs_at_fault(self, gate: Gate) -> list[Path]:
        """A report may span many runs, its baseline among them. A fault of no measured test goes to the newest."""
        missing = {change.test for change in self.findings.changes if change.verdict == MISSING}
        tests = [fault.test for fault in gate.faults if fault.test and fault.test not in missing]
        at_fault = {fingerprint(result) for test in tests for result in test.results}
        runs = {run for run, results in self.runs.items() if not at_fault.isdisjoint(map(fingerprint, results))}
        if len(tests) < len(gate.faults):
            runs.add(max(run for run, results in self.runs.items() if any(map(self.options.run.admits, results))))
        return sorted(runs)

    def _trend(self, shelf: Shelf) -> list[Event]:
        # Polars is slow to import, and only those who keep a history need have it.
        from ..trend import alerts, dashboard, history, series

        unread: list[str] = []
        for folder, results in self.runs.items():
            self.changed |= history.store(shelf, folder.name, results)
        for folder in filter(lambda folder: folder not in self.runs, self.options.backfill):
            results, damaged = read_whole_run(folder)
            self.changed |= history.store(shelf, folder.name, results)
            unread += damaged
        reported = max(result["started"] for result in self.asked)
        runs = history.read_runs(shelf, self.options.trend_days, unread, reported)
        found = series.make_trends(runs, self.options.trend_runs)
        self._write(dashboard.render_trends(found, unread, self.options.title))
        self.skipped += unread
        own = alerts.OwnTrends(found, [test for test in self.tests if not test.identity["variant"]])
        self.findings.trend = own.news()
        return list(own.events())

    def _render(self) -> None:
        options, tables = self.options, []
        if options.tables:
            data = records(self.tests, self.findings.changes)
            for table in options.tables:
                with self._attempt():
                    tables.append((table, fill(table, data)))
        files = render(self.asked, self.skipped, options.title, self.findings, tables)
        written = self._write(files)
        if self._is_of_one_whole_run and is_unfinished(max(self.runs)):  # As it still is if report_dest is set.
            with self._attempt():
                self._write(files, max(self.runs))
        if options.pdf and ("report.html" in written or not (self.folder / "report.pdf").exists()):
            with self._attempt():
                self._write({"report.pdf": b"" if self.check_mode else as_pdf(self.folder / "report.html")})

    def _other_events(self) -> list[Event]:
        events = list(change_events(self.findings.changes))
        if self.damaged:
            events.append(run_event(self.asked, incomplete_text(self.results, self.damaged)))
        if self.gate and not self.gate.passed:
            events.append(run_event(self.asked, self.gate.text))
        if self.options.try_alerts:
            events.append(trial_event(self.asked[0]))
        return events

    def _write(self, files: dict[str, Any], folder: Path | None = None) -> list[str]:
        """Write the files that differ, and return their names."""
        folder = folder or self.folder
        shelf, written = Folder(folder), []
        for name, content in files.items():
            data = content if isinstance(content, bytes) else content.encode(errors="replace")
            if shelf.get(name) != data:
                written.append(name)
                if not self.check_mode:
                    write_atomically(folder / name, data)
        self.changed |= bool(written)
        return written

    def _tell(self, channel: Channel, events: Sequence[Event]) -> None:
        ledger = Ledger(self.options.history or Folder(max(self.runs)), channel.address)
        news = list(events)
        with self._attempt():  # With the ledger out of reach, an event told twice is better than one never told.
            news = ledger.untold(events)
        self.changed |= bool(news)
        if news and not self.check_mode:
            try:
                channel.tell(news, self.options.title, self.options.url or str(self.folder / "report.html"))
            except PartlyDelivered as error:
                self.problems.append(str(error))
            ledger.note(news)

    def as_text(self) -> str:
        table, changes = make_table(self.tests), [change for change in self.findings.changes if change.headline]
        caption = "".join(f"{title}: {one_line(value)}, " for title, value in table.shared.items())
        parts = [f"{caption[:-2]}. Rates are both directions summed.".removeprefix(". "), _printed(table)]
        parts += [_printed(change_table(changes))] if changes else []
        if (differences := difference_table(changes)).rows:
            parts.append(_printed(differences))
        lines = [
            f"Left out, {counted(len(names), 'test')}: {reason}"
            for reason, names in left_out_by_reason(self.asked).items()
        ]
        lines += [cell.text for cell in (self.findings.trend or [])[:_ROWS_PRINTED]]
        lines += [*self.skipped, incomplete_text(self.results, self.damaged)]
        lines += [cell.text for cell in self.findings.verdicts]
        parts.append("\n".join(one_line(line) for line in lines if line))
        return "\n" + "\n\n".join([*filter(None, parts), f"Report: {self.folder / 'report.html'}"])


def _printed(table: Table) -> str:
    rest = [f"and {len(table.rows) - _ROWS_PRINTED} more rows"] if len(table.rows) > _ROWS_PRINTED else []
    return as_text(Table(table.header, table.rows[:_ROWS_PRINTED], notes=rest + table.notes))
