"""PROX's configuration file. Its cores are the CPUs' own numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

Section = Mapping[str, object]
READY = "Started with"  # It goes on to count its warnings.


def prox_config(
    eal: Sequence[str], ports: Sequence[Section], master: int, tasks: Mapping[int, Sequence[Section]]
) -> str:
    """The ports are named p0, p1 and so on, in DPDK's order. The tasks are those of each CPU."""
    sections: list[tuple[str, Sequence[Section]]] = [
        ("eal options", [{"-n": 4, "eal": " ".join(eal)}]),
        # Not every driver has link interrupts, and PROX asks for them unless told.
        *((f"port {index}", [{"name": f"p{index}", "lsc": "no", **port}]) for index, port in enumerate(ports)),
        # Only this setting numbers a core's tasks in time to name their pools.
        ("defaults", [{"mempool size": max(8192, 4 * int(str(ports[0]["rx desc"])))}]),
        (f"core {master}", [{"mode": "master"}]),
        *((f"core {cpu}", [{"task": i, **task} for i, task in enumerate(own)]) for cpu, own in tasks.items()),
    ]
    return "\n".join(
        f"[{name}]\n" + "".join(f"{key}={value}\n" for part in parts for key, value in part.items())
        for name, parts in sections
    )
