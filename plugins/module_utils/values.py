"""Values as people type them, turned into one clean form or a clear error."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping
from typing import Any

from .errors import BenchError, unknown

_QUANTITY = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([a-zA-Z%]*)")
_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}
_UNITS = {
    "": {"": 1.0},
    "count": _PREFIXES,
    "ratio": {"": 1.0, "%": 0.01},
    "percent": {"": 1.0, "%": 1.0},
    "s": {"": 1.0, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0},
    "us": {"": 1.0, "us": 1.0, "ms": 1e3},
    "pps": {prefix + tail: scale for prefix, scale in _PREFIXES.items() for tail in ("", "pps")},
    "mpps": {"": 1.0, "mpps": 1.0, "kpps": 1e-3},
    "gbps": {"": 1.0, "g": 1.0, "gbe": 1.0, "gbps": 1.0, "mbps": 1e-3},
    "bytes": {"": 1.0, "b": 1.0},
}


def number(value: object, what: str, unit: str = "", *, low: float = 0.0, high: float = math.inf) -> float:
    """Read a finite number in [low, high], with an optional unit such as `0.5%` or `2 Mpps`."""
    match = _QUANTITY.fullmatch(str(value).strip().replace("_", ""))
    if not match or match[2].lower() not in _UNITS[unit] or not math.isfinite(float(match[1])):
        units = ", ".join(filter(None, _UNITS[unit]))
        raise BenchError(f"{what} must be a finite number, not '{value}'" + (units and f" (units: {units})"))
    result = float(match[1]) * _UNITS[unit][match[2].lower()]
    if not low <= result <= high:
        bounds = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise BenchError(f"{what} must be {bounds}, not {value}")
    return result


def integer(value: object, what: str, unit: str = "", *, low: float = 0, high: float = math.inf) -> int:
    result = round(number(value, what, unit, low=low, high=high), 6)  # In binary, 1.1k is not quite 1,100.
    if not result.is_integer():
        raise BenchError(f"{what} must be a whole number, not {value}")
    return int(result)


def choice(value: object, what: str, valid: Collection[str]) -> str:
    """Match a name whatever its letter case."""
    name = str(value).strip().lower()
    if name not in valid:
        raise unknown(what, value, valid)
    return name


def flag(value: object, what: str) -> bool:
    yes, no = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
    return choice(value, f"{what} value", yes + no) in yes


def listed(value: object) -> list[Any]:
    """Accept a list, one value, or a string separated by commas, semicolons or white space."""
    if isinstance(value, str):
        return [item for item in re.split(r"[,;\s]+", value) if item]
    if isinstance(value, (list, tuple)):
        return [item for item in value if item not in (None, "")]
    return [] if value is None else [value]


def mapping(value: object, what: str, keys: Collection[str] | None = None) -> dict[str, Any]:
    """Check a mapping's keys, and drop those that are set to null."""
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        # The value is not shown, since it may hold a password.
        found = "a list" if isinstance(value, (list, tuple)) else "a single value"
        raise BenchError(f"{what} must be a mapping of names to values, not {found}")
    for key in value:
        if keys is not None and key not in keys:
            raise unknown(f"key in {what}", key, keys)
    return {str(key): item for key, item in value.items() if item is not None}


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise BenchError(f"{what} was read by YAML as the number {value}; put it in quotes")
    return value.strip().lower()


def pci_address(value: object, what: str) -> str:
    match = re.fullmatch(r"(?:([0-9a-f]{4,5}):)?([0-9a-f]{2}:[01][0-9a-f]\.[0-7])", _text(value, what))
    if not match:
        raise BenchError(f"{what} must be a PCI address such as 0000:18:00.0, not '{value}'")
    return f"{match[1] or '0000'}:{match[2]}"


def mac_address(value: object, what: str) -> str:
    digits = re.sub(r"[:.-]", "", _text(value, what))
    if not re.fullmatch(r"[0-9a-f]{12}", digits):
        raise BenchError(f"{what} must be a MAC address such as 02:00:00:00:00:01, not '{value}'")
    return bytes.fromhex(digits).hex(":")


def interface_name(value: object, what: str) -> str:
    name = str(value).strip()
    if not re.fullmatch(r"\w[\w.-]{0,14}", name, re.ASCII):
        raise BenchError(
            f"{what} must be an interface name of up to 15 letters, digits, '.', '-' or '_', not '{value}'"
        )
    return name


def frame_size(value: object, what: str) -> str:
    """Return `imix` or a size in bytes, as text."""
    text = str(value).strip().lower()
    if text[:1].isdigit():
        return str(integer(text, what, "bytes", low=64, high=9216))
    return choice(text, f"{what} value", ("imix", "64", "78", "1518", "9000"))


def cpu_list(value: object, what: str) -> list[int]:
    """Read the kernel's list syntax, such as `1-3,8`."""
    cpus: set[int] = set()
    for item in listed(re.sub(r"\s*-\s*", "-", value) if isinstance(value, str) else value):
        first, dash, last = str(item).partition("-")
        start = integer(first, what, high=8191)
        cpus.update(range(start, integer(last if dash else first, what, low=start, high=8191) + 1))
    return sorted(cpus)


def rate_text(pps: float) -> str:
    prefix, scale = ("M", 1e6) if pps >= 1e6 else ("k", 1e3) if pps >= 1e3 else ("", 1.0)
    return f"{pps / scale:.{3 if prefix == 'M' else 1}f} {prefix}pps"
