"""Ranges in configuration lines. They are expanded on the DUT, so that millions of lines cost little."""

from __future__ import annotations

import re
import socket
from collections.abc import Iterator

_RANGE = re.compile(r"<<([0-9a-f.:]+),(\d+),(\d+)>>")


def seq(first: object, count: int, step: int = 1) -> str:
    """Mark a range of numbers or IP addresses. The ranges of one line advance together."""
    return f"<<{first},{count},{step}>>"


def expand(text: str) -> Iterator[str]:
    for line in filter(None, map(str.strip, text.splitlines())):
        ranges = [_values(first, int(count), int(step)) for first, count, step in _RANGE.findall(line)]
        if ranges:
            pattern = _RANGE.sub("%s", line.replace("%", "%%"))
            yield from (pattern % values for values in zip(*ranges))
        else:
            yield line


def _values(first: str, count: int, step: int) -> Iterator[object]:
    if first.isdigit():
        return (int(first) + index * step for index in range(count))
    family, size = (socket.AF_INET6, 16) if ":" in first else (socket.AF_INET, 4)
    start = int.from_bytes(socket.inet_pton(family, first), "big")
    return (socket.inet_ntop(family, (start + index * step).to_bytes(size, "big")) for index in range(count))
