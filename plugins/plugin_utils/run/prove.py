"""The proof that makes a number count, and where frames went when there is none."""

from __future__ import annotations

from typing import Any

from ...module_utils.duts.control import COUNTED
from ...module_utils.measure.paths import MARKER_FRAMES
from ..plan.paths import Path


def judged_proofs(spec: dict[str, Any], inspected: dict[str, Any], measured: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            "what": proof["what"],
            "value": value,
            **({"at_most": proof["at_most"]} if "at_most" in proof else {}),
            "at_least": measured[proof["at_least"]] if proof["at_least"] in COUNTED else proof["at_least"],
        }
        for proof, value in zip(spec["proofs"], inspected["proof_values"], strict=True)
    ]


def exceeded(host: str, proofs: list[dict[str, Any]], values: list[int]) -> list[str]:
    return [
        f"{host}: {proof['what']}: {value:,}, and at most {proof['at_most']:,} were expected"
        for proof, value in zip(proofs, values, strict=True)
        if value > proof.get("at_most", value)
    ]


def unproved(
    host: str, proofs: list[dict[str, Any]], inspected: dict[str, Any], forwarded: int, busy: int | None = None
) -> list[str]:
    """`busy` is how many workers must have had frames, if not all."""
    faults = [
        f"{host}: {p['what']}: {p['value']:,}, and at least {p['at_least']:,} were expected"
        for p in proofs
        if p["value"] < p["at_least"]
    ]
    # Some drivers count by queue before a frame is sent, so allow the two counts to differ a little.
    if (sent := sum(side["tx"] for side in inspected["ports"])) < 0.99 * forwarded:
        faults.append(f"{host} sent {sent:,} frames and the TG received {forwarded:,}, so they took another way")
    workers = inspected.get("workers") or []
    idle = idle_workers(workers)
    if idle and len(workers) - len(idle) < (busy or len(workers)):
        faults += [f"{host}: worker {n} of {len(workers)} was idle; the flows may hash to one queue" for n in idle]
    return faults


def idle_workers(frames_of_each: list[int]) -> list[int]:
    """Number the workers that had no more than a few stray frames, from 1."""
    return [index + 1 for index, frames in enumerate(frames_of_each) if frames <= 0.01 * max(frames_of_each)]


def whereabouts(path: Path, inspected: dict[str, dict[str, Any]]) -> str:
    """Say what each DUT's ports saw. A burst from the TG's first port shows where that cable ends."""
    parts = []
    for hop in path.hops:
        if sides := inspected.get(hop.node.name, {}).get("ports"):
            parts += [
                f"{port} received {side['rx']:,} and sent {side['tx']:,}"
                for port, side in zip(hop.ports, sides, strict=True)
            ]
            if sides[1]["rx"] - sides[0]["rx"] > 0.8 * MARKER_FRAMES and sides[0]["tx"] < 0.5 * MARKER_FRAMES:
                parts.append(
                    f"frames from {path.tg_ports[0]} arrive at {hop.ports[1]},"
                    " so the cables are not as the inventory says"
                )
    return "; ".join(parts)
