"""A plan as text."""

from __future__ import annotations

from collections.abc import Iterator

from .addresses import external_needs
from .plan import Plan


def describe(plan: Plan, in_full: bool) -> str:
    total_s = sum(case.estimate_s for case in plan.cases)
    duts = ", ".join(dict.fromkeys(case.dut for case in plan.cases))
    generators = " and ".join(name for name in plan.generators if name != "none") or "DUTs' own"
    count = f"{len(plan.cases)} test{'s' * (len(plan.cases) != 1)}"
    lines = [f"{plan.testbed.name}: {count} on {duts} with the {generators} generator, about {duration_text(total_s)}"]
    if in_full:
        width = max(len(case.name) for case in plan.cases)
        for case in plan.cases:
            where = f"{case.dut} {case.path.nic} {case.driver}{case.turn}"
            lines.append(f"  {case.name:{width}}  {where}  {duration_text(case.estimate_s)}")
    lines += omissions(plan.left_out, in_full)
    lines += _unused_ports(plan)
    needs = [need for case in plan.cases if case.dut == "external" for need in external_needs(case.test, case.path)]
    if needs:
        lines += ["  the external DUT needs:", *(f"    {need}" for need in dict.fromkeys(needs))]
    return "\n".join(lines)


def _unused_ports(plan: Plan) -> Iterator[str]:
    """Name a DUT's ports that a reader would expect to be measured: those of the same model as the two that are."""
    used = {port for case in plan.cases for port in case.path.dut_ports}
    for node in plan.testbed.duts:
        models = {port.nic for port in node.ports if port in used}
        idle = [port.name for port in node.ports if port not in used and port.nic in models and not port.vf]
        if idle:
            yield (
                f"  not measured: {node.name} port {', '.join(idle)}. A test uses two ports of a DUT;"
                " to measure others, describe them and their cables as a second testbed"
            )


def omissions(left_out: dict[str, dict[str, None]], in_full: bool) -> Iterator[str]:
    for reason, names in left_out.items():
        shown = list(names) if in_full else list(names)[:3]
        more = f" and {len(names) - len(shown)} more" if len(names) > len(shown) else ""
        yield f"  left out, as {reason}: {', '.join(shown)}{more}"


def duration_text(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
