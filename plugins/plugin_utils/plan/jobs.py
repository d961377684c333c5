"""A job's parts, as its file gives them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ...module_utils.errors import BenchError
from ...module_utils.values import choice, mapping
from .files import entries, merged


def job_parts(
    jobs: dict[str, Path], name: object, keys: Collection[str], within: tuple[Path, ...] = ()
) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yield each part with its file. One with the key `job` stands for that job's parts, under its own keys."""
    path = jobs[choice(name, f"job in {within[-1]}" if within else "job", jobs)]
    if path in within:
        raise BenchError(f"{within[-1]}: job: {path.stem} includes itself")
    for entry in entries(path):
        own = mapping(entry, str(path), (*keys, "job"))
        for _, base in job_parts(jobs, own.pop("job"), keys, (*within, path)) if "job" in own else [(path, {})]:
            yield path, merged(base, own)
