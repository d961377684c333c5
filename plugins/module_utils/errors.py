"""The one error that users see."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class BenchError(Exception):
    """A failure whose message names the cause and needs no traceback."""


def os_cause(error: OSError) -> str:
    return ": ".join(map(str, filter(None, (error.filename, error.strerror or error))))


def suggestion(name: object, valid: Iterable[str]) -> str:
    return "".join(f"; did you mean '{nearest}'?" for nearest in difflib.get_close_matches(str(name), valid, 1, 0.3))


def unknown(what: str, name: object, valid: Iterable[str]) -> BenchError:
    """Build the error for a misspelt name, with the nearest valid one."""
    names = sorted(valid)
    listing = f" (valid: {', '.join(names)})" if 0 < len(names) <= 12 else ""
    return BenchError(f"unknown {what} '{name}'{suggestion(name, names)}{listing}")
