"""All that could explain a change and is not the test itself, flat, so that two results can be set side by side."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from .figures import CIRCUMSTANCES
from .result import Result

# These differ between runs on an unchanged machine, or only name a port.
_RESTLESS = frozenset(
    ("calibration", "free", "memory_mb", "mac", "pci", "interface", "link", "in_use", "management", "ports", "id")
)
_SETTINGS = ("descriptors", "stanzas", "extra_plugins")


def circumstances(result: Result) -> dict[str, str]:
    """Hosts go by their place in the path, since another testbed has other names."""
    given = result["identity"]["parameters"]
    found = {key: given.get(key) for key in CIRCUMSTANCES} | {
        "generator": result.get("generator") or given.get("generator")
    }
    duts = 0
    for index, (host, facts) in enumerate(result["environment"].items()):
        duts += bool(index or host in result["duts"])
        startup = result["duts"].get(host, {}).get("startup", {})
        found[f"DUT{duts}" if duts else "TG"] = {**facts, **{key: startup.get(key) for key in _SETTINGS}}
    return dict(_flat("", found))


def _flat(prefix: str, values: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if key in _RESTLESS or value is None or value == []:
            continue
        if isinstance(value, dict):
            yield from _flat(f"{prefix}{key} ", value)
        elif not isinstance(value, list):
            yield prefix + key, str(value)
        elif all(isinstance(item, dict) for item in value):
            yield from _flat(f"{prefix}{key} ", {str(index): item for index, item in enumerate(value)})
        else:
            yield prefix + key, ", ".join(map(str, value))


def differences(old: Mapping[str, str], new: Mapping[str, str]) -> list[tuple[str, str, str]]:
    keys = () if old == new else {**old, **new}
    return [(key, old.get(key, "none"), new.get(key, "none")) for key in keys if old.get(key) != new.get(key)]
