"""Testbed time and accuracy of our search, PyPI's mlrsearch, a binary search and an oracle, on simulated devices."""

import argparse
import statistics
import time
from functools import cache
from multiprocessing import Pool

import numpy as np
from ansible_collections.dataplane.bench.plugins.module_utils.search.goal import PRESETS

from tests.benchmarks.tables import show
from tests.support import searches
from tests.support.devices import FAMILIES
from tests.support.odd_devices import ODD_FAMILIES, any_device

# Lost between trials against TRex, as tests/benchmarks/trex.py measures it, rounded against us.
OUR_OVERHEAD_S, PEER_OVERHEAD_S = 0.03, 0.5
ROWS = {
    "CSIT today": "csit",
    "CSIT today, from the previous result": "csit",
    "CSIT 19.01": "csit-1901",
    "RFC 2544": "rfc2544",
}
RUNS = 3
NOISY = ("knee", "spikes", "jitter", "periodic_stalls", "two_modes")  # The others give the same trials every time.


@cache
def truths(preset, family, seed):
    return [searches.truth(any_device(family, seed, 99), goal) for goal in PRESETS[preset]]


def run_one(side, preset, family, seed, run, hinted=False):
    """Return seconds of traffic, trials, each goal's relative error, and the CPU seconds for a trial."""
    device, goals = any_device(family, seed, run, OUR_OVERHEAD_S), PRESETS[preset]
    loads = device.min_load_pps, device.max_load_pps
    hints = None
    if hinted:
        before = searches.ours(searches.trials_on(any_device(family, seed, run + 50)), goals, *loads)
        hints = {name: result.lower_pps for name, result in before.items()}
    started = time.process_time()
    if side in ("ours", "no early stop"):
        results = searches.ours(searches.trials_on(device), goals, *loads, side == "ours", hints)
        found = {name: result.throughput_pps or loads[0] for name, result in results.items()}
    else:
        found = getattr(searches, side)(searches.trials_on(device), goals, *loads)
    cpu_s = (time.process_time() - started) / device.trials
    errors = [found[goal.name] / true - 1 for goal, (_, true) in zip(goals, truths(preset, family, seed), strict=True)]
    return device.clock_s - device.trials * OUR_OVERHEAD_S, device.trials, errors, cpu_s


def summarise(side, preset, family, seeds, hinted=False):
    count = RUNS if family in NOISY and side in ("ours", "peer") else 1
    runs = [[run_one(side, preset, family, seed, run, hinted) for run in range(count)] for seed in seeds]
    traffic_s, trials, errors, cpu_s = (np.array([[run[i] for run in device] for device in runs]) for i in range(4))
    return {
        "time_s": with_overheads(traffic_s.mean(), trials.mean()),
        "rms": np.sqrt((errors**2).mean(axis=(0, 1))),
        "spread": np.sqrt(errors.var(axis=1, ddof=min(1, count - 1)).mean(axis=0)),
        "cpu_s": cpu_s.max(),
    }


def with_overheads(traffic_s, trials):
    return {overhead_s: traffic_s + trials * overhead_s for overhead_s in (OUR_OVERHEAD_S, PEER_OVERHEAD_S)}


def measure_family(job):
    preset, family, seeds = job
    sides = {side: summarise(side, preset, family, seeds) for side in ("ours", "no early stop", "peer", "binary")}
    if preset == "csit":
        sides["hinted"] = summarise("ours", preset, family, seeds, hinted=True)
    limits = [
        searches.oracle_s(
            any_device(family, seed),
            PRESETS[preset],
            [load for load, _ in truths(preset, family, seed)],
            OUR_OVERHEAD_S,
        )
        for seed in seeds
    ]
    return {**sides, "oracle_s": statistics.fmean(limits)}


def percents(ours, theirs):
    return " ".join(f"{100 * a:.2f}/{100 * b:.2f}" for a, b in zip(ours, theirs, strict=True))


def report(measured):
    rows = []
    for title, preset in ROWS.items():
        each = [measured[preset, family] for family in FAMILIES]
        side = "hinted" if "previous" in title else "ours"
        times = [
            (side, OUR_OVERHEAD_S),
            ("peer", PEER_OVERHEAD_S),
            ("peer", OUR_OVERHEAD_S),
            ("binary", PEER_OVERHEAD_S),
        ]
        us, peer, lean_peer, binary = (
            statistics.fmean(m[name]["time_s"][overhead] for m in each) for name, overhead in times
        )
        oracle = statistics.fmean(m["oracle_s"] for m in each)
        rows.append(
            [title, *(f"{s:.1f}" for s in (binary, peer, us, oracle)), f"{peer / us:.2f}x", f"{lean_peer / us:.2f}x"]
        )
    show(
        "Mean testbed seconds for a search",
        ["Goals", "Binary", "Peer", "Ours", "Oracle", "Gain", "Gain at equal overhead"],
        rows,
    )
    rows = []
    for (preset, family), m in measured.items():
        for side in ("ours", "hinted") if preset == "csit" else ("ours",):
            us, peer = m[side], m["peer"]
            plain = m["no early stop"]["time_s"][OUR_OVERHEAD_S] / peer["time_s"][OUR_OVERHEAD_S]
            times = [f"{s:.1f}" for s in (us["time_s"][OUR_OVERHEAD_S], peer["time_s"][PEER_OVERHEAD_S], m["oracle_s"])]
            figures = [
                f"{plain:.2f}" if side == "ours" else "",
                percents(us["rms"], peer["rms"]),
                percents(us["spread"], peer["spread"]),
            ]
            rows.append([preset + " hinted" * (side == "hinted"), family, *times, *figures])
    header = [
        "Goals",
        "Family",
        "Ours",
        "Peer",
        "Oracle",
        "No early stop / peer",
        "RMS error % ours/peer",
        "Spread % ours/peer",
    ]
    show("By family; errors are for NDR, then PDR", header, sorted(rows, key=lambda row: row[0]))
    print(
        f"Choosing a load took at most {1000 * max(m['ours']['cpu_s'] for m in measured.values()):.1f} ms,"
        " as the mean of a search."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=50, help="devices in each family")
    parser.add_argument("--first-seed", type=int, default=5000, help="seeds under 1000 were used for tuning")
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.devices)
    keys = [(preset, family) for preset in dict.fromkeys(ROWS.values()) for family in FAMILIES + ODD_FAMILIES]
    with Pool() as pool:
        report(dict(zip(keys, pool.map(measure_family, [(*key, seeds) for key in keys], 1), strict=True)))


if __name__ == "__main__":
    main()
