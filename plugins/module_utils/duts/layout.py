"""Where a running DUT does its work, as it and the kernel tell it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import BenchError
from ..host.cores import list_text
from ..host.cpu_facts import cpu_threads
from ..host.shell import read


@dataclass(frozen=True)
class Layout:
    """A field that is None does not apply to this kind of DUT."""

    worker_cpus: tuple[int, ...]
    rx_queues: tuple[int, ...]  # Of each side.
    main_cpu: int | None = None
    irq_cpus: tuple[int, ...] | None = None  # Those that take the ports' interrupts for a DUT on af_xdp.
    process: int | None = None  # Another one means a restart.

    def differences(self, planned: Layout) -> list[str]:
        found = []
        if sorted(self.worker_cpus) != sorted(planned.worker_cpus):
            found.append(f"it has {_workers_text(self.worker_cpus)}, not {_workers_text(planned.worker_cpus)}")
        if self.main_cpu not in (None, planned.main_cpu):
            found.append(f"its main thread is on CPU {self.main_cpu}, not {planned.main_cpu}")
        for side, (queues, wanted) in enumerate(zip(self.rx_queues, planned.rx_queues)):
            if queues != wanted:
                found.append(f"its receive queues on side{side} number {queues}, not {wanted}")
        allowed = planned.irq_cpus or ()
        if self.irq_cpus and not set(self.irq_cpus) <= set(allowed):
            found.append(f"its ports interrupt CPUs {list_text(self.irq_cpus)}, not {list_text(allowed)}")
        return found

    def record(self) -> dict[str, Any]:
        """Return what a result keeps, with the `threads` and `cores` of its label."""
        cores = {thread["core"] for thread in cpu_threads(Path("/")) if thread["id"] in self.worker_cpus}
        return {
            "worker_cpus": list(self.worker_cpus),
            "threads": len(self.worker_cpus),
            "cores": len(cores),
            "main_cpu": self.main_cpu,
            "rx_queues": list(self.rx_queues),
            **({"irq_cpus": list(self.irq_cpus)} if self.irq_cpus else {}),
        }


def _workers_text(cpus: tuple[int, ...]) -> str:
    if len(cpus) == 1:
        return f"1 worker on CPU {cpus[0]}"
    return f"{len(cpus)} workers on CPUs {list_text(cpus)}" if cpus else "no worker"


def pinned_cpu(thread_id: int) -> int:
    """Return the one CPU that a thread may run on. A program's own list would not show a later `taskset`."""
    try:
        cpus = os.sched_getaffinity(thread_id)
    except ProcessLookupError:
        raise BenchError(f"the DUT's thread {thread_id} has ended") from None
    if len(cpus) > 1:
        name = read(Path(f"/proc/{thread_id}/comm"))
        raise BenchError(f"the DUT's thread {name} is not pinned to one CPU; it may run on {list_text(cpus)}")
    return cpus.pop()


def pinned_cpus(thread_ids: Iterable[int]) -> tuple[int, ...]:
    return tuple(pinned_cpu(thread_id) for thread_id in thread_ids)


def numbered_threads(pid: int, pattern: str) -> dict[int, int]:
    """Map the number that `pattern` captures from a thread's name to that thread's id."""
    names = {int(task.name): read(task / "comm") for task in Path(f"/proc/{pid}/task").glob("*")}
    found = {int(match[1]): thread_id for thread_id, name in names.items() if (match := re.match(pattern, name))}
    return dict(sorted(found.items()))
