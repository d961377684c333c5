"""Tests and figures in words, the same on a page, in a mail and in a terminal."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

from ...module_utils.values import rate_text
from ..results.figures import Figure

TITLES = {
    "testbed": "Testbed",
    "dut": "DUT",
    "build": "Build",
    "nic": "NIC",
    "driver": "Driver",
    "test": "Test",
    "frame": "Frame",
    "cores": "Cores",
    "job": "Job",
    "trials": "Trials",
    "settings": "Settings",
}


def one_line(text: object) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text)).split())


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def frame_text(frame: str) -> str:
    return f"{frame}B" if frame.isdigit() else frame.upper()


def short_name(identity: Mapping[str, Any]) -> str:
    parts = [identity["nic"], identity["driver"].removeprefix("none"), frame_text(identity["frame"])]
    name = "-".join(filter(None, (*parts, identity["cores"], identity["test"], identity["method"])))
    apart = ", ".join(filter(None, (identity.get(key) for key in ("variant", "tag", "job"))))
    return f"{name} ({apart})" if apart else name


def full_name(identity: Mapping[str, Any]) -> str:
    return " ".join(filter(None, (identity["testbed"], identity["dut"], short_name(identity))))


def metric_name(name: str) -> str:
    name = name.removesuffix("_bandwidth")
    return name.replace("_", " ").capitalize() if "_" in name or len(name) > 6 else name.upper()


def figure_name(figure: Figure) -> str:
    return metric_name(figure.name) + (f" at {figure.load}" if figure.load else "")


def is_rate(unit: str) -> bool:
    return unit.endswith(("ps", "/s")) and not unit.endswith("bps")


def column_unit(unit: str) -> tuple[str, float]:
    """Return the one unit in which tables and graphs show a quantity, and its size."""
    return ("Mpps", 1e6) if unit == "pps" else (f"k{unit}", 1e3) if is_rate(unit) else (unit, 1.0)


def with_spread(value: float, stdev: float | None = None) -> str:
    """Give three or four digits, and the deviation to the same place."""
    size = abs(value)
    places = 0 if size >= 1000 or not size else 1 if size >= 100 else max(2, min(9, 2 - math.floor(math.log10(size))))
    return f"{value:,.{places}f}" + ("" if stdev is None else f" ± {stdev:,.{places}f}")


def quantity(value: float, unit: str) -> str:
    return rate_text(value).removesuffix("pps") + unit if is_rate(unit) else f"{with_spread(value)} {unit}".strip()


def percent_text(percent: float, stdev: float | None = None) -> str:
    return f"{percent:+.2f}" + ("" if stdev is None else f" ± {stdev:.2f}")
