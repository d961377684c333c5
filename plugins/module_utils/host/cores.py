"""Arithmetic on CPU topologies."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any


@dataclass(frozen=True)
class Core:
    cpus: tuple[int, ...]
    socket: int
    numa: int
    kind: str | None = None  # On a hybrid CPU, `big` or `little`.


def whole_cores(threads: Iterable[dict[str, Any]], among: Collection[int] | None = None) -> list[Core]:
    """List the cores, or those whose every thread is among these CPUs."""
    groups = [
        list(group) for _, group in groupby(sorted(threads, key=lambda t: (t["core"], t["id"])), lambda t: t["core"])
    ]
    cores = [
        Core(
            cpus=tuple(thread["id"] for thread in group),
            socket=group[0]["socket"],
            numa=group[0]["numa"],
            kind=group[0].get("kind"),
        )
        for group in groups
    ]
    return [core for core in cores if among is None or set(core.cpus) <= set(among)]


def housekeeping_cores(cores: list[Core]) -> list[Core]:
    """Pick the first core of each socket."""
    return list({core.socket: core for core in reversed(cores)}.values())[::-1]


def cpus_of(cores: Iterable[Core]) -> list[int]:
    return [cpu for core in cores for cpu in core.cpus]


def list_text(cpus: Iterable[int]) -> str:
    """Write the kernel's list syntax."""
    runs = [[cpu for _, cpu in run] for _, run in groupby(enumerate(sorted(cpus)), lambda pair: pair[1] - pair[0])]
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def mask_text(cpus: Iterable[int]) -> str:
    """Write the kernel's mask syntax: hexadecimal, with a comma every 32 bits."""
    digits = f"{sum(1 << cpu for cpu in set(cpus)):x}"
    return ",".join(digits[max(0, end - 8) : end] for end in range(len(digits), 0, -8)[::-1])
