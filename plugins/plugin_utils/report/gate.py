"""The performance gate. It passes only what the results show to be good."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..results.figures import Measured
from .changes import change_text
from .thresholds import Threshold, check
from .verdicts import BROKEN, CANNOT_TELL, MISSING, NO_BASELINE, OTHER_GOALS, STILL_FAILING, Change
from .wording import counted


@dataclass(frozen=True)
class Fault:
    text: str
    test: Measured | None = None


@dataclass
class Gate:
    """It gathers the findings of each check."""

    faults: list[Fault] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)  # What holds, if there is no fault.
    lacks_baseline: bool = False
    threshold_percent: float | None = None

    @property
    def passed(self) -> bool:
        return not self.faults and not self.lacks_baseline

    @property
    def may_be_baseline(self) -> bool:
        """The first run of all has nothing to be compared with, and must still be the baseline of the second."""
        return not self.faults

    @property
    def style(self) -> str:
        return "passed" if self.passed else "failed"

    @property
    def text(self) -> str:
        if self.passed:
            return f"The gate passes: {'; '.join(self.shown)}."
        reasons = ["no test has a baseline; see report_baseline"] if self.lacks_baseline else []
        reasons += [fault.text[:400].rstrip(".") for fault in self.faults]
        rest = f" It has {counted(len(reasons) - 1, 'more reason')} to fail." if len(reasons) > 1 else ""
        level = "" if self.threshold_percent is None or self.lacks_baseline else f" at {self.threshold_percent:g}%"
        return f"The gate fails{level}: {reasons[0]}.{rest}"

    def check_changes(self, changes: Sequence[Change], threshold_percent: float) -> None:
        self.threshold_percent = threshold_percent
        for change in gate_faults(changes):
            text = change_text(change)
            if change.doubt and change.verdict != CANNOT_TELL and change.gain >= -threshold_percent:
                text += f", but {CANNOT_TELL} ({change.doubt})"
            self.faults.append(Fault(text, change.test))
        verdicts = [change.verdict for change in changes if change.headline]
        judged = [each for each in changes if each.headline and each.baseline]
        judged = [each for each in judged if each.verdict not in (NO_BASELINE, STILL_FAILING, MISSING)]
        self.lacks_baseline = not judged and MISSING not in verdicts
        if any(each.old and each.new and each.old.stdev is None and each.new.stdev is None for each in judged):
            self.shown.append("where a test was not repeated, its noise is that of its own trials")
        self.shown.insert(0, f"a drop past {threshold_percent:g}% is ruled out for {counted(len(judged), 'figure')}")
        self.shown += [f"{name}: {verdicts.count(name)}" for name in (NO_BASELINE, STILL_FAILING) if name in verdicts]

    def check_thresholds(self, thresholds: Sequence[Threshold], tests: Sequence[Measured]) -> None:
        for threshold in thresholds:
            self.faults += [Fault(text, test) for test, text in check(threshold, tests) if text]
        if thresholds:
            self.shown.append(f"{counted(len(thresholds), 'threshold')} met")


def gate_faults(changes: Sequence[Change]) -> list[Change]:
    return [
        change
        for change in changes
        if change.headline and (change.doubt or change.verdict in (BROKEN, MISSING, OTHER_GOALS))
    ]
