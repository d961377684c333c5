"""Planning the whole catalogue, configuring large tables, and what a long run costs."""

import json
import os
import subprocess
import tempfile
import time
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from statistics import median

from tests.benchmarks.tables import show
from tests.support.generators import VPP_PREFIX
from tests.support.labs import plan_for
from tests.support.playbooks import ONE_SHORT_TRIAL, ROOT, Outcome, benchmark, command


def planning(testbed):
    everything = {"tests": "*", "frames": "smallest,1518,9000,imix", "cores": "1,2,4"}
    started = time.perf_counter()
    cases = len(plan_for(testbed, **everything).cases)
    planned = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        assert benchmark(folder, testbed, "--check", **{f"benchmark_{k}": v for k, v in everything.items()}).code == 0
    return [testbed, cases, f"{planned - started:.2f}", f"{time.perf_counter() - planned:.1f}"]


def configuring(testbed, tests):
    with tempfile.TemporaryDirectory() as folder:
        outcome = benchmark(
            folder, testbed, benchmark_tests=tests, benchmark_dut="vpp", vpp_prefix=VPP_PREFIX, **ONE_SHORT_TRIAL
        )
        assert outcome.code == 0, outcome.output
        for result in outcome.results:
            learning_s = sum(trial["actual_s"] for trial in result["other_trials"])
            configure_s = max(dut["configure_s"] for dut in result["duts"].values())
            yield [result["identity"]["test"], f"{configure_s:.1f}", f"{learning_s:.1f}"]


def memory_mb(pid):
    """Sum a process and its descendants, counting shared pages once."""
    try:
        own = Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]
        children = [
            child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
        ]
    except (OSError, IndexError):
        return 0
    return int(own) / 1024 + sum(map(memory_mb, children))


def cpu_s(pid):
    """Include the tasks that have ended, and the modules that they ran."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def long_run(count):
    """The TG's looped cable needs no DUT, so this is the controller's own cost."""
    family = {"name": "t{n}", "duts": "loop", "axes": {"n": list(range(count))}}
    options = {"mrr": {"trial_count": 1, "trial_duration": 0.05, "warmup_s": 0, "max_load_pps": 20000}}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tests").mkdir()
        Path(folder, "tests/many.yml").write_text(json.dumps(family))
        variables = {"benchmark_catalogue": folder, "benchmark_tests": "t*", "benchmark_options": options}
        argv, peak_mb = command("benchmark.yml", folder, "-l", "2n-veth", benchmark_methods="mrr", **variables), 0
        with subprocess.Popen(argv, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as playbook:
            spent = {}
            while playbook.poll() is None:
                spent.setdefault(len(list(Path(folder).glob("latest/tests/*/*/*.json"))), cpu_s(playbook.pid))
                peak_mb = max(peak_mb, memory_mb(playbook.pid))
                time.sleep(0.3)
        results = Outcome(playbook.returncode, "", Path(folder, "latest")).results
    assert len(results) == count
    gaps = [b - a for a, b in pairwise(datetime.fromisoformat(result["started"]).timestamp() for result in results)]
    failed = sum(result["status"] == "failed" for result in results)
    marks = sorted(spent.items())[1:]
    cpu = [
        (b[1] - a[1]) / (b[0] - a[0])
        for a, b in (marks[:50][:: len(marks[:50]) - 1], marks[-50:][:: len(marks[-50:]) - 1])
    ]
    return [count, failed, *(f"{each:.2f}" for each in (median(gaps[:50]), median(gaps[-50:]), *cpu)), f"{peak_mb:.0f}"]


def main():
    header = ["Testbed", "Results", "s to plan", "s for --check"]
    show("Planning every test over 4 frames and 3 core counts", header, map(planning, ("2n-skx", "3n-skx")))
    if VPP_PREFIX:
        rows = [*configuring("2n-veth", "ethip?-ip?scale2m,eth-l2bdscale1mmaclrn")]
        rows += configuring(
            "3n-veth", "ethip4ipsec10000tnlsw-ip4base-int-aes256gcm,*10000tnlsw-ip4base-policy-aes256gcm"
        )
        show("Large tables on VPP", ["Test", "s to configure a DUT", "s to send every flow"], rows)
    header = ["Tests", "Failed", "s a test, first 50", "Last 50", "CPU s a test, first 50", "Last 50", "Peak MB"]
    show("Short and long runs of the TG alone", header, map(long_run, (10, 500)))


if __name__ == "__main__":
    main()
