"""Eight embedded testbeds side by side against one, and what a reservation adds to a run over SSH."""

import json
import os
import tempfile
import time
from datetime import datetime
from pathlib import Path

from tests.benchmarks.tables import show
from tests.support.labs import shipped
from tests.support.namespace import private_network
from tests.support.playbooks import benchmark
from tests.support.ssh_lab import LIGHT, two_servers

RUN = {
    "benchmark_tests": "ethip4-ip4base,ethip6-ip6base,eth-l2xcbase",
    "benchmark_methods": "mrr",
    "benchmark_options": {"mrr": {"min_load_pps": 1000, "max_load_pps": 2000}},
}


def busy_s():
    user, nice, system, _, _, irq, softirq = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + irq + softirq) / os.sysconf("SC_CLK_TCK")


def side_by_side(count):
    lab = json.dumps(shipped("2n-veth"))
    inventory = {
        name: group for n in range(count) for name, group in json.loads(lab.replace("2n-veth", f"lab{n}")).items()
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "labs.json").write_text(json.dumps(inventory))
        started, busy = time.monotonic(), busy_s()
        outcome = benchmark(folder, ",".join(inventory), "-i", f"{folder}/labs.json", **RUN)
        assert outcome.code == 0, outcome.output
        return time.monotonic() - started, busy_s() - busy


def over_ssh(lease):
    """Time a test from one start to the next. The shortest lease is renewed twenty times as often as the usual one."""
    with tempfile.TemporaryDirectory() as folder, private_network(), two_servers(Path(folder)) as lab:
        options = {"benchmark_frames": "80,90,100,110,120,130", "benchmark_options": {"mrr": LIGHT}}
        outcome = lab.run("pair", **RUN | options | {"benchmark_tests": "ethip4-ip4base"}, reservation_lease=lease)
        assert outcome.code == 0, outcome.output
        starts = [datetime.fromisoformat(result["started"]).timestamp() for result in outcome.results]
        return [lease, f"{(starts[-1] - starts[1]) / (len(starts) - 2):.2f}"]


def main():
    times = {count: side_by_side(count) for count in (1, 8)}
    rows = [[count, f"{wall:.1f}", f"{wall / times[1][0]:.2f}", f"{cpu:.1f}"] for count, (wall, cpu) in times.items()]
    show(f"Three MRR tests at 2 kpps on each, with {os.cpu_count()} CPUs", ["Testbeds", "s", "Ratio", "CPU s"], rows)
    show("A test of 0.6 s over SSH", ["Lease", "s a test"], [over_ssh(lease) for lease in ("1h", "3s")])


if __name__ == "__main__":
    main()
