"""The one error that users see."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class BenchError(Exception):
    """A failure whose message names the cause and needs no traceback."""


def os_cause(error: OSError) -> str:
    return ": ".join(map(str, filter(None, (error.filename, error.strerror or error))))


def suggestion(name: object, valid: Iterable[str]) -> str:
    choices = list(valid)
    nearest = difflib.get_close_matches(str(name), [c for c in choices if c[:-1] == name] or choices, 1, 0.3)
    return "".join(f"; did you mean '{each}'?" for each in nearest)


def unknown(what: str, name: object, valid: Iterable[str]) -> BenchError:
    """Build the error for a misspelt name, with the nearest valid one."""
    names = sorted(valid)
    listing = f" (valid: {', '.join(names)})" if 0 < len(names) <= 12 else ""
    return BenchError(f"unknown {what} '{name}'{suggestion(name, names)}{listing}")
