"""All that could explain a change and is not the test itself, flat, so that two results can be set side by side."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from .identity import NONE, Parts, Result, settings_of

# These differ between runs on an unchanged machine, or only name a port.
_RESTLESS = frozenset(
    ("calibration", "free", "memory_mb", "mac", "pci", "interface", "link", "in_use", "management", "ports", "id")
)


def circumstances(result: Result) -> Parts:
    """Return the settings, and the hosts' facts. Hosts go by their place in the path, since names may differ."""
    found = settings_of(result)
    duts = 0
    for index, (host, facts) in enumerate(result["environment"].items()):
        if index or host in result["duts"]:
            duts += 1
        found |= _flat(f"DUT{duts} " if duts else "TG ", facts)
    return found


def _flat(prefix: str, values: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if key in _RESTLESS or value is None:
            continue
        if value == []:
            yield prefix + key, NONE
        elif isinstance(value, dict):
            yield from _flat(f"{prefix}{key} ", value)
        elif not isinstance(value, list):
            yield prefix + key, str(value)
        elif all(isinstance(item, dict) for item in value):
            yield from _flat(f"{prefix}{key} ", {str(index): item for index, item in enumerate(value)})
        else:
            yield prefix + key, ", ".join(map(str, value))
