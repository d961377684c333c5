"""Hosts' calibration figures, as text."""

from __future__ import annotations

from typing import Any

HEADER = ["Host", "Quantity", "Where", "Value", "Tool", "Measured"]


def value_text(row: dict[str, Any]) -> str:
    value = row["value"]
    return "not measured" if value is None else f"{value:,.{0 if value >= 100 else 1}f} {row['unit']}"


def calibration_table(hosts: dict[str, dict[str, Any]]) -> list[list[str]]:
    """Return the header and the rows, or nothing if no host was calibrated."""
    rows = []
    for host, facts in hosts.items():
        if found := facts.get("cpu", {}).get("calibration"):
            when = found["measured"] + (", under another kernel or boot line" if found["stale"] else "")
            rows += [[host, row["what"], row["where"], value_text(row), row["tool"], when] for row in found["rows"]]
    return [HEADER, *rows] if rows else []
