"""What is worth telling someone, and the ledger of what each channel has been told."""

from __future__ import annotations

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from ..report.changes import change_text
from ..report.table import message_of
from ..report.verdicts import CANNOT_TELL, MISSING, PROGRESSION, REGRESSION, Change
from ..report.wording import full_name
from ..results.figures import Measured
from ..results.identity import TEST_KEYS, Identity, key_of
from ..results.result import Result, now
from ..results.shelf import Shelf

FAILURE = "failure"
MISSING_TEST = "missing test"
SUSPECTED = "suspected regression"
UNSTABLE = "unstable test"
TEST_ALERT = "test alert"
KINDS = (FAILURE, MISSING_TEST, REGRESSION, SUSPECTED, UNSTABLE, PROGRESSION, TEST_ALERT)
_SUSPECT_PERCENT = 10  # A drop past this is news even if the data cannot confirm it.


@dataclass(frozen=True)
class Event:
    kind: str
    test: dict[str, Any]
    text: str
    subject: tuple[object, ...]  # With the kind and `at`, what makes two events the same one.
    at: int = 0
    # The start of a change may seem to move as runs are added. One told of within this span is this one.
    span: tuple[int, int] = (0, 0)

    @property
    def key(self) -> str:
        return digest([self.kind, key_of(self.test), self.subject])

    def as_json(self) -> dict[str, Any]:
        keys = (*TEST_KEYS, "build", "variant", "job", "metric")
        test = {key: self.test[key] for key in keys if self.test.get(key)}
        return {"id": f"{self.key}-{self.at}", "kind": self.kind, "text": self.text, **test}


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def trial_event(result: Result) -> Event:
    """A wrong password would otherwise show on the night of the first regression."""
    return Event(TEST_ALERT, result["identity"], "Alerts reach you. Nothing is wrong.", (now(),))


def run_event(results: Sequence[Result], text: str) -> Event:
    """Return a failure of the run as a whole, such as of its gate."""
    testbeds = ", ".join(dict.fromkeys(result["identity"]["testbed"] for result in results))
    return Event(FAILURE, asdict(Identity(testbeds)), text, (text, results[0]["started"]))


def failure_events(tests: Sequence[Measured]) -> Iterator[Event]:
    for test in tests:
        if test.failures:
            subject = (test.identity["variant"], test.results[0]["started"])
            yield Event(FAILURE, test.identity, f"{full_name(test.identity)} failed: {message_of(test)}", subject)


def change_events(changes: Sequence[Change]) -> Iterator[Event]:
    for change in changes:
        if change.headline and change.baseline and (kind := _kind_of(change)):
            metric = change.figure.name if change.figure else ""
            subject = (metric, change.test.results[0]["started"], change.baseline.results[0]["started"])
            yield Event(kind, {**change.test.identity, "metric": metric}, change_text(change), subject)


def _kind_of(change: Change) -> str:
    if change.verdict in (REGRESSION, PROGRESSION):
        return change.verdict
    if change.verdict == MISSING:
        return MISSING_TEST
    return SUSPECTED if change.verdict == CANNOT_TELL and change.gain < -_SUSPECT_PERCENT else ""


class Ledger:
    """A file for each delivery, written after it. Spark and Athena pass over a folder that starts with `_`."""

    def __init__(self, shelf: Shelf, channel: str) -> None:
        self._shelf, self._folder = shelf, f"_alerts/{digest(channel)}"

    def untold(self, events: Sequence[Event]) -> list[Event]:
        told = defaultdict(list)
        for name in self._shelf.names(self._folder) if events else ():
            with suppress(ValueError, TypeError):  # At worst, an event is told again.
                for key, at in json.loads(self._shelf.get(name) or b""):
                    told[key].append(int(at))
        return [event for event in events if not any(event.span[0] <= at <= event.span[1] for at in told[event.key])]

    def note(self, events: Sequence[Event]) -> None:
        entries = [(event.key, event.at) for event in events]
        self._shelf.put(f"{self._folder}/{digest(entries)}.json", json.dumps(entries).encode())
