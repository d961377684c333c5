"""Where a bisection stands, from its results alone. The run and the report both ask here."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..results.figures import gather
from ..results.identity import key_of
from ..results.result import Result
from ..results.status import NOT_RUN
from .comparison import compare
from .verdicts import BROKEN, CANNOT_TELL, MISSING, REGRESSION, STILL_FAILING, Change


@dataclass(frozen=True)
class Bisection:
    change: Change | None = None  # The worst between the first build and the last, which the others are judged by.
    verdicts: dict[str, str] = field(default_factory=dict)
    suspects: list[str] = field(default_factory=list)  # The first bad build is one of these.
    next_build: str = ""
    undecided: Change | None = None  # Why the first and the last build could not be told apart.


def bisect(results: Sequence[Result], builds: Sequence[str]) -> Bisection:
    by_build = defaultdict(list)
    for result in results:
        if result["status"] != NOT_RUN:  # That is no fault of the build.
            by_build[result["identity"].get("variant")].append(result)
    ends = [change for change in compare(by_build[builds[0]], by_build[builds[-1]]) if change.headline]
    worst = next((change for verdict in (REGRESSION, BROKEN) for change in ends if change.verdict == verdict), None)
    if not worst:
        open_verdicts = (CANNOT_TELL, MISSING, STILL_FAILING)
        return Bisection(undecided=next((change for change in ends if change.verdict in open_verdicts), None))
    verdicts = {name: _verdict(worst, by_build[name]) for name in builds[1:-1] if by_build[name]}
    verdicts = {builds[0]: "good", **verdicts, builds[-1]: "bad"}
    bad = next(index for index, name in enumerate(builds) if verdicts.get(name) == "bad")
    good = max(index for index, name in enumerate(builds[:bad]) if verdicts.get(name) == "good")
    untried = [index for index in range(good + 1, bad) if builds[index] not in verdicts]
    middle = min(untried, key=lambda index: abs(2 * index - good - bad), default=None)
    return Bisection(worst, verdicts, list(builds[good + 1 : bad + 1]), "" if middle is None else builds[middle])


def bisections(results: Sequence[Result]) -> dict[str, Bisection]:
    """Return where each bisected testbed stands."""
    builds = {r["identity"]["testbed"]: r["builds"]["names"] for r in results if r.get("builds", {}).get("bisect")}
    return {
        testbed: bisect([result for result in results if result["identity"]["testbed"] == testbed], names)
        for testbed, names in builds.items()
    }


def _verdict(worst: Change, results: list[Result]) -> str:
    """A build is bad if it is nearer to the last than to the first. One that does not run says nothing of speed."""
    test = next((each for each in gather(results, True) if key_of(each.identity) == key_of(worst.test.identity)), None)
    if test and not worst.old:
        return "bad" if test.failures else "good"
    if not test or not worst.old or not worst.new or not (figure := test.figures.get(worst.old.name)):
        return "skipped"
    if figure.mean is None or worst.new.mean is None:
        return "bad" if figure.mean is None else "good"
    return "bad" if abs(figure.mean - worst.new.mean) < abs(figure.mean - (worst.old.mean or 0)) else "good"
