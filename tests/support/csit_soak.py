"""CSIT's PLRsearch as its report describes it, with a grid in place of its Monte Carlo integrator.

The real one computes for as long as each trial lasts, so it cannot run on a simulated clock.
"""

import math

import numpy as np

_Z = np.linspace(-38, 38, 20001)
_LOG_EXCESS = np.log(
    [max(1e-320, z * math.erfc(-z / 2**0.5) / 2 + math.exp(-z * z / 2) / math.sqrt(2 * math.pi)) for z in _Z]
)


def log_stretch(load, mrr, spread):
    chi = (load - mrr) / spread
    return np.log(spread) + np.where(chi < -30, chi, np.log(np.logaddexp(0, np.maximum(chi, -30))))


def log_erf(load, mrr, spread):
    z = (load - mrr) / spread * 2**0.5
    inside = np.interp(z, _Z, _LOG_EXCESS)
    return np.log(spread / 2**0.5) + np.where(
        z > 38, np.log(np.maximum(z, 1)), np.where(z < -36, -z * z / 2 - 8, inside)
    )


class Fit:
    """One fitting function's posterior, on a grid that closes in on it."""

    def __init__(self, function, target, min_load, max_load, mrr):
        self.function, self.target, self.loads = function, target, (min_load, max_load)
        self.box = math.log(mrr) - 1.5, math.log(mrr) + 0.5, 0.0, math.log(mrr)

    def estimate(self, history, passes):
        load, seconds, lost = np.array(history).T[:, :, None, None]
        for _ in range(passes):
            xs, ys = np.linspace(*self.box[:2], 27), np.linspace(*self.box[2:], 27)
            mrr, spread = np.meshgrid(np.exp(xs), np.exp(ys), indexing="ij")
            log_mean = self.function(load, mrr, spread) + np.log(seconds)
            log_weight = (-lost * np.logaddexp(0, -log_mean) - np.logaddexp(0, log_mean)).sum(axis=0)  # Geometric.
            rows, columns = np.nonzero(log_weight > log_weight.max() - 14)
            dx, dy = 3 * (xs[1] - xs[0]), 3 * (ys[1] - ys[0])
            self.box = (
                xs[rows.min()] - dx,
                xs[rows.max()] + dx,
                max(0.0, ys[columns.min()] - dy),
                min(xs[-1], ys[columns.max()] + dy),
            )
        low, high = (np.full(mrr.shape, math.log(each)) for each in self.loads)
        for _ in range(22):
            middle = (low + high) / 2
            over = self.function(np.exp(middle), mrr, spread) - middle > math.log(self.target)
            low, high = np.where(over, low, middle), np.where(over, middle, high)
        weight = np.exp(log_weight - log_weight.max())
        mean = np.average(low, weights=weight)
        return mean, np.average((low - mean) ** 2, weights=weight)


def csit_soak(trial, target, min_load, max_load, duration_s):
    history, lossy, zeros, fits, load, elapsed_s = [], [max_load], 0, [], (min_load + max_load) / 2, 0.0
    while elapsed_s < duration_s:
        result = trial(load, 5.1 + 0.1 * len(history))
        elapsed_s += result.actual_s
        history.append((load, result.actual_s, result.lost))
        zeros += 1
        if result.loss_ratio >= target:
            lossy, zeros = sorted(lossy + [load] * 4 * zeros), 0
        if len(history) <= 3:
            load = max_load if len(history) == 1 else result.forwarding_pps / (1 - target)
            continue
        passes = 1 if fits else 5
        fits = fits or [Fit(function, target, min_load, max_load, load) for function in (log_stretch, log_erf)]
        (one, one_variance), (other, other_variance) = (fit.estimate(history, passes) for fit in fits)
        load = (math.exp(one) + math.exp(other)) / 2
        if zeros and lossy[0] > load:
            load = (lossy[0] + 2.0 ** (1 - zeros) * load) / (1 + 2.0 ** (1 - zeros))
        if zeros and len(lossy) > 3:
            lossy = lossy[3:]
        load = min(max_load, max(min_load, load))
    mean = math.exp((one + other) / 2)
    return mean, mean * math.sqrt((one_variance + other_variance) / 2 + (one - other) ** 2 / 4)
