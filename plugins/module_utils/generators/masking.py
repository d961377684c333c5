"""Hiding the values of a program's environment in what that program has printed."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Mapping
from urllib.parse import quote

MASK = "********"
PIECE = 8  # So many characters of a value in a row are hidden, since a program may cut or wrap what it prints.
SHORTEST_ANYWHERE = 4


def masked(text: str, env: Mapping[str, str]) -> str:
    """Call this before the text is cut, stripped or quoted."""
    hidden = [False] * len(text)
    for name, value in env.items():
        for start, end in _places(text, name, value):
            hidden[start:end] = [True] * (end - start)
    parts = []
    for index, character in enumerate(text):
        if not hidden[index]:
            parts.append(character)
        elif index == 0 or not hidden[index - 1]:
            parts.append(MASK)
    return "".join(parts)


def _places(text: str, name: str, value: str) -> list[tuple[int, int]]:
    if not value.strip():
        return []
    if len(value) < SHORTEST_ANYWHERE:
        # Hiding every 0 would garble the text, and show what the value is. One character is hidden only by its name.
        before = rf"{re.escape(name)}\W{{1,4}}" if len(value) == 1 else r"(?<![\w.])"
        return [match.span(1) for match in re.finditer(rf"{before}({re.escape(value)})(?!\w|\.\d)", text)]
    pieces = {form[start : start + PIECE] for form in _forms(value) for start in range(max(1, len(form) - PIECE + 1))}
    return [
        (start, start + length)
        for length in {len(piece) for piece in pieces}
        for start in range(len(text) - length + 1)
        if text[start : start + length] in pieces
    ]


def _forms(value: str) -> set[str]:
    """Return a value as programs print it: plain, quoted, escaped, or line by line."""
    raw = value.encode(errors="surrogateescape")
    forms = {
        raw.decode(errors="replace"),
        repr(value)[1:-1],
        repr(raw)[2:-1],
        json.dumps(value)[1:-1],
        shlex.quote(value),
        quote(raw, safe=""),
        *value.split(),
    }
    return {form for form in forms if len(form) >= SHORTEST_ANYWHERE}
