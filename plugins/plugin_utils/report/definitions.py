"""Options that list definitions, or the YAML files that hold them."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ...module_utils import values
from ...module_utils.errors import BenchError
from ..plan.files import entries


def definitions(given: object, what: str) -> list[Any]:
    found = []
    for item in given.split(",") if isinstance(given, str) else values.listed(given):
        found += _read(Path(item.strip()).expanduser(), what) if isinstance(item, str) else [item]
    return found


def _read(path: Path, what: str) -> list[Any]:
    try:
        found = entries(path)
    except OSError as error:
        raise BenchError(f"the {what}s in {path} cannot be read: {error.strerror}") from None
    if not found:
        raise BenchError(f"{path} defines no {what}")
    return found
