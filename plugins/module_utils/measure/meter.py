"""Between generators and searches: loss accounting, and the checks that make a trial valid."""

from __future__ import annotations

import fcntl
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Optional, Protocol

from ..generators.base import Capture, Counts, Generator, Request, Watch
from ..search.latency import stream_pps, summary
from ..search.trial import Trial
from ..values import rate_text
from .agreement import disagreement
from .failure import Fault, Kind, MeasurementError, Moment
from .sizes import CountedSizes

ATTEMPTS = 3
TIMER_ERROR = 0.001  # How much longer than asked a trial may seem without having been stretched.
LIGHT_LOAD_PPS = 50e3
DEAD_AFTER_S = 5.0
PATIENT_WAIT_S = 0.25

Pending = Callable[[], Optional[str]]
"""Returns an errand's output once it is done."""


class InterruptedTrialError(Exception):
    """Nobody is following the measurement, so traffic must stop."""


class _SilentTrialError(Exception):
    """Nothing has come back for so long that the DUT may have died."""


class Follower(Protocol):
    def say(self, text: str) -> None: ...
    def watch(self) -> None: ...
    def await_return(self) -> None: ...
    def ask(self, errand: str, values: dict[str, int]) -> Pending: ...


@dataclass(frozen=True)
class Pacing:
    min_load_pps: float
    late_wait_s: float
    rest_s: float = 0.0
    turn_lock: str | None = None  # A file shared by generators that share a CPU.

    @property
    def patient_wait_s(self) -> float:
        """How long a proof waits. To it a late frame is not lost, and the wait ends as soon as all are back."""
        return max(self.late_wait_s, PATIENT_WAIT_S)


class Meter:
    def __init__(self, generator: Generator, pacing: Pacing, follower: Follower) -> None:
        self.generator, self.pacing, self.follower = generator, pacing, follower
        self.trials: list[Trial] = []
        self.other_trials: list[dict[str, Any]] = []
        self.forwarded: Counter[int] = Counter()  # By direction.
        self.offered: Counter[int] = Counter()  # Likewise, in the valid trials in which all directions sent.
        self.last_counts = Counts((), (), 0.0)
        self.next_moment = Moment(trial=1, at_s=0.0)
        self.sizes: CountedSizes | None = None
        self.with_latency = False
        self.after_trial: Callable[[Trial, Moment], None] = lambda _trial, _moment: None
        self.before_sending: Callable[[], object] = lambda: None
        self.unit = "pps"
        self._best_offered_pps = 0.0
        self._waited_s = 0.0  # For the last answer.

    def trial(self, load: float, duration_s: float, max_lost: int | None = None) -> Trial:
        """Run a trial that counts toward the result."""
        request = Request(load, duration_s, self.pacing.late_wait_s, max_lost, stream_pps(load) * self.with_latency)
        trial = self._valid(request)
        self.trials.append(trial)
        self.follower.say(f"trial {len(self.trials)}: {_outcome(trial).replace('pps', self.unit)}")
        moment = self.next_moment
        self.next_moment = Moment(trial=moment.trial + 1, at_s=moment.at_s + trial.actual_s)
        self.after_trial(trial, moment)
        return trial

    def other(
        self, purpose: str, load: float, duration_s: float, latency_pps: float = 0.0, first_only: bool = False
    ) -> Trial:
        return self.aside(purpose, Request(load, duration_s, self.pacing.late_wait_s, None, latency_pps, first_only))

    def aside(self, purpose: str, request: Request, rests: bool = True) -> Trial:
        """Run a trial that does not count toward the result. A light one needs no rest after it."""
        trial = self._valid(request, rests)
        self.other_trials.append({**trial_record(trial), "purpose": purpose})
        self.follower.say(f"{purpose}: {_outcome(trial).replace('pps', self.unit)}")
        return trial

    def send(self, request: Request, expect_frames: bool = False) -> Counts:
        """Send traffic, again if it was interrupted."""
        while True:
            try:
                return self.send_once(request, expect_frames)
            except _SilentTrialError:
                self._confirm_alive()
                expect_frames = False  # It only collapses at this load.
            except InterruptedTrialError:
                self.follower.await_return()

    def send_once(self, request: Request, expect_frames: bool = False) -> Counts:
        with self._turn(request):
            started = time.monotonic()
            counts = self.generator.send(request, self._vigil() if expect_frames else self.follower.watch)
            self._waited_s = time.monotonic() - started
        self._count(counts)
        return counts

    def capture(self, request: Request) -> Capture | None:
        """Capture a short trial, again if it was interrupted. Return None if the generator cannot."""
        while True:
            try:
                with self._turn(request):
                    capture = self.generator.capture(request, self.follower.watch)
            except InterruptedTrialError:
                self.follower.await_return()
                continue
            if capture:
                self._count(capture.counts)
            return capture

    @contextmanager
    def _turn(self, request: Request) -> Iterator[None]:
        self.before_sending()
        with turn(self.pacing.turn_lock, alone=request.load_pps > LIGHT_LOAD_PPS or self.unit == "cps"):
            self.follower.watch()
            yield

    def _count(self, counts: Counts) -> None:
        self.last_counts = counts
        self.forwarded.update({way: max(0, count) for way, count in enumerate(counts.forwarded)})

    def _vigil(self) -> Watch:
        """Return a watch that also ends a long trial into a dead DUT."""
        seen, due = None, time.monotonic()

        def watch() -> None:
            nonlocal seen, due
            self.follower.watch()
            if time.monotonic() >= due:
                before, seen, due = seen, self.generator.arrived(), time.monotonic() + DEAD_AFTER_S
                if before is not None and seen == before:
                    raise _SilentTrialError

        return watch

    def _valid(self, request: Request, rests: bool = True) -> Trial:
        for attempt in range(1, ATTEMPTS + 1):
            counts = self.send(request, request.duration_s > 2 * DEAD_AFTER_S)
            trial, fault = account(request, counts), self.fault(request, counts)
            if not fault and not all(counts.forwarded):
                self._confirm_alive()
            if not fault and trial.stopped_early and trial.offered - trial.forwarded <= (request.max_lost or 0):
                fault = Fault(Kind.INVALID_TRIALS, "it ended early, and settled counters did not confirm the loss")
                request = replace(request, max_lost=None)
            if not fault and attempt == 1 and not request.patient and self._stumbled(trial):
                fault = Fault(Kind.INVALID_TRIALS, "the generator fell short of a load that it had reached")
            if rests:
                time.sleep(self.pacing.rest_s)
            if not fault:
                self._accept(request, counts)
                return trial
            self.other_trials.append({**trial_record(trial), "purpose": f"discarded: {fault.text}"})
        assert fault
        text = f"{ATTEMPTS} trials in a row at {rate_text(request.load_pps)} were invalid: {fault.text}"
        raise MeasurementError(replace(fault, text=text))

    def _accept(self, request: Request, counts: Counts) -> None:
        self.last_counts = counts
        self._best_offered_pps = max(self._best_offered_pps, sum(counts.offered) / counts.actual_s)
        if not request.first_only:
            self.offered.update(dict(enumerate(counts.offered)))
        if self.sizes and not counts.latency:
            self.sizes.add(counts)

    def _confirm_alive(self) -> None:
        """Tell a DUT that has died from one that collapses under overload."""
        counts = self.send(
            Request(self.pacing.min_load_pps, 1.0, self.pacing.late_wait_s, first_only=self.unit == "cps")
        )
        for index, forwarded in enumerate(counts.forwarded):
            if not forwarded:
                text = f"no frame comes back{self.where(index)}, even at the minimum load"
                raise MeasurementError(Fault(Kind.NO_THROUGHPUT, text, index if self.generator.ports else None))

    def where(self, direction: int) -> str:
        return f" in the direction {self.generator.direction_name(direction)}" if self.generator.ports else ""

    def _stumbled(self, trial: Trial) -> bool:
        return trial.unsent > 0 and trial.load_pps < 0.9 * self._best_offered_pps

    def fault(self, request: Request, counts: Counts) -> Fault | None:
        """Say why the latest answer cannot be trusted, if it cannot."""
        if min(*counts.offered, *counts.forwarded, counts.tg_dropped) < 0:
            return Fault(Kind.INVALID_TRIALS, "a counter was negative, so it was reset or wrapped")
        for index, (offered, forwarded) in enumerate(zip(counts.offered, counts.forwarded)):
            if forwarded > offered:
                surplus = f"{forwarded:,} frames came back of {offered:,} sent{self.where(index)}"
                return Fault(Kind.DUPLICATES, f"{surplus}; look for duplicates, LLDP or another sender", index)
        # A trial of transactions has the length that its traffic gives it.
        text = counts.spoiled or (None if self.unit == "cps" else disagreement(request, counts, self._waited_s))
        if text:
            return Fault(Kind.INVALID_TRIALS, text)
        return self.sizes.fault(counts) if self.sizes else None


