"""A comparison, its gate and a bisection, as tables and sentences."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from ..results.circumstances import circumstances
from ..results.figures import Measured
from ..results.identity import LAB_KEYS, differences
from ..results.status import has_figures
from .bisection import Bisection
from .cells import Cell, Table, described
from .table import figure_cell, message_of
from .twins import own_settings
from .verdicts import (
    AT_MAX_LOAD,
    BROKEN,
    CANNOT_TELL,
    MISSING,
    NO_BASELINE,
    PROGRESSION,
    REGRESSION,
    SAME,
    STILL_FAILING,
    UNKNOWN,
    Change,
)
from .wording import TITLES, column_unit, figure_name, full_name, percent_text, quantity

_STYLES = {
    **dict.fromkeys((BROKEN, MISSING, REGRESSION, STILL_FAILING), "failed"),
    **dict.fromkeys((SAME, AT_MAX_LOAD), ""),
    PROGRESSION: "passed",
    NO_BASELINE: "quiet",
}


def style_of(change: Change) -> str:
    return _STYLES.get(change.verdict, "irregular")


def verdict_text(change: Change) -> str:
    reasons = [change.goals_differ, change.doubt if change.verdict == CANNOT_TELL else ""]
    detail = "; ".join(filter(None, reasons))
    return f"{change.verdict} ({detail})" if detail else change.verdict


def change_table(changes: Sequence[Change], places: Mapping[int, int] | None = None) -> Table:
    """`places` says which of a page's details belongs to each test."""
    against = [_against(change) for change in changes]
    several = len(set(against) - {""}) > 1
    rows = []
    for change, baseline in zip(changes, against, strict=True):
        opens, style = (places or {}).get(place_of(change.test)), style_of(change)
        figure, percent = change.figure, change.percent
        rows.append(
            [
                Cell(
                    f"{figure_name(figure)} [{column_unit(figure.unit)[0]}]"
                    if figure
                    else change.test.identity["method"]
                ),
                *([Cell(baseline)] if several else []),
                figure_cell(change.old, trials_too=False) if change.old else Cell(),
                figure_cell(change.new, opens, trials_too=False) if change.new else Cell(),
                Cell() if percent is None else Cell(percent_text(percent, change.percent_stdev), percent, style),
                Cell(f"{len(change.old.values)}, {len(change.new.values)}" if change.old and change.new else ""),
                Cell(verdict_text(change), None, style, opens),
            ]
        )
    header = ["Metric", *(["Against"] if several else []), "Baseline", "Now", "Change [%]", "Repeats", "Verdict"]
    unknown = any(change.verdict == UNKNOWN for change in changes)
    notes = ["The noise is unknown where neither side was repeated; set benchmark_repeat to 5."] if unknown else []
    settings = own_settings(list(dict.fromkeys(change.test for change in changes if change.verdict != MISSING)))
    identities = [{**change.test.identity, "settings": settings.get(change.test, "")} for change in changes]
    table = described(identities, header, rows, notes)
    if any(against) and not several:
        table.shared["Baseline"] = max(against)
    return table


def place_of(test: Measured) -> int:
    """A comparison gathers the same results again, so a test is known by its first."""
    return id(test.results[0])


def _against(change: Change) -> str:
    if not change.baseline:
        return ""
    old, new = change.baseline.identity, change.test.identity
    return " ".join([*(old[key] for key in LAB_KEYS if old[key] != new[key]), old["variant"] or old["build"]]).strip()


def difference_table(changes: Sequence[Change]) -> Table:
    """List what differed, with the number of tests that it touched."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for pair in dict.fromkeys((change.baseline, change.test) for change in changes if change.baseline):
        counts.update(differences(*map(_setting, pair)))
    rows = [[*map(Cell, difference), Cell(str(count), count)] for difference, count in counts.items()]
    return Table(["What differed", "Baseline", "Now", "Tests"], rows)


def _setting(test: Measured) -> dict[str, str]:
    """A set of runs may span a change, so each thing has all the values that it took."""
    seen: dict[str, dict[str, None]] = {}
    for result in filter(has_figures, test.results):
        own = {TITLES[key]: result["identity"][key] for key in (*LAB_KEYS, "build", "cores")}
        for key, value in {**own, **circumstances(result)}.items():
            seen.setdefault(key, {})[value] = None
    return {key: " or ".join(sorted(values)) for key, values in seen.items()}


def change_text(change: Change) -> str:
    name, old, new = full_name(change.test.identity), change.old, change.new
    if change.verdict == MISSING:
        what = f"{name}: {figure_name(old)}" if old else name
        return f"{what} is missing, though the baseline has it"
    if not old or not new:
        return f"{name}: " + ": ".join(filter(None, (verdict_text(change), message_of(change.test))))
    what = f"{name}: {figure_name(new)}"
    if old.mean is None or new.mean is None:
        return f"{what} {verdict_text(change)}"
    percent = "" if change.percent is None else f" {percent_text(change.percent, change.percent_stdev)}%,"
    before, after = (
        ("at least " if each.at_least else "") + quantity(each.mean or 0, each.unit) for each in (old, new)
    )
    return f"{what}{percent} {before} to {after}, {verdict_text(change)}"


def bisection_text(found: Bisection) -> str:
    if found.undecided:
        return f"Cannot tell whether the last build is worse than the first: {change_text(found.undecided)}."
    if not found.change:
        return "The last build is no worse than the first beyond the noise, so there was nothing to bisect."
    tried = ", ".join(f"{name} {verdict}" for name, verdict in found.verdicts.items())
    which = found.suspects[0] if len(found.suspects) == 1 else f"one of {', '.join(found.suspects)}"
    return f"The first bad build is {which} ({tried}). Judged by {change_text(found.change)}."
