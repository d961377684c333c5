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
from ..outputs.events import Event, Ledger, change_events, failure_events, trial_event
from ..results.figures import Measured, gather
from ..results.result import Result
from ..results.selection import not_measured_since
from ..results.shelf import Folder, Rehearsed, Shelf
from ..results.store import read_run, write_atomically
from .cells import Cell, Table, as_text
from .changes import change_table
from .comparison import compare
from .judging import bisections, gate_verdict, sides
from .options import Options
from .own_tables import fill, records
from .pdf import as_pdf
from .render import Findings, render
from .table import make_table
from .wording import one_line

_ROWS_PRINTED = 200


@dataclass
class Publication:
    options: Options
    runs: dict[Path, list[Result]]
    skipped: list[str]
    folder: Path
    check_mode: bool = False
    findings: Findings = field(default_factory=Findings)
    changed: bool = False
    problems: list[str] = field(default_factory=list)  # Each stops one output, and no other.
    gate: Cell | None = None
    suspects: dict[str, list[str]] = field(default_factory=dict)

    @cached_property
    def results(self) -> list[Result]:
        return self.options.run.among([result for results in self.runs.values() for result in results])

    @cached_property
    def tests(self) -> list[Measured]:
        return gather(self.results)

    def publish(self) -> None:
        options, tables = self.options, []
        trended = [test for test in self.tests if options.history and not test.identity["variant"]]
        events = list(failure_events([test for test in self.tests if not options.history or test.identity["variant"]]))
        events += [trial_event(self.tests[0])] if options.try_alerts else []
        with self._attempt():
            self._judge()
        if options.history:
            with self._attempt():
                events += self._trend(Rehearsed(options.history) if self.check_mode else options.history, trended)
        data = records(self.tests, self.findings.changes) if options.tables else []
        for table in options.tables:
            with self._attempt():
                tables.append((table, fill(table, data)))
        written = self._write(render(self.results, self.skipped, options.title, self.findings, tables))
        if options.pdf and ("report.html" in written or not (self.folder / "report.pdf").exists()):
            with self._attempt():
                self._write({"report.pdf": b"" if self.check_mode else as_pdf(self.folder / "report.html")})
        for channel in options.channels:
            with self._attempt():
                self._tell(channel, [*events, *change_events(self.findings.changes)])
        if options.pushgateway and not self.check_mode:
            with self._attempt():
                # A push replaces the last, which a report on an older run, or on part of one, must not undo.
                newest = [result for run in self.runs.items() for result in not_measured_since(*run)]
                options.pushgateway.push(gather(newest))

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        try:
            yield
        except BenchError as error:
            self.problems.append(str(error))

    def _judge(self) -> None:
        options, findings = self.options, self.findings
        old, new = sides(options.baseline, self.results, list(self.runs), self.skipped)
        findings.changes = compare(old, new, options.across_goals)
        for testbed, (suspects, verdict) in bisections(self.results).items():
            self.suspects[testbed] = suspects
            findings.verdicts.append(verdict)
        if options.gate_percent is not None:
            self.gate = gate_verdict(findings.changes, options.gate_percent)
            findings.verdicts.append(self.gate)

    def _trend(self, shelf: Shelf, tests: Sequence[Measured]) -> list[Event]:
        # Polars is slow to import, and only those who keep a history need have it.
        from ..trend import alerts, dashboard, history, series

        unread: list[str] = []
        for folder, results in self.runs.items():
            self.changed |= history.store(shelf, folder.name, results)
        for folder in filter(lambda folder: folder not in self.runs, self.options.backfill):
            results, skipped = read_run(folder)
            self.changed |= history.store(shelf, folder.name, results)
            unread += skipped
        found = series.make_trends(history.read_runs(shelf, self.options.trend_days, unread), self.options.trend_runs)
        self._write(dashboard.render_trends(found, unread, self.options.title))
        self.skipped += unread
        self.findings.trend = alerts.trend_news(found, tests)
        return list(alerts.trend_events(found, tests))

    def _write(self, files: dict[str, Any]) -> list[str]:
        """Write the files that differ, and return their names."""
        shelf, written = Folder(self.folder), []
        for name, content in files.items():
            data = content if isinstance(content, bytes) else content.encode(errors="replace")
            if shelf.get(name) != data:
                written.append(name)
                if not self.check_mode:
                    write_atomically(self.folder / name, data)
        self.changed |= bool(written)
        return written

    def _tell(self, channel: Channel, events: Sequence[Event]) -> None:
        ledger = Ledger(self.options.history or Folder(max(self.runs)), channel.address)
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
        news = [*(self.findings.trend or [])[:_ROWS_PRINTED], *self.findings.verdicts]
        parts += ["\n".join([*(one_line(cell.text) for cell in news), *self.skipped])]
        return "\n" + "\n\n".join([*filter(None, parts), f"Report: {self.folder / 'report.html'}"])


def _printed(table: Table) -> str:
    rest = [f"and {len(table.rows) - _ROWS_PRINTED} more rows"] if len(table.rows) > _ROWS_PRINTED else []
    return as_text(Table(table.header, table.rows[:_ROWS_PRINTED], notes=rest + table.notes))
