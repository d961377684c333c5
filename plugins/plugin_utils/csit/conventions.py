"""What CSIT's result files leave unsaid: their goals, and what a rate of transactions counts."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ...module_utils.generators.transactions import Transactions
from ...module_utils.measure.options import MODULES
from ...module_utils.search.goal import PRESETS
from ..results.identity import goal_of
from ..results.result import Result

_DATA_FRAMES = 5


def csit_parameters(method: str) -> dict[str, Any]:
    """Return CSIT's defaults, which are ours."""
    if method == "ndrpdr":
        return {"goals": [{k: v for k, v in asdict(goal).items() if k != "expected_pps"} for goal in PRESETS["csit"]]}
    if method == "bps":  # Its files do not say how long iperf3 ran.
        return {}
    own = ("trial_duration",) if method == "mrr" else ("loss_ratio", "duration")
    return {key: float(MODULES[method][1][key]["default"]) for key in own}


def has_csits_goals(result: Result) -> bool:
    """How long a soak or a burst lasts changes its precision, and not what it measures."""
    method = result["identity"]["method"]
    if method == "ndrpdr":
        usual = {"identity": {"parameters": csit_parameters(method)}}
        return all(goal_of(result, name) == goal_of(usual, name) for name in ("ndr", "pdr"))
    return method != "soak" or goal_of(result).get("loss_ratio") == csit_parameters(method)["loss_ratio"]


def is_in_packets(test: str) -> bool:
    """Say whether CSIT gives this test of transactions in frames a second."""
    return test.removesuffix("-tg").endswith("-tput")


def frames_a_transaction(test: str) -> int:
    return sum(Transactions("tcp" if "tcp" in test else "udp", _DATA_FRAMES).frames)
