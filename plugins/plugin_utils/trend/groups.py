"""Splitting series into groups of equal level, by the minimum description length that `jumpavg` defines.

The cost of a group and the order of the search are jumpavg's, so the groups are too. Here each step is one array
operation over every open group of many series.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Series = NDArray[np.float64]
UNITS = 2**13 - 1  # A series' largest value, in units of its resolution.
_BATCH_VALUES = 32768  # Small enough for the arrays to stay in the CPU's cache.


def group_starts(series: Sequence[Series]) -> list[list[int]]:
    """Return the index at which each group begins, for each series."""
    starts: list[list[int]] = [[] for _ in series]
    order = sorted((index for index, each in enumerate(series) if len(each)), key=lambda index: -len(series[index]))
    done = 0
    while done < len(order):
        longest = len(series[order[done]])
        batch = order[done : done + max(1, _BATCH_VALUES // longest)]
        scaled = np.zeros((longest, len(batch)))
        for column, index in enumerate(batch):
            scaled[: len(series[index]), column] = series[index] / (np.abs(series[index]).max() / UNITS or 1)
        for index, last_start in zip(batch, _last_starts(scaled).T.tolist(), strict=True):
            end = len(series[index])
            while end:
                end = last_start[end - 1]
                starts[index].insert(0, end)
        done += len(batch)
    return starts


def _last_starts(values: Series) -> NDArray[np.intp]:
    """For each prefix of each column, return where the last group of its shortest description starts."""
    length, width = values.shape
    columns, sizes = np.arange(width), np.arange(length, 0, -1.0)[:, None]
    size_costs = np.array([[_size_cost(size)] for size in range(length, 0, -1)])
    # A row is the open group that starts there: its mean, sum of squares, the mean before it, and the cost until it.
    mean, squares, before, settled = (np.zeros((length + 1, width)) for _ in range(4))
    settled[0] = math.log(UNITS + 1)
    best = np.zeros((length, width), np.intp)
    for end in range(1, length + 1):
        size, step = sizes[-end:], values[end - 1] - mean[:end]
        mean[:end] += step / size
        squares[:end] += step * step * ((size - 1) / size)
        spread = np.sqrt(squares[: end - 1] / size[:-1]) + 1
        cost = settled[:end] + size_costs[-end:]
        cost[1:] -= np.log(np.abs(mean[1:end] - before[1:end]) + 1)
        cost[:-1] += (size[:-1] - 1) * np.log(spread) + np.log(spread + 1)
        start = best[end - 1] = cost.argmin(axis=0)
        level = before[end] = mean[start, columns]
        settled[end] = cost[start, columns] + np.log(level * level - (level - 1) * UNITS + UNITS * UNITS / 2)
    return best


def _size_cost(size: int) -> float:
    """Return the nats for a group's length, and for the sphere that its values lie on, at a radius of one."""
    if size == 1:
        return math.log(2)
    sphere = math.log(2) + math.log(math.pi) * (size - 1) / 2 - math.lgamma((size - 1) / 2)
    return math.log(size * (size + 1) * (1 - 1 / (UNITS + 2))) + sphere + math.log(size) * (size - 2) / 2
