"""Noticing a DUT that dies or breaks between a method's first trial and its last."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

from ..search.trial import Trial
from ..values import rate_text
from .failure import Fault, Kind, MeasurementError, Moment
from .meter import Meter

REMEMBERED_TRIALS = 40
SIMILAR_LOAD = 0.95
DEGRADED, DEAD = 0.75, 0.1  # Shares of what the DUT forwarded before.
DUT_LOSS = 0.1  # With less, it is the generator that fell short.
OUTAGE_S = 2.0
SUSPICIOUS_TRIALS = 3
REPLAYS, LONGEST_REPLAY_S = 4, 5.0


@dataclass
class _Suspicion:
    since: Moment
    reference: Trial  # A typical earlier trial at no lighter a load.
    expected_pps: float
    trials: int = 0


def forwarded_pps(trial: Trial) -> float:
    return trial.forwarded / trial.actual_s


class Health:
    """Compares each trial with earlier ones at no lighter a load.

    Overload, even one that collapses, loses as much early as late. A trial that forwards far less than before raises
    a suspicion, which a good trial clears. Otherwise the earlier trial is replayed, and the DUT has broken if it
    cannot do again what it did then.
    """

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._good: deque[Trial] = deque(maxlen=REMEMBERED_TRIALS)
        self._suspicion: _Suspicion | None = None
        self._dead_s = 0.0
        self._outage_s = max(OUTAGE_S, 2 * meter.pacing.late_wait_s)
        self._stalls: list[Moment] = []
        self.lossy_since: Moment | None = None
        """The first of the latest trials that all lost frames, if an earlier one lost none."""
        self._last_was_clean = False
        meter.after_trial = self._note

    @property
    def suspected_since(self) -> Moment | None:
        return self._suspicion.since if self._suspicion else None

    @property
    def notes(self) -> list[str]:
        if not self._stalls:
            return []
        trials = "one trial" if len(self._stalls) == 1 else f"{len(self._stalls)} trials"
        return [f"the DUT forwarded far less than before in {trials}, first in {self._stalls[0]}, and recovered"]

    def remember(self, trial: Trial) -> None:
        """Let later trials be compared with this one."""
        self._good.append(trial)

    def conclude(self) -> None:
        self._confirm()
        self._check_start()

    def _note(self, trial: Trial, moment: Moment) -> None:
        if not trial.dut_loss_ratio:
            self.lossy_since = None
        elif self._last_was_clean:
            self.lossy_since = moment
        self._last_was_clean = not trial.dut_loss_ratio
        reference = self._reference(trial.load_pps)
        expected_pps = min(forwarded_pps(reference), trial.load_pps) if reference else 0.0
        if not reference or not _is_degraded(trial, expected_pps):
            self._dead_s = 0.0
            if self._suspicion and forwarded_pps(trial) >= DEGRADED * self._suspicion.expected_pps:
                self._suspicion = None
            if not self._suspicion and not trial.stopped_early:
                self.remember(trial)
            return
        self._suspicion = suspicion = self._suspicion or _Suspicion(moment, reference, expected_pps)
        suspicion.trials += 1
        self._stalls.append(moment)
        self._dead_s = self._dead_s + trial.actual_s if _is_degraded(trial, expected_pps, DEAD) else 0.0
        if self._dead_s >= self._outage_s:
            raise self._broke(suspicion, trial)
        if suspicion.trials >= SUSPICIOUS_TRIALS:
            self._confirm()

    def _reference(self, load: float) -> Trial | None:
        similar = sorted((each for each in self._good if each.load_pps >= SIMILAR_LOAD * load), key=forwarded_pps)
        return similar[(len(similar) - 1) // 2] if len(similar) > 1 else None

    def _confirm(self) -> None:
        """Settle a suspicion that still stands."""
        suspicion = self._suspicion
        if not suspicion:
            return
        reference = suspicion.reference
        for _ in range(REPLAYS):
            replay = self._meter.other("replay", reference.load_pps, min(reference.duration_s, LONGEST_REPLAY_S))
            if not _is_degraded(replay, forwarded_pps(reference)):
                self._suspicion = None
                return
        raise self._broke(suspicion, replay)

    def _check_start(self) -> None:
        """The first trials had nothing to be compared with, so compare them with later ones."""
        trials = self._meter.trials
        for first in range(min(len(trials), 2)):
            load = trials[first].load_pps
            similar = sorted((each for each in trials if each.load_pps == load), key=forwarded_pps)
            if len(similar) < 2:
                continue
            dead_s, reference = 0.0, similar[-2]
            for trial in trials[first:]:
                if trial.load_pps != load or not _is_degraded(trial, forwarded_pps(reference), DEAD):
                    break
                dead_s += trial.actual_s
            if dead_s >= self._outage_s:
                since = Moment(trial=first + 1, at_s=sum(trial.actual_s for trial in trials[:first]))
                raise self._broke(_Suspicion(since, reference, forwarded_pps(reference)), trials[first])

    def _broke(self, suspicion: _Suspicion, trial: Trial) -> MeasurementError:
        reference = suspicion.reference
        text = (
            f"the DUT broke in {suspicion.since}: it forwarded {rate_text(forwarded_pps(trial))}"
            f" of {rate_text(trial.load_pps)}, and when sound {rate_text(forwarded_pps(reference))}"
            f" of {rate_text(reference.load_pps)}"
        )
        return MeasurementError(Fault(Kind.BROKE, text.replace("pps", self._meter.unit), moment=suspicion.since))


def _is_degraded(trial: Trial, expected_pps: float, share: float = DEGRADED) -> bool:
    return forwarded_pps(trial) < share * expected_pps and trial.dut_loss_ratio > DUT_LOSS
