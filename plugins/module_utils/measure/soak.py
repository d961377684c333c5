"""The method `soak`, and the checks that its estimate explains its trials."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ..search.plrsearch import Estimate, plrsearch
from ..values import number, rate_text
from .failure import Fault, Kind, MeasurementError
from .meter import Meter
from .session import Session
from .soak_fit import check_fit

TRUSTED_S = 1800.0  # On simulated devices that stall rarely, the deviation holds from this length on.
FEWEST_LOSSES = 10  # That the target ratio allows in the whole soak.


class SoakSession(Session):
    method = "soak"

    def __init__(self, params: dict[str, Any]) -> None:
        super().__init__(params)
        self._target = number(params["loss_ratio"], "loss_ratio", "ratio", low=1e-12, high=0.01)
        self._duration_s = number(params["duration"], "duration", "s", low=10, high=30 * 86400)
        self._precision = number(params.get("precision") or 0, "precision", "ratio", high=1)
        self.parameters |= {"loss_ratio": self._target, "duration": self._duration_s, "precision": self._precision}

    @property
    def estimate_s(self) -> float:
        return self._duration_s

    def measure(self, meter: Meter) -> tuple[dict[str, Any], float]:
        estimates = self.result["estimates"] = []
        found = []
        for estimate in plrsearch(meter.trial, self._target, self.min_load, self.max_load, self._duration_s):
            found.append(estimate)
            estimates.append(asdict(estimate))
            figure = f"{rate_text(estimate.critical_load_pps)} ± {rate_text(estimate.stdev_pps)}"
            meter.follower.say(f"after {estimate.elapsed_s:.0f} s the critical load is {figure}")
            precise = estimate.stdev_pps < self._precision * estimate.critical_load_pps
            if precise and estimate.elapsed_s >= self._duration_s / 10:
                break
        check_fit(meter, found, self._target)
        if estimate.limit == "min_load":
            text = f"no throughput: too much loss even at the minimum load of {rate_text(self.min_load)}"
            raise MeasurementError(Fault(Kind.NO_THROUGHPUT, text))
        self.result["notes"] += self._too_short(estimate)
        final = {key: value for key, value in estimates[-1].items() if key != "elapsed_s"}
        return final, max(self.min_load, estimate.critical_load_pps)

    def _too_short(self, estimate: Estimate) -> list[str]:
        too_short = f"a soak of {estimate.elapsed_s:,.0f} s is too short for its deviation to hold"
        if estimate.elapsed_s < 0.99 * TRUSTED_S:
            return [f"{too_short}: a DUT that stalls rarely needs 30 minutes, and reads high in less"]
        frames = estimate.critical_load_pps * estimate.elapsed_s
        if frames * self._target < FEWEST_LOSSES:
            return [f"{too_short}: its {frames:.2g} frames are too few to show a loss ratio of {self._target:g}"]
        return []
