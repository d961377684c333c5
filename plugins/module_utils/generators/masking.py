"""Hiding a program's environment and arguments in what that program has printed."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterable, Mapping
from urllib.parse import quote, unquote

MASK = "********"
PIECE = 8  # So many characters of a value in a row are hidden, since a program may cut or wrap what it prints.
SHORTEST_ANYWHERE = 4  # Hiding every `-p` and `22` would leave nothing to read.
_SEPARATOR = re.compile(r"""[\s=:@,;'"]+""")


def masked(text: str, env: Mapping[str, str], secrets: Iterable[str] = ()) -> str:
    """Hide the environment's values, and whole `secrets`. Call this before the text is cut, stripped or quoted."""
    whole = {*secrets, *(part for value in env.values() for part in secrets_in(value))}
    places = _found(text, {form for secret in whole for form in _forms(secret)})
    for name, value in env.items():
        places += _places(text, name, value)
    hidden = [False] * len(text)
    for start, end in places:
        hidden[start:end] = [True] * (end - start)
    parts = []
    for index, character in enumerate(text):
        if not hidden[index]:
            parts.append(character)
        elif index == 0 or not hidden[index - 1]:
            parts.append(MASK)
    return "".join(parts)


def secrets_in(word: str) -> set[str]:
    """Return each part of a word that may be a password, as in user:PASSWORD@host. It may hold separators itself."""
    separators = list(_SEPARATOR.finditer(word))
    after_separators = {word[separator.end() :] for separator in separators}
    in_url = re.findall(r":(?!//)(.+)@", word)
    after_letter = re.findall(r"^-\w(.+)", word)  # As in -pPASSWORD.
    return {word, *_SEPARATOR.split(word), *after_separators, *in_url, *after_letter}


def _places(text: str, name: str, value: str) -> list[tuple[int, int]]:
    if not value.strip():
        return []
    if len(value) < SHORTEST_ANYWHERE:
        # Hiding every 0 would garble the text, and show what the value is. One character is hidden only by its name.
        before = rf"{re.escape(name)}\W{{1,4}}" if len(value) == 1 else r"(?<![\w.])"
        return [match.span(1) for match in re.finditer(rf"{before}({re.escape(value)})(?!\w|\.\d)", text)]
    pieces = {form[start : start + PIECE] for form in _forms(value) for start in range(max(1, len(form) - PIECE + 1))}
    return _found(text, pieces)


def _found(text: str, pieces: Iterable[str]) -> list[tuple[int, int]]:
    places = []
    for piece in pieces:
        start = text.find(piece)
        while start >= 0:
            places.append((start, start + len(piece)))
            start = text.find(piece, start + 1)
    return places


def _forms(value: str) -> set[str]:
    """Return a value as programs print it: plain, quoted or escaped."""
    raw = value.encode(errors="surrogateescape")
    forms = {
        raw.decode(errors="replace"),
        repr(value)[1:-1],
        repr(raw)[2:-1],
        json.dumps(value)[1:-1],
        shlex.quote(value),
        quote(raw, safe=""),
        unquote(value),
    }
    return {form for form in forms if len(form) >= SHORTEST_ANYWHERE}
