"""Time lost between trials on a real TRex, ours beside CSIT's trial script. It needs root, TREX_DIR and CSIT_DIR."""

import os
import subprocess
import sys
import time
from pathlib import Path

from ansible_collections.dataplane.bench.plugins.module_utils.generators.trex_base import CLIENT_PATH
from ansible_collections.dataplane.bench.plugins.module_utils.measure.meter import Meter, Pacing

from tests.benchmarks.tables import Silent, show
from tests.support.generators import PORTS, TREX_DIR, TWO_WAYS, opened, real_trex
from tests.support.namespace import cable, private_network, sh

CSIT_DIR = os.environ.get("CSIT_DIR")
TRIALS, SECONDS, LOAD = 20, 0.5, 20000

# The script pins streams to cores, which a TRex with one core refuses. Nothing else about it changes.
UNPINNED = """
import runpy, sys
from trex.stl.api import STLClient
start = STLClient.start
STLClient.start = lambda self, core_mask, **options: start(self, **options)
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


def ours_ms(spec):
    with opened(spec, {"directions": TWO_WAYS}) as generator:
        meter, started = Meter(generator, Pacing(1000, 0.01), Silent()), time.perf_counter()
        for _ in range(TRIALS):
            meter.trial(LOAD, SECONDS)
        return 1000 * ((time.perf_counter() - started) / TRIALS - SECONDS)


def csit_ms():
    profiles = Path(CSIT_DIR, "GPL/traffic_profiles/trex")
    options = (
        f"--profile {profiles}/trex-stl-ethip4-ip4src253.py --duration {SECONDS} --frame_size 64 --rate"
        f" {LOAD // 2}pps --ports 0 1"
    )
    argv = [
        sys.executable,
        "-W",
        "ignore",
        "-c",
        UNPINNED,
        f"{CSIT_DIR}/GPL/tools/trex/trex_stl_profile.py",
        *options.split(),
        "--traffic_directions",
        "2",
        "--delay",
        "0",
    ]
    started = time.perf_counter()
    for _ in range(TRIALS):
        printed = subprocess.check_output(
            argv, env={**os.environ, "PYTHONPATH": f"{TREX_DIR}/{CLIENT_PATH}"}, text=True
        )
        assert "total_sent=0;" not in printed
    return 1000 * ((time.perf_counter() - started) / TRIALS - SECONDS)


def main():
    if not (TREX_DIR and CSIT_DIR):
        print("\nSkipped the TRex benchmark: set TREX_DIR and CSIT_DIR.")
        return
    with private_network():
        sh("ip link add br0 up type bridge mcast_snooping 0")
        for port in PORTS:
            cable(port, f"d{port}")
            sh(f"ip link set d{port} master br0")
        with real_trex() as spec:
            rows = [["CSIT's script", f"{csit_ms():.0f}"], ["Ours, no loss", f"{ours_ms(spec):.1f}"]]
            sh(
                "nft 'table netdev u"
                " { chain c { type filter hook ingress device dt0 priority 0; numgen inc mod 100 == 0 drop; }; }'"
            )
            rows.append(["Ours, with loss, so waiting for late frames", f"{ours_ms(spec):.1f}"])
    show("Lost for each trial on TRex", ["Client", "ms"], rows)


if __name__ == "__main__":
    main()
