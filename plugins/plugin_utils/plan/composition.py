"""Whether a test's blocks go together, by what each says of itself in its `block.yml`."""

from __future__ import annotations

from collections.abc import Sequence

from .blocks import FEATURE, FORWARDING, LINK_STAGES, STAGES, Use


def conflict(uses: Sequence[Use], ip_version: int) -> str | None:
    """Say why these blocks, in this order, would not measure what their names promise."""
    for position, use in enumerate(uses):
        others = [other for other in uses if other is not use]
        reason = _clash(use, others) or _misplaced(use, earlier=uses[:position]) or _unmet_need(use, uses, ip_version)
        if reason:
            return reason
    # A block that names no stage may be the one that forwards.
    if uses and not any(use.stage in (FORWARDING, None) for use in uses):
        return "none of its blocks forwards frames; add one such as 'route', 'bridge' or 'xconnect'"
    return None


def _clash(use: Use, others: Sequence[Use]) -> str | None:
    for other in others:
        does_the_same = use.stage == other.stage and use.stage not in (FEATURE, None)
        if does_the_same or {other.block.name, other.stage} & set(use.block.not_with):
            return f"the blocks '{use.block.name}' and '{other.block.name}' cannot be in one test"
    return None


def _misplaced(use: Use, earlier: Sequence[Use]) -> str | None:
    """A block changes the ports for those that follow it. One that came before would work on the wrong interface."""
    if use.stage in (FEATURE, None):
        return None
    for other in earlier:
        if other.stage == FEATURE:
            comes_too_soon = use.stage in LINK_STAGES
        else:
            comes_too_soon = other.stage is not None and STAGES.index(other.stage) > STAGES.index(use.stage)
        if comes_too_soon:
            return f"the block '{use.block.name}' must come before '{other.block.name}'"
    return None


def _unmet_need(use: Use, uses: Sequence[Use], ip_version: int) -> str | None:
    routed = any(each.figure("routed") for each in uses)
    present = {"routing" if routed else "switching", f"ip{ip_version}", *(each.block.name for each in uses)}
    wording = {
        "routing": "a block that routes, such as 'route'",
        "switching": "frames that are switched, not routed",
        "ip4": "IPv4 traffic",
        "ip6": "IPv6 traffic",
    }
    for need in use.block.needs:
        if need not in present:
            what = wording.get(need, f"the block '{need}'")
            return f"the block '{use.block.name}' needs {what}"
    return None
