"""The builtin generator beside testpmd's txonly, on one CPU into an idle veth. It needs root."""

import resource
import statistics
import subprocess
import time
from pathlib import Path

from ansible_collections.dataplane.bench.plugins.module_utils.generators.base import Request
from ansible_collections.dataplane.bench.plugins.module_utils.measure.meter import Meter, Pacing

from tests.benchmarks.tables import Silent, show
from tests.support.generators import PORTS, TWO_WAYS, opened
from tests.support.namespace import cable, private_network, sh

BUILTIN = {"type": "builtin", "ports": PORTS, "cpu": 0}
NOWHERE = {"src_ip": "198.18.0.2", "dst_ip": "198.19.0.2", "dst_mac": "02:00:00:00:00:00"}
MILLION = {"src_ip": "240.0.0.0-240.15.66.63"}


def arrival_pps(seconds):
    """Count at the far end, by our own clock."""
    counter = Path("/sys/class/net/t1/statistics/rx_packets")
    first, started = int(counter.read_text()), time.perf_counter()
    time.sleep(seconds)
    return (int(counter.read_text()) - first) / (time.perf_counter() - started)


def testpmd_pps():
    eal = "--no-huge -m 256 --no-pci --lcores 0@1,1@0 --vdev net_af_packet0,iface=t0"
    argv = f"dpdk-testpmd {eal} -- --total-num-mbufs=8192 --forward-mode=txonly --txpkts=60".split()
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as testpmd:
        time.sleep(2)
        rate = arrival_pps(3)
        testpmd.communicate(b"\n")
    return rate


def builtin_pps(direction, load):
    counter = Path("/sys/class/net/t1/statistics/rx_packets")
    with opened(BUILTIN, {"directions": [direction]}) as generator:
        marks = []
        generator.send(Request(load, 3, 0.01), lambda: marks.append((time.perf_counter(), int(counter.read_text()))))
    return statistics.linear_regression(*zip(*marks, strict=True)).slope


def gap_ms():
    with opened(BUILTIN, {"directions": TWO_WAYS}) as generator:
        meter, started = Meter(generator, Pacing(1000, 0.01), Silent()), time.perf_counter()
        for _ in range(20):
            meter.trial(100e3, 0.1)
        return 1000 * (time.perf_counter() - started - 0.1 * (len(meter.trials) + len(meter.other_trials))) / 20


def main():
    with private_network():
        cable(*PORTS)
        peer = testpmd_pps()
        ours, many = builtin_pps(NOWHERE, 1e7), builtin_pps(NOWHERE | MILLION, 1e7)
        error = max(abs(builtin_pps(NOWHERE, load) / load - 1) for load in (1e3, 37e3, 250e3))
        clean = gap_ms()
        sh("ip link delete t0; ip link add br0 up type bridge mcast_snooping 0")
        for port in PORTS:
            cable(port, f"d{port}")
            sh(f"ip link set d{port} master br0")
        sh(
            "nft 'table netdev u"
            " { chain c { type filter hook ingress device dt0 priority 0; numgen inc mod 100 == 0 drop; }; }'"
        )
        lossy = gap_ms()
    rows = [
        ["testpmd txonly", f"{peer / 1e3:.0f} kpps"],
        ["builtin, one flow", f"{ours / 1e3:.0f} kpps, {100 * ours / peer:.0f}% of testpmd"],
        ["builtin, a million flows", f"{many / 1e3:.0f} kpps, {100 * many / peer:.0f}% of testpmd"],
        ["Worst error in a requested rate", f"{100 * error:.3f}%"],
        ["Between trials, without and with loss", f"{clean:.1f} and {lossy:.1f} ms"],
        ["Peak memory", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB"],
    ]
    show("The builtin generator", ["Measure", "Figure"], rows)


if __name__ == "__main__":
    main()
