"""A comparison, its gate and a bisection, as tables and sentences."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from ..results.circumstances import circumstances, differences
from ..results.figures import LAB_KEYS, Measured, key_of
from .bisection import Bisection
from .cells import Cell, Table, described
from .comparison import BROKEN, NO_BASELINE, PROGRESSION, REGRESSION, SAME, UNKNOWN, Change
from .table import figure_cell, message_of
from .wording import TITLES, column_unit, figure_name, full_name, percent_text, quantity

_STYLES = {BROKEN: "failed", REGRESSION: "failed", PROGRESSION: "passed", SAME: "", NO_BASELINE: "quiet"}


def verdict_text(change: Change) -> str:
    return change.verdict + (f" ({change.goals_differ})" if change.goals_differ else "")


def change_table(changes: Sequence[Change], places: Mapping[tuple[str, ...], int] | None = None) -> Table:
    """`places` says which of a page's details belongs to each test."""
    against = [_against(change) for change in changes]
    several = len(set(against) - {""}) > 1
    rows = []
    for change, baseline in zip(changes, against, strict=True):
        opens, style = (places or {}).get(place_of(change.test)), _STYLES.get(change.verdict, "irregular")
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
    notes = ["The noise is unknown where there are too few repeats; set benchmark_repeat to 5."] if unknown else []
    table = described([change.test.identity for change in changes], header, rows, notes)
    if any(against) and not several:
        table.shared["Baseline"] = max(against)
    return table


def place_of(test: Measured) -> tuple[str, ...]:
    return (*key_of(test.identity), test.results[0]["started"], test.identity["variant"])


def _against(change: Change) -> str:
    if not change.baseline:
        return ""
    old, new = change.baseline.identity, change.test.identity
    return " ".join([*(old[key] for key in LAB_KEYS if old[key] != new[key]), old["variant"] or old["build"]]).strip()


def difference_table(changes: Sequence[Change]) -> Table:
    """List what differed, with the number of tests that it touched."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for pair in dict.fromkeys((change.baseline, change.test) for change in changes if change.baseline and change.old):
        counts.update(differences(*map(_setting, pair)))
    rows = [[*map(Cell, difference), Cell(str(count), count)] for difference, count in counts.items()]
    return Table(["What differed", "Baseline", "Now", "Tests"], rows)


def _setting(test: Measured) -> dict[str, str]:
    """A set of runs may span a change, so each thing has all the values that it took."""
    seen: dict[str, dict[str, None]] = {}
    for result in filter(lambda result: result["status"] != "failed", test.results):
        own = {TITLES[key]: result["identity"][key] for key in (*LAB_KEYS, "build", "cores")}
        load = {"maximum load": quantity(result["max_load_pps"], "pps")} if "max_load_pps" in result else {}
        for key, value in {**own, **load, **circumstances(result)}.items():
            seen.setdefault(key, {})[value] = None
    return {key: " or ".join(sorted(values)) for key, values in seen.items()}


def change_text(change: Change) -> str:
    old, new = change.old, change.new
    if not old or not new:
        return f"{full_name(change.test.identity)}: {message_of(change.test) or change.verdict}"
    what = f"{full_name(change.test.identity)}: {figure_name(new)}"
    if old.mean is None or new.mean is None or change.percent is None:
        return f"{what} {verdict_text(change)}"
    step = f"{quantity(old.mean, old.unit)} to {quantity(new.mean, new.unit)}"
    return f"{what} {percent_text(change.percent, change.percent_stdev)}%, {step}, {verdict_text(change)}"


def bisection_text(found: Bisection) -> str:
    if not found.change:
        return "The last build is no worse than the first beyond the noise, so there was nothing to bisect."
    tried = ", ".join(f"{name} {verdict}" for name, verdict in found.verdicts.items())
    which = found.suspects[0] if len(found.suspects) == 1 else f"one of {', '.join(found.suspects)}"
    return f"The first bad build is {which} ({tried}). Judged by {change_text(found.change)}."
