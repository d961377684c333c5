"""Our search and PyPI's mlrsearch on real frames, against one embedded DUT with a known limit."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ansible_collections.dataplane.bench.plugins.module_utils.measure.meter import Meter, Pacing
from ansible_collections.dataplane.bench.plugins.module_utils.search.goal import PRESETS
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.lab import Lab

from tests.benchmarks.tables import Silent, show
from tests.support import searches
from tests.support.generators import TWO_WAYS, opened
from tests.support.labs import plan_for

LIMIT_PPS, LOADS = 60000, (18002, 300e3)


def on_the_tg():
    rows = []
    with opened({"type": "builtin", "ports": ["p0", "p1"], "cpu": 0}, {"directions": TWO_WAYS}) as generator:
        for side in ("ours", "peer"):
            meter, started = Meter(generator, Pacing(LOADS[0], 0.01), Silent()), time.monotonic()
            found = getattr(searches, side)(meter.trial, PRESETS["csit"], *LOADS)
            rates = [f"{getattr(rate, 'throughput_pps', rate):.0f}" for rate in found.values()]
            rows.append([side, *rates, len(meter.trials), f"{time.monotonic() - started:.1f}"])
    print(json.dumps(rows))


def main():
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(Path(folder, "lab.json"))
        lab.build(plan_for("2n-veth").testbed, LIMIT_PPS, 1500, ["sleep", "1800"])
        try:
            bridge = (
                "ip link add br0 up type bridge mcast_snooping 0; ip link set p0 master br0; ip link set p1 master br0"
            )
            subprocess.run([*lab.enter("2n-veth-dut1"), "sh", "-ec", bridge], check=True)
            rows = json.loads(
                subprocess.check_output([*lab.enter("2n-veth-tg"), sys.executable, "-m", __spec__.name, "tg"])
            )
        finally:
            lab.remove()
    show(
        f"CSIT's goals on a bridge limited to {LIMIT_PPS} pps, through the same generator",
        ["Search", "NDR", "PDR", "Trials", "Seconds"],
        rows,
    )


if __name__ == "__main__":
    on_the_tg() if sys.argv[1:] else main()
