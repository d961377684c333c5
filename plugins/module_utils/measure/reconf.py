"""The method `reconf`: the frames lost at a lossless load while the DUT's configuration changes."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..errors import BenchError
from ..generators.base import Request
from ..search.goal import Goal, parse_goals
from ..search.mlrsearch import mlrsearch
from ..values import number, rate_text
from .failure import Fault, Kind, MeasurementError
from .meter import InterruptedTrialError, Meter, Pending, account, trial_record
from .programs import figure
from .session import Session

LOSSLESS = Goal("ndr", 0.0, 0.0, 1.0, 11.0, 0.001)
SEARCH_TIMEOUT_S = 1200.0
MOST_MARGINS = 10
RECOVERED = 0.98


class ReconfSession(Session):
    method = "reconf"

    def __init__(self, params: dict[str, Any]) -> None:
        super().__init__(params)
        self.errands.require("change", "reconf changes the DUT's configuration under load")
        if not self.generator.ends_on_request:
            raise BenchError("reconf needs the builtin generator, or TRex with frames")
        (self._goal,) = parse_goals([{"name": "ndr", **params["goal"]}]) if params.get("goal") else [LOSSLESS]
        given = params.get("load_pps")
        self._load = None if given is None else number(given, "load_pps", "pps", low=1, high=self.max_load)
        self._margin_s = number(params["margin_s"], "margin_s", "s", low=0.1, high=600)
        self._timeout_s = number(params["change_timeout"], "change_timeout", "s", low=1, high=3600)
        self.parameters |= {"margin_s": self._margin_s}
        self.parameters |= {"load_pps": self._load} if self._load else {"goal": vars(self._goal)}

    @property
    def estimate_s(self) -> float:
        return 2 * self._margin_s + (0 if self._load else 2 * self._goal.duration_sum)

    def measure(self, meter: Meter) -> tuple[dict[str, Any], float]:
        result: dict[str, Any] = {}
        load, limit = self._load, None
        if not load:
            stops = self.generator.stops_early
            goal = mlrsearch(meter.trial, [self._goal], self.min_load, self.max_load, SEARCH_TIMEOUT_S, stops)["ndr"]
            result["goals"], load, limit = {"ndr": vars(goal)}, goal.lower_pps, goal.limit
            if not load:
                text = "no load is free of loss, so a change's own loss cannot be told from the rest"
                raise MeasurementError(Fault(Kind.NO_THROUGHPUT, text))
        meter.follower.say(f"changing the DUT under {rate_text(load)}")
        change = _Change(
            lambda: self.errands.begin("change", meter.follower), self._margin_s, load, self.generator.arrived
        )
        request = Request(
            load, (2 + MOST_MARGINS) * self._margin_s + self._timeout_s, meter.pacing.late_wait_s, until=change.is_over
        )
        try:
            counts = meter.send_once(request)
        except InterruptedTrialError:
            raise BenchError("the controller fell silent during the change, which cannot be made twice") from None
        if change.took_s is None:
            raise BenchError(f"the change did not end in {self._timeout_s:g} s; raise change_timeout")
        if fault := meter.fault(request, counts):
            raise MeasurementError(replace(fault, text=f"the trial under the change was invalid: {fault.text}"))
        trial = account(Request(load, counts.actual_s, request.late_wait_s), counts)
        meter.other_trials.append({**trial_record(trial), "purpose": "change"})
        if not change.recovered:  # Or the generator fell short, which a trial of its own tells apart.
            check = Request(load, 1.0, max(0.5, request.late_wait_s))
            if (still := account(check, meter.send(check)).dut_loss_ratio) > 1 - RECOVERED:
                text = (
                    f"{MOST_MARGINS * self._margin_s:g} s after the change the DUT still loses {still:.0%} of"
                    f" {rate_text(load)}, so its blocked time is unknown; lower load_pps, or raise margin_s"
                )
                raise MeasurementError(Fault(Kind.BROKE, text))
        lost = max(0, trial.offered - trial.forwarded - trial.tg_dropped)
        # Frames that the generator held back might have been lost too.
        short = "generator" if trial.unsent > 0.01 * trial.offered else None
        result["figures"] = [
            figure("blocked_time", [1000 * lost / load], "ms", short),
            figure("frames_lost", [lost], "frames", short),
            figure("change_time", [1000 * change.took_s], "ms"),
            figure("reconf_load", [load], "pps", limit),
        ]
        return result, load


class _Change:
    """Starts the change after a margin of steady traffic, and ends the trial after another.

    A DUT may go on losing frames after it has answered, so that margin starts anew while it does.
    """

    def __init__(
        self, begin: Callable[[], Pending], margin_s: float, load: float, arrived: Callable[[], int | None]
    ) -> None:
        self._begin, self._margin_s, self._load, self._arrived = begin, margin_s, load, arrived
        self._seen = self._margins = 0
        self._pending: Pending | None = None
        self._since: float | None = None
        self.took_s: float | None = None
        self.recovered = False

    def is_over(self) -> bool:
        now = time.monotonic()
        self._since = self._since or now
        if self.took_s is not None:
            if now - self._since < self._margin_s:
                return False
            due, before = self._load * (now - self._since), self._seen
            self._since, self._seen, self._margins = now, self._arrived() or 0, self._margins + 1
            self.recovered = self._seen - before >= RECOVERED * due
            return self.recovered or self._margins == MOST_MARGINS
        if self._pending is None and now - self._since >= self._margin_s:
            self._pending, self._since = self._begin(), now
        elif self._pending and self._pending() is not None:
            self.took_s, self._since, self._seen = now - self._since, now, self._arrived() or 0
        return False
