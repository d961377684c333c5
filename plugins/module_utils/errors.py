"""The one error that users see."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

# A slip of the hand keeps most of a name. Below this, the nearest name is simply another word.
_LIKENESS = 0.6
_LISTED_BESIDE_A_GUESS = 12
_LISTED_WITH_NO_GUESS = 60


class BenchError(Exception):
    """A failure whose message names the cause and needs no traceback."""


def os_cause(error: OSError) -> str:
    return ": ".join(map(str, filter(None, (error.filename, error.strerror or error))))


def suggestion(name: object, valid: Iterable[str]) -> str:
    """Offer the valid name that `name` looks like a misspelling of, if there is one."""
    typed = str(name).lower()
    spellings = {each.lower(): each for each in valid}
    plurals = [each for each in spellings if each[:-1] == typed]
    nearest = difflib.get_close_matches(typed, plurals or spellings, n=1, cutoff=_LIKENESS)
    return f"; did you mean '{spellings[nearest[0]]}'?" if nearest else ""


def unknown(what: str, name: object, valid: Iterable[str]) -> BenchError:
    """Build the error for a name that is not valid, with the one that was probably meant, and the valid ones."""
    names = sorted(valid)
    guess = suggestion(name, names)
    most = _LISTED_BESIDE_A_GUESS if guess else _LISTED_WITH_NO_GUESS
    listing = f" (valid: {', '.join(names)})" if 0 < len(names) <= most else ""
    return BenchError(f"unknown {what} '{name}'{guess}{listing}")
