"""Starting a search from what the same test gave last time."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...module_utils.search.goal import PRESETS, preset_name
from ...module_utils.values import listed
from .identity import Identity, differences, identity_of
from .result import new_result, now
from .status import has_figures
from .store import result_path

RUNS_TO_SEARCH = 30
# A hint cannot change the answer, so one from another build or for other goals is still worth having.
_MAY_DIFFER = ("build", "goal", "rehearsal")


def with_hints(
    arguments: dict[str, Any], run: Path, identity: Identity, duts: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Add `expected_pps` from the last result with this identity. `duts` are as a result would record them."""
    if identity.method != "ndrpdr" or "expected_pps" in arguments:
        return arguments
    goals = listed(arguments.get("goals")) or map(asdict, PRESETS[preset_name(arguments.get("preset") or "csit")])
    names = {goal["name"] for goal in goals}
    planned = {**new_result(identity, now()), "traffic": arguments.get("traffic"), "duts": duts or {}}
    wanted = identity_of(planned, without=_MAY_DIFFER)
    for earlier in sorted(run.parent.glob("[0-9]*"), reverse=True)[:RUNS_TO_SEARCH]:
        # Any file that is no help is passed over.
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            result = json.loads(result_path(earlier, {**asdict(identity), "repeat": 1}).read_bytes())
            hints = {
                name: float(goal["lower_pps"])
                for name, goal in result["goals"].items()
                if name in names and goal["lower_pps"]
            }
            if hints and has_figures(result) and not differences(identity_of(result), wanted):
                return {**arguments, "expected_pps": hints}
    return arguments
