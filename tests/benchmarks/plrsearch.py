"""The soak search's error, honesty and cost on simulated devices, beside a model of CSIT's."""

import statistics
import time
import tracemalloc
from multiprocessing import Pool

from ansible_collections.dataplane.bench.plugins.module_utils.search.plrsearch import plrsearch

from tests.benchmarks.tables import show
from tests.support.csit_soak import csit_soak
from tests.support.searches import trials_on
from tests.support.soak_devices import SOAK_FAMILIES, critical_load, soak_device

TARGET, SEEDS, MINUTES = 1e-7, range(7000, 7030), (2, 10, 30)


def ours(device, duration_s):
    *_, final = plrsearch(trials_on(device), TARGET, device.min_load_pps, device.max_load_pps, duration_s)
    return final.critical_load_pps, final.stdev_pps


def peer(device, duration_s):
    return csit_soak(trials_on(device), TARGET, device.min_load_pps, device.max_load_pps, duration_s)


def row(job):
    family, search = job
    errors, covered = [], []
    for minutes in MINUTES:
        started = time.process_time()
        runs = [
            (*search(soak_device(family, seed), 60 * minutes), critical_load(soak_device(family, seed), TARGET))
            for seed in SEEDS
        ]
        errors.append(f"{100 * statistics.median(abs(mean / true - 1) for mean, _, true in runs):.3f}")
        covered.append(
            f"{100 * statistics.fmean(abs(mean - true) <= 2 * stdev + 1e-9 * true for mean, stdev, true in runs):.0f}"
        )
    cpu = f"{(time.process_time() - started) / len(SEEDS):.2f}" if search is ours else ""
    return [family, search.__name__, " / ".join(errors), " / ".join(covered), cpu]


def day():
    """Return the CPU time of a trial, and the memory held, in each quarter of a day."""
    device, rows = soak_device("spikes", 5000), []
    estimates = plrsearch(trials_on(device), TARGET, device.min_load_pps, device.max_load_pps, 86400)
    tracemalloc.start()
    for quarter in range(1, 5):
        started = time.process_time()
        count = sum(1 for _ in zip(range(359), estimates, strict=False))
        rows.append(
            [
                6 * quarter,
                f"{1000 * (time.process_time() - started) / count:.1f}",
                tracemalloc.get_traced_memory()[0] // 1024,
            ]
        )
    return rows


def main():
    jobs = [
        (family, search)
        for family in SOAK_FAMILIES
        for search in (ours, peer)
        if search is ours or family in ("erf", "knee", "spikes")
    ]
    with Pool() as pool:
        header = ["Family", "Search", "Median error %", "Truth within 2 deviations %", "CPU s in 30 min"]
        show(f"Soak after {' / '.join(map(str, MINUTES))} minutes", header, pool.map(row, jobs, 1))
    show("A day's soak, with memory tracing on", ["Hours", "CPU ms a trial", "kB held"], day())


if __name__ == "__main__":
    main()
