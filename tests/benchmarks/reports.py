"""A large report and a large history through playbooks/report.yml, and change detection beside jumpavg.

Each size is run again at a tenth, to show how the cost grows. Times include Ansible's own start.
"""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import jumpavg
import numpy as np
import polars as pl
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.shelf import Folder
from ansible_collections.dataplane.bench.plugins.plugin_utils.trend import history
from ansible_collections.dataplane.bench.plugins.plugin_utils.trend.groups import group_starts
from ansible_collections.dataplane.bench.plugins.plugin_utils.trend.shifts import find_shifts
from playwright.sync_api import sync_playwright

from tests.benchmarks.tables import show
from tests.support.made_up import FIRST_DAY, lab_series, result, write_run
from tests.support.playbooks import ROOT, command

RUNS = 180
SIZES = (500, 5000)


def identities(count):
    axes = itertools.product(range(count), ("20k", "200k", "2m"), ("64", "imix", "1518"), ("2t1c", "4t2c", "8t4c"))
    named = ({"test": f"ethip4-f{n}-ip4scale{size}", "frame": frame, "cores": cores} for n, size, frame, cores in axes)
    return list(itertools.islice(named, count))


def searched(random, identity):
    """Return a search with 50 trials and latency at four loads, and with counts of its own."""
    made = result(random.uniform(2e6, 3e7), method="ndrpdr", **identity)
    for trial in made["trials"]:
        offered, lost = map(int, random.integers((10**6, 0), (10**8, 10**4)))
        trial |= {"load_pps": offered * random.random(), "offered": offered, "forwarded": offered - lost}
    latency = [metric for metric in made["metrics"] if "load" in metric["labels"]]
    for load in (0, 10, 90):
        made["latency"] += [{**row, "percent": load} for row in made["latency"][:2]]
        labelled = ({**each, "labels": {**each["labels"], "load": f"{load}%"}} for each in latency)
        made["metrics"] += [{**each, "value": random.uniform(5, 500)} for each in labelled]
    return made


def timed_report(run, **variables):
    """Return seconds, CPU seconds, and the peak megabytes of the largest process."""
    argv, start = command("playbooks/report.yml", run.parent, report_run=str(run), **variables), time.monotonic()
    # A child's peak starts from its parent's size, and this process is large.
    wrapper = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL);"
    wrapper += "used = r.getrusage(r.RUSAGE_CHILDREN); print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    answer = subprocess.check_output([sys.executable, "-c", wrapper, *argv], cwd=ROOT, stdin=subprocess.DEVNULL)
    cpu_s, peak_kb = map(float, answer.split())
    return [f"{time.monotonic() - start:.1f}", f"{cpu_s:.1f}", f"{peak_kb / 1024:.0f}"]


def timed_page(path):
    """Return its size, and the seconds from asking for it until it has been filtered and shows a test's graph."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(0)
        start = time.monotonic()
        page.goto(path.as_uri())
        page.fill("#filter", "f1- imix")
        filtered = time.monotonic() - start
        page.locator("table tbody tr:not([hidden]) a").first.click()
        page.locator("dialog .point").first.wait_for()
        return [f"{os.path.getsize(path) / 1e6:.0f}", f"{filtered:.1f}", f"{time.monotonic() - start:.1f}"]


def report(folder, count):
    random = np.random.default_rng(count)
    run = write_run(folder / "run", (searched(random, identity) for identity in identities(count)))
    return [f"Report of {count:,} results", *timed_report(run), *timed_page(run / "report.html")]


def trending(folder, count):
    """The last day's run is reported and stored too. One test in ten has a step."""
    random = np.random.default_rng(count)
    values, stdev = lab_series(random, count, RUNS)
    values -= 5 * stdev * (np.arange(RUNS) >= random.integers(10, 10 * RUNS, (count, 1)))
    today = [result(float(rate), RUNS, **each) for rate, each in zip(values[:, -1], identities(count), strict=True)]
    rows = history.rows_of("run", FIRST_DAY, today)
    for day in range(RUNS - 1):
        started, figures = FIRST_DAY + timedelta(day + 1), np.resize(values[:, day], len(rows))
        own = rows.with_columns(
            started=pl.lit(started), run_started=pl.lit(started), value=figures, build=pl.lit(f"b{day}")
        )
        Folder(folder / "history").put(history.file_name("2n-skx", started, "0"), history.as_parquet(own))
    run = write_run(folder / "run", today)
    cost = timed_report(run, report_history=str(folder / "history"))
    return [f"Trends of {count:,} tests of {RUNS} runs", *cost, *timed_page(run / "trending.html")]


def detection():
    random = np.random.default_rng(2027)
    (flat, _), (stepped, stdev) = lab_series(random, 1000), lab_series(random, 1000)
    steps = random.integers(10, RUNS - 9, 1000)
    stepped -= 3 * stdev * (np.arange(RUNS) >= steps[:, None])
    both, sample = [*flat, *stepped], [*range(100), *range(1000, 1100)]
    start = time.process_time()
    ours, shifts = group_starts(both), find_shifts(both, [0] * len(both))
    our_ms, start = (time.process_time() - start) / len(both) * 1e3, time.process_time()
    sizes = [[len(group.run_list) for group in jumpavg.classify(both[index].tolist())] for index in sample]
    peer_ms = (time.process_time() - start) / len(sample) * 1e3
    theirs = [[0, *itertools.accumulate(each)][:-1] for each in sizes]
    alerts = [[shift.start for shift in each if shift.confirmed] for each in shifts]
    daily = np.zeros(200, bool)
    for days in range(1, RUNS + 1):
        daily |= [any(s.confirmed for s in each) for each in find_shifts(list(flat[:200, :days]), [0] * 200)]

    def found(starts):
        return f"{np.mean([any(abs(s - at) <= 3 for s in each) for each, at in zip(starts, steps, strict=False)]):.1%}"

    same = sum(ours[index] == starts for index, starts in zip(sample, theirs, strict=True))
    rows = [
        ["CPU ms a series, groups and alerts", f"{our_ms:.2f}", f"{peer_ms:.1f} ({peer_ms / our_ms:.0f}x)"],
        ["Series with identical groups", f"{same} of {len(sample)}", ""],
        [
            "Flat series with an alert",
            f"{np.mean(list(map(bool, alerts[:1000]))):.1%}",
            f"{np.mean([len(each) > 1 for each in theirs[:100]]):.0%}",
        ],
        ["The same, judged after every run", f"{daily.mean():.1%}", ""],
        ["Steps of 3 deviations found within 3 runs", found(alerts[1000:]), found(theirs[100:])],
    ]
    show(f"Change detection on series of {RUNS} runs, 2% of which dip", ["", "Ours", "jumpavg"], rows)


def main(sizes):
    rows = []
    for job, count in itertools.product((report, trending), sizes):
        with tempfile.TemporaryDirectory() as folder:
            rows.append(job(Path(folder), count))
    header = ["", "Seconds", "CPU s", "Peak MB", "Page MB", "Filtered after, s", "A graph open after, s"]
    show("Reports and trends", header, rows)
    detection()


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or SIZES)
