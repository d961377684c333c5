"""The calibration that a host keeps, and what it was measured under."""

from __future__ import annotations

import json
import platform
from typing import Any

from ..host.shell import read
from .kernel import running_line
from .state import ROOT

FILE = ROOT / "var/lib/dataplane-bench/calibration.json"


def conditions() -> dict[str, Any]:
    return {"kernel": platform.release(), "cmdline": " ".join(running_line(ROOT))}


def stored_calibration() -> dict[str, Any] | None:
    try:
        stored = json.loads(read(FILE))
        return {**stored, "stale": stored["conditions"] != conditions()}
    except (KeyError, TypeError, ValueError):  # There is none, or none worth reporting.
        return None
