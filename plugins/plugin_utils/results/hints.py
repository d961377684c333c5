"""Starting a search from what the same test gave last time."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...module_utils.search.goal import PRESETS, preset_name
from ...module_utils.values import listed
from .result import Identity
from .store import result_path

RUNS_TO_SEARCH = 30


def with_hints(arguments: dict[str, Any], run: Path, identity: Identity) -> dict[str, Any]:
    """Add `expected_pps`. The build and the goals may differ, since a hint cannot change the answer."""
    if identity.method != "ndrpdr" or "expected_pps" in arguments:
        return arguments
    goals = listed(arguments.get("goals")) or map(asdict, PRESETS[preset_name(arguments.get("preset") or "csit")])
    names = {goal["name"] for goal in goals}
    for earlier in sorted(run.parent.glob("[0-9]*"), reverse=True)[:RUNS_TO_SEARCH]:
        with suppress(
            OSError, ValueError, KeyError, TypeError, AttributeError
        ):  # Any file that is no help is passed over.
            result = json.loads(result_path(earlier, {**asdict(identity), "repeat": 1}).read_bytes())
            same_lab = result["identity"]["parameters"].get("limit_pps") == identity.parameters.get("limit_pps")
            hints = {
                name: float(goal["lower_pps"])
                for name, goal in result["goals"].items()
                if name in names and goal["lower_pps"]
            }
            if hints and same_lab and result["status"] != "failed":
                return {**arguments, "expected_pps": hints}
    return arguments