@contextmanager
def turn(turn_lock: str | None, alone: bool) -> Iterator[None]:
    """Let light loads run together, and a heavy one alone."""
    with open(turn_lock or "/dev/null") as lock:
        if turn_lock:
            fcntl.flock(lock, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield


def account(request: Request, counts: Counts) -> Trial:
    asked_s, request = request.duration_s, replace(request, duration_s=counts.intended_s or request.duration_s)
    load, offered = request.load_pps, sum(counts.offered)
    rounding = len(counts.offered)
    fell_short = offered < load * (request.duration_s - counts.tolerance_s) - rounding
    stopped = request.max_lost is not None and fell_short and counts.actual_s < request.duration_s
    # A generator that stretched the trial to reach its count owed frames for that time too.
    owed_s = counts.actual_s * (1 - TIMER_ERROR)
    if not stopped:
        owed_s = max(owed_s, request.duration_s)
    unsent = max(0, round(load * (owed_s - counts.tolerance_s)) - rounding - offered)
    forwarded = sum(counts.forwarded)
    return Trial(
        load,
        max(asked_s, request.duration_s),
        counts.actual_s,
        offered,
        forwarded,
        unsent,
        counts.tg_dropped,
        stopped,
        counts.latency,
    )


def trial_record(trial: Trial) -> dict[str, Any]:
    record = {key: value for key, value in vars(trial).items() if key != "latency"}
    if trial.latency:
        record["latency_us"] = [summary(histogram)["us"] for histogram in trial.latency]
    return record


def _outcome(trial: Trial) -> str:
    lost = trial.offered - trial.forwarded
    text = f"{rate_text(trial.load_pps)} for {trial.actual_s:.1f} s, "
    text += f"lost {100 * lost / trial.offered:.3g}%" if lost else "no loss"
    return text + (f" (the generator sent {rate_text(trial.offered / trial.actual_s)})" if trial.unsent else "")
