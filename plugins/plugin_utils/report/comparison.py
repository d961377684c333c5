"""Two sets of results side by side, and the gate that judges them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..results.figures import LAB_KEYS, TEST_KEYS, Figure, Measured, better_sign, gather, key_of
from ..results.result import Result
from .noise import chance, change_percent, significance, too_few_repeats

REGRESSION, PROGRESSION, SAME = "regression", "progression", "within noise"
UNKNOWN, LIMITED, OTHER_GOALS = "noise unknown", "only a lower bound", "not compared: goals differ"
BROKEN, NO_BASELINE = "no figure now", "no baseline"
VERDICTS = (BROKEN, REGRESSION, OTHER_GOALS, UNKNOWN, LIMITED, PROGRESSION, SAME, NO_BASELINE)  # Worst first.


@dataclass
class Change:
    test: Measured
    baseline: Measured | None
    old: Figure | None
    new: Figure | None
    verdict: str = ""
    percent: float | None = None
    percent_stdev: float | None = None
    goals_differ: str = ""

    @property
    def figure(self) -> Figure | None:
        return self.new or self.old

    @property
    def headline(self) -> bool:
        return not self.figure or self.figure.headline

    @property
    def gain(self) -> float:
        """Return the change in percent, positive if it is for the better."""
        return (self.percent or 0) * (better_sign(self.figure.unit) if self.figure else 1)


def compare(baseline: Sequence[Result], current: Sequence[Result], across_goals: bool = False) -> list[Change]:
    """Match tests on their identity, less the parts of the lab in which the two sets have nothing in common."""
    sides = gather(baseline, pool_builds=True), gather(current)
    seen = [{key: {test.identity[key] for test in side} for key in LAB_KEYS} for side in sides]
    keys = [key for key in TEST_KEYS if key not in LAB_KEYS or seen[0][key] & seen[1][key]]
    if any(not any(test.identity["cores"] for test in side) for side in sides):  # An external DUT's are unknown.
        keys.remove("cores")
    earlier = defaultdict(list)
    for test in sides[0]:
        earlier[key_of(test.identity, keys)].append(test)
    changes: list[Change] = []
    for test in sides[1]:
        found = [change for old in earlier[key_of(test.identity, keys)] for change in _changes(old, test)]
        # A baseline may hold the test under several goals, of which one is the right one.
        matched = {change.new.name for change in found if change.old and change.new and not change.goals_differ}
        found = [change for change in found if not (change.goals_differ and change.new and change.new.name in matched)]
        changes += found or ([] if earlier[key_of(test.identity, keys)] else [Change(test, None, None, None)])
    _judge(changes, across_goals)
    return sorted(changes, key=lambda change: (not change.headline, VERDICTS.index(change.verdict), change.gain))


def _changes(baseline: Measured, test: Measured) -> Iterator[Change]:
    if (test.failures and not baseline.failures) or (test.failures == len(test.results) and baseline.figures):
        yield Change(test, baseline, None, None, BROKEN)
    for name, new in test.figures.items():
        if (old := baseline.figures.get(name)) and (new.headline or new.load):
            goals = [{**figure.goal, "unit": figure.unit} for figure in (old, new)]
            differing = [key for key in {**goals[0], **goals[1]} if goals[0].get(key) != goals[1].get(key)]
            text = "; ".join(
                key if key == "goals" else f"{key} {goals[0].get(key)} and {goals[1].get(key)}" for key in differing
            )
            yield Change(test, baseline, old, new, goals_differ=text)
        elif new.headline:
            yield Change(test, baseline, None, new)
    if not test.figures and not test.failures:
        yield Change(test, baseline, None, None, NO_BASELINE if baseline.failures else SAME)


def _judge(changes: list[Change], across_goals: bool) -> None:
    chances: list[tuple[Change, float]] = []
    for change in changes:
        old, new = change.old, change.new
        if not old or not new or old.mean is None:
            change.verdict = change.verdict or NO_BASELINE
        elif change.goals_differ and not (across_goals and old.unit == new.unit):
            change.verdict = OTHER_GOALS
        elif new.mean is None:
            change.verdict = BROKEN
        else:
            if old.mean:
                change.percent, spread = change_percent(old.mean, old.stdev or 0, new.mean, new.stdev or 0)
                change.percent_stdev = None if old.stdev is None and new.stdev is None else spread
            gain = (new.mean - old.mean) * better_sign(new.unit)
            if (by_chance := chance(old, new)) == 1:
                change.verdict = SAME
            elif (new if gain < 0 else old).at_least:  # The lower figure may in truth be the higher.
                change.verdict = LIMITED
            elif by_chance is None:
                change.verdict = UNKNOWN
            else:
                change.verdict = REGRESSION if gain < 0 else PROGRESSION
            chances += [] if by_chance is None else [(change, by_chance)]
    for headline in (True, False):  # Latency is noisy, and must not make throughput harder to judge.
        family = [(change, by_chance) for change, by_chance in chances if change.headline == headline]
        limit = significance([by_chance for _, by_chance in family])
        for change, by_chance in family:
            if by_chance > limit and change.verdict != SAME and change.old and change.new:
                change.verdict = UNKNOWN if too_few_repeats(change.old, change.new) else SAME


def gate_faults(changes: Sequence[Change], threshold_percent: float) -> list[Change]:
    """Return what keeps the gate shut: real regressions past the threshold, and drops that it cannot vouch for."""
    return [
        change
        for change in changes
        if change.headline
        and (
            change.verdict in (BROKEN, OTHER_GOALS)
            or (change.verdict in (REGRESSION, UNKNOWN, LIMITED) and _worse_by(change, threshold_percent))
        )
    ]


def _worse_by(change: Change, percent: float) -> bool:
    if change.percent is None and change.new:  # From a baseline of zero, any cost is past any threshold.
        return better_sign(change.new.unit) < 0
    return change.gain < -percent
