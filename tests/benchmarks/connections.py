"""What tests with connections add to their trials' time, and our HTTP figures beside wrk's own."""

import re
import subprocess
import tempfile
from contextlib import ExitStack
from datetime import datetime

from ansible_collections.dataplane.bench.plugins.module_utils.generators.wrk import Wrk

from tests.benchmarks.tables import show
from tests.support.generators import TREX_DIR, VPP_PREFIX
from tests.support.namespace import cable, private_network
from tests.support.playbooks import benchmark

ONE = {"trial_count": 1, "trial_duration": 1}
OPTIONS = {
    "mrr": {**ONE, "warmup_s": 0, "max_load_pps": 20000},
    "http": {**ONE, "warmup_s": 0},
    "bps": ONE,
    "reconf": {"load_pps": 20000, "warmup_s": 0, "margin_s": 0.3},
}


def overhead(what, tests, testbed="2n-veth", **variables):
    """The last test's time, less that of all its traffic. The first has started the generator."""
    with tempfile.TemporaryDirectory() as folder:
        outcome = benchmark(folder, testbed, benchmark_tests=tests, benchmark_options=OPTIONS, **variables)
        assert outcome.code == 0, outcome.output
        last = outcome.results[-1]
    started, ended = (datetime.fromisoformat(last[key]).timestamp() for key in ("started", "ended"))
    trials = last["trials"] + last["other_trials"]
    beyond_s = ended - started - sum(trial["actual_s"] for trial in trials)
    return [what, last["identity"]["dut"], len(trials), f"{beyond_s:.1f}"]


def beside_wrk():
    """The same stations and server, with wrk run by us and by hand in turn."""
    ends = [{"src_ip": "198.18.0.2", "dst_ip": "198.18.0.3"}, {"src_ip": "198.18.0.3", "dst_ip": "198.18.0.2"}]
    with private_network(), ExitStack() as cleanup:
        cable("t0", "t1", 1500)
        wrk = Wrk({"ports": ["t0", "t1"]}, {"directions": ends}, 640, 64512)
        cpus = ",".join(map(str, wrk.open(cleanup)["client_cpus"]))
        by_hand = [*wrk._client.enter(), "taskset", "-c", cpus, "wrk", f"-t{cpus.count(',') + 1}", "-c640", "-d2"]
        for mode, header in (("cps", ["-H", "Connection: close"]), ("rps", [])):
            ours = wrk.burst(mode == "cps", 2, lambda: None)
            said = subprocess.check_output([*by_hand, *header, "http://198.18.0.3/index.html"], text=True)
            yield [
                mode,
                f"{ours.replies / ours.actual_s:,.0f}",
                f"{float(re.search(r'sec: +([0-9.]+)', said)[1]):,.0f}",
            ]


def main():
    show("HTTP over a bare cable, a second", ["Mode", "Ours", "wrk by hand"], list(beside_wrk()))
    rows = [
        overhead("HTTP", "ethip4tcphttp-ip4base-nginx"),
        overhead("Akraino's case", "ethip4vxlantcphttp-*", benchmark_dut="ovs"),
        overhead("Frames", "ethip4-ip4base", benchmark_dut="ovs", benchmark_methods="mrr"),
        overhead("Reconfiguration", "*-1karoutes"),
    ]
    if VPP_PREFIX and TREX_DIR:
        vpp = {"benchmark_dut": "vpp", "vpp_prefix": VPP_PREFIX}
        trex = {"benchmark_generator": "trex", "trex_dir": TREX_DIR, "benchmark_methods": "mrr"}
        rows += [
            overhead(
                "Transactions through NAT44", "ethip4udp-*-h1024-*-cps", benchmark_select="not sfdp", **vpp, **trex
            ),
            overhead("iperf3 on the host stack", "*tcpbase-ldpreload-iperf3-bps", "3n-veth", **vpp),
        ]
    show("Seconds beyond the traffic, the DUT's start included", ["Test", "DUT", "Trials", "s"], rows)


if __name__ == "__main__":
    main()
