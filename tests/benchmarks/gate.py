"""How often the gate passes identical builds, and fails a drop of 10% in one test, on made-up figures."""

import sys

import numpy as np
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.gate import gate_faults
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.verdicts import Change, judge
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.figures import Figure, Measured

from tests.benchmarks.tables import show
from tests.support.made_up import result

THRESHOLD_PERCENT = 5
CASES = ((1, 5), (2, 5), (2, 10), (3, 5), (3, 10), (3, 20))  # The noise in percent, and the repeats.
TEST = Measured([result()])


def passes(random, levels, noise_percent, repeats):
    def figure(level):
        return Figure("mrr", "pps", True, {}, values=list(level * random.normal(1, noise_percent / 100, repeats)))

    changes = [Change(TEST, TEST, figure(1.0), figure(level)) for level in levels]
    judge(changes, THRESHOLD_PERCENT, across_goals=False)
    return not gate_faults(changes)


def main(runs):
    random, rows = np.random.default_rng(2027), []
    for noise_percent, repeats in CASES:
        # One test alone is the hardest case for catching a drop, since no other can fail the gate by chance.
        one, many, dropped = (
            np.mean([passes(random, levels, noise_percent, repeats) for _ in range(runs)])
            for levels in ([1.0], [1.0] * 75, [0.9])
        )
        rows.append([f"{noise_percent}%", str(repeats), f"{one:.1%}", f"{many:.1%}", f"{1 - dropped:.1%}"])
    header = ["Noise", "Repeats", "1 unchanged test passes", "75 unchanged tests pass", "A drop of 10% fails"]
    show(f"A gate of {THRESHOLD_PERCENT}%, in {runs} runs", header, rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
