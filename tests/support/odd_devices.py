"""Simulated devices that break the searches' usual assumptions."""

import math
from dataclasses import dataclass, fields

import numpy as np

from tests.support.devices import FAMILIES, Device, make_device

ODD_FAMILIES = ("slow_warmup", "drift", "periodic_stalls", "two_modes", "loss_falls")


@dataclass
class OddDevice(Device):
    family: str = ""
    strength: float = 0.0  # From 0 to 1.
    slow_mode: bool = False

    def _trial_capacity(self, load_pps):
        if self.family == "slow_warmup":
            return self.capacity_pps * (1 - 0.2 * math.exp(-self.clock_s / (1 + 9 * self.strength)))
        if self.family == "drift":
            return self.capacity_pps * (1 + 0.02 * math.sin(self.clock_s / (20 + 100 * self.strength)))
        if self.family == "two_modes":
            self.slow_mode ^= self.rng.random() < 0.15
            return self.capacity_pps * (1 - self.slow_mode * (0.02 + 0.08 * self.strength))
        return self.capacity_pps

    def _random_loss(self, load_pps, excess_pps, span_s):
        if self.family == "periodic_stalls":
            period_s = 0.7 + 4 * self.strength
            stalls = int(span_s / period_s + self.rng.random())
            return stalls * max(0.0, 0.001 * (load_pps - 0.6 * self.capacity_pps))
        # As when a DUT that is half busy sleeps between polls, and one that is busier does not.
        if self.family == "loss_falls" and 0.5 < load_pps / self.capacity_pps < 0.6 + 0.3 * self.strength:
            return 0.001 * load_pps * span_s
        return 0.0


def any_device(family, seed, run=0, overhead_s=0.0):
    if family in FAMILIES:
        return make_device(family, seed, run, overhead_s)
    plain = make_device("hard", 10_000 * (1 + ODD_FAMILIES.index(family)) + seed, run, overhead_s)
    shared = {field.name: getattr(plain, field.name) for field in fields(plain) if field.init}
    return OddDevice(**shared, family=family, strength=np.random.default_rng([2, seed]).random())
