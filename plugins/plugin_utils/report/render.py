"""A report's files, from results alone."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import jinja2

from ...module_utils.values import rate_text
from ..plan.catalogue import ROOT
from ..results.result import Result
from .calibration import calibration_table
from .formats import as_csv, as_junit, duration_s, title
from .table import headline, make_table


def render(results: Sequence[Result], skipped: Sequence[str], heading: str) -> dict[str, str]:
    """Return each file's text, by name."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ROOT / "roles/report/templates"),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    pages.filters.update(
        title_of=title, headline=headline, rate=rate_text, duration_s=duration_s, markdown=_markdown, pretty=_pretty
    )
    hosts = {host: facts for result in results for host, facts in result["environment"].items()}
    context = {
        "heading": heading,
        "results": results,
        "skipped": skipped,
        "table": make_table(results),
        "counts": Counter(result["status"] for result in results),
        "rehearsal": any(result["rehearsal"] for result in results),
        "methods": list(dict.fromkeys(map(_method, filter(lambda result: result["trials"], results)))),
        "hosts": hosts,
        "calibration": calibration_table(hosts),
    }
    files = {name: pages.get_template(f"{name}.j2").render(context) for name in ("report.html", "report.md")}
    return {**files, "results.csv": as_csv(results), "junit.xml": as_junit(results)}


def _method(result: Result) -> str:
    """State how a result was measured, as the MLRsearch specification asks of a report."""
    method, given = result["identity"]["method"], result["identity"]["parameters"]
    if method == "ndrpdr":
        how = "MLRsearch, conditional throughput. " + " ".join(map(_goal, given["goals"]))
    elif method == "mrr":
        how = (
            f"MRR: the mean receive rate of {given['trial_count']} trials of {given['trial_duration']:g} s at"
            " the maximum load."
        )
    else:
        how = (
            f"Soak (PLRsearch): the load with a long-run loss ratio of {given['loss_ratio']:g},"
            f" from up to {given['duration']:g} s of trials."
        )
    waits = (
        f"Late frames count for {given['late_wait_s']:g} s after a trial, and the DUT then rests {given['rest_s']:g} s."
    )
    limit = f" The lab limits the DUT to {rate_text(given['limit_pps'])}." if "limit_pps" in given else ""
    return f"{how} {waits} Generator: {result['generator']['type']}.{limit}"


def _goal(goal: dict[str, Any]) -> str:
    latency = (
        f", p{goal['latency_percentile']:g} latency within {goal['latency_limit_us']:g} us"
        if goal["latency_limit_us"]
        else ""
    )
    return (
        f"{goal['name'].upper()}: loss ratio {goal['loss_ratio']:g}{latency},"
        f" exceed ratio {goal['exceed_ratio']:g}, final trials of"
        f" {goal['final_trial_duration']:g} s, duration sum {goal['duration_sum']:g} s,"
        f" relative width {goal['relative_width']:g}."
    )


def _markdown(text: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|&#])", r"\\\1", " ".join(str(text).split()))


def _pretty(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=1)
