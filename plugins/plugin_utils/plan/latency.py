"""Why TRex cannot see a test's latency frames on its cards.

On most cards it receives only the frames that a filter in the card picks out, by a bit in the outer IP header.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ...module_utils.generators.traffic import parse_traffic
from ...module_utils.search.goal import parse_goals
from .cases import Case

_WAY_OUT = "with --software in trex_arguments TRex reads every frame itself, at a lower maximum rate"


def has_latency_goal(options: dict[str, Any]) -> bool:
    return bool(options.get("goals")) and any(goal.latency_limit_us for goal in parse_goals(options["goals"]))


def latency_obstacle(case: Case, traffic: dict[str, Any], trex_arguments: Collection[str]) -> str | None:
    if "--software" in trex_arguments:
        return None
    directions = parse_traffic(traffic).directions
    changes_header = case.test.most("rewrites_ip_header") or any(direction.tunnel for direction in directions)
    for port in case.path.tg_ports:
        card = port.limits.family.trex
        if not (port.pci and card.hardware_filter):
            continue
        if not card.filter_works:
            return f"TRex's filter for latency frames does not work on the {port.nic} (trex-core issue 932); {_WAY_OUT}"
        if changes_header:
            return f"the DUT changes the outer IP header, by which the {port.nic} finds latency frames; {_WAY_OUT}"
        if not card.filter_sees_vlan and any(direction.vlans for direction in directions):
            return f"the {port.nic} finds no latency frames behind a VLAN tag; {_WAY_OUT}"
    return None
