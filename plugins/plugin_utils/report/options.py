"""The report's options, checked before anything is measured or written."""

from __future__ import annotations

import importlib.util
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...module_utils import values
from ...module_utils.errors import BenchError
from ..outputs.channels import Channel, Mail, Webhook
from ..outputs.pushgateway import Pushgateway
from ..plan.files import ROOT
from ..results.selection import Selection, parse_selection
from ..results.shelf import Bucket, Shelf, open_shelf
from .own_tables import OwnTable, parse_tables
from .pdf import find_browser
from .thresholds import Threshold, parse_thresholds

_RAW = (
    *("run", "baseline", "gate", "thresholds", "tables", "backfill"),
    *("email", "webhook", "pushgateway", "trend_runs", "trend_days"),
)
_FLAGS = ("across_goals", "pdf", "try_alerts", "options_only", "expect_report")
OPTIONS: dict[str, dict[str, Any]] = {
    **{name: {"type": "raw"} for name in _RAW},
    **{name: {"type": "bool", "default": False} for name in _FLAGS},
    **{name: {"type": "str"} for name in ("history", "url")},
    "dest": {"type": "path"},
    "title": {"type": "str", "default": "Data plane benchmark"},
}


@dataclass(frozen=True)
class Options:
    run: Selection
    dest: Path | None
    title: str
    url: str
    baseline: Selection
    across_goals: bool
    gate_percent: float | None
    thresholds: list[Threshold]
    tables: list[OwnTable]
    pdf: bool
    history: Shelf | None
    backfill: list[Path]
    trend_runs: int
    trend_days: int
    channels: list[Channel]
    try_alerts: bool
    pushgateway: Pushgateway | None


def parse_options(args: dict[str, Any]) -> Options:
    given = {key: value for key, value in args.items() if value is not False and value not in (None, "", [], {})}
    channels: list[Channel] = [Mail(given["email"])] if "email" in given else []
    hooks = given.get("webhook", [])
    channels += [Webhook(url, "report_webhook") for url in (hooks if isinstance(hooks, list) else [hooks])]
    gate = str(given.get("gate", "off")).strip().lower()
    if gate in ("true", "yes", "on"):
        raise BenchError("report_gate is the drop in percent past which the gate fails, such as 3%")
    gate_percent = None
    if gate not in ("off", "false", "no"):
        gate_percent = values.number(gate.removesuffix("%"), "report_gate", high=100)
    options = Options(
        run=parse_selection(given.get("run"), "report_run"),
        dest=Path(given["dest"]).absolute() if "dest" in given else None,
        title=given.get("title", ""),
        url=given.get("url", ""),
        baseline=parse_selection(given.get("baseline"), "report_baseline"),
        across_goals="across_goals" in given,
        gate_percent=gate_percent,
        thresholds=parse_thresholds(given.get("thresholds")),
        tables=parse_tables(given.get("tables")),
        pdf="pdf" in given,
        history=open_shelf(given["history"].strip()) if "history" in given else None,
        backfill=parse_selection(given.get("backfill"), "report_backfill").folders,
        trend_runs=values.integer(given.get("trend_runs", 180), "report_trend_runs", low=2, high=2000),
        trend_days=values.integer(given.get("trend_days", 730), "report_trend_days", low=1, high=36500),
        channels=channels,
        try_alerts="try_alerts" in given,
        pushgateway=Pushgateway(given["pushgateway"], "report_pushgateway") if "pushgateway" in given else None,
    )
    options.run.check_size()
    options.baseline.check_size()
    if options.backfill and not options.history:
        raise BenchError("report_backfill needs report_history")
    if options.try_alerts and not channels:
        raise BenchError("report_try_alerts needs report_email or report_webhook; in an inventory, set them on all")
    _need("report_pdf", "playwright", options.pdf and find_browser())
    _need("report_history", "polars", options.history)
    _need("a history in S3", "boto3", isinstance(options.history, Bucket))
    _need("report_pushgateway", "prometheus_client", options.pushgateway)
    return options


def _need(what: str, package: str, used: object) -> None:
    if used and not importlib.util.find_spec(package):
        raise BenchError(f"{what} needs the Python package {package}: pip install -r {ROOT}/requirements-reports.txt")
