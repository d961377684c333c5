"""Devices for the soak search, each with the load at which its long-run loss ratio is the target."""

import math
from dataclasses import dataclass, fields

import numpy as np

from tests.support.devices import FAMILIES, Device, make_device

SOAK_FAMILIES = ("erf", *FAMILIES)  # `knee` has the shape of PLRsearch's stretch function.


def normal_excess(mean, stdev):
    """Return the mean of a normal variable's positive part."""
    z = mean / stdev
    return stdev * (z * math.erfc(-z / math.sqrt(2)) / 2 + math.exp(-z * z / 2) / math.sqrt(2 * math.pi))


@dataclass
class ErfDevice(Device):
    def _random_loss(self, load_pps, excess_pps, span_s):
        return self.rng.poisson(max(0.0, normal_excess(excess_pps, self.knee_pps)) * span_s)


def soak_device(family, seed, run=0):
    device = make_device("knee" if family == "erf" else family, seed, run)
    return (
        ErfDevice(**{f.name: getattr(device, f.name) for f in fields(device) if f.init}) if family == "erf" else device
    )


def long_run_loss_pps(device, load):
    excess = load - device.capacity_pps
    if isinstance(device, ErfDevice):
        return normal_excess(excess, device.knee_pps)
    if device.knee_pps:
        return device.knee_pps * np.logaddexp(0.0, excess / device.knee_pps)
    if device.jitter:
        return normal_excess(excess, device.jitter * device.capacity_pps)
    backlog = device.mean_stall_s * load
    return max(0.0, excess) + (backlog and device.stalls_per_s * backlog * math.exp(-device.buffer_packets / backlog))


def critical_load(device, target):
    low, high = device.min_load_pps, device.max_load_pps
    for _ in range(60):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if long_run_loss_pps(device, middle) <= target * middle else (low, middle)
    return low
