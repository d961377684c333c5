"""What a test adds to its trials' time, through benchmark.yml on the embedded lab."""

import tempfile
import time
from datetime import datetime

from tests.benchmarks.tables import show
from tests.support.generators import TREX_DIR, VPP_PREFIX
from tests.support.playbooks import benchmark


def overhead(testbed, tests, **variables):
    """Time from the start of the second test to the start of the last, so that tasks between them count."""
    with tempfile.TemporaryDirectory() as folder:
        started, options = time.monotonic(), {"mrr": {"trial_count": 1, "trial_duration": 0.2}}
        outcome = benchmark(
            folder, testbed, benchmark_tests=tests, benchmark_methods="mrr", benchmark_options=options, **variables
        )
        assert outcome.code == 0, outcome.output
        whole_s, results = time.monotonic() - started, outcome.results
    starts = [datetime.fromisoformat(result["started"]).timestamp() for result in results]
    each_s = (starts[-1] - starts[1]) / (len(results) - 2)
    once_s = whole_s - each_s * len(results)
    return [
        testbed,
        results[0]["identity"]["dut"],
        results[0]["generator"]["type"],
        len(results),
        f"{each_s - 0.2:.2f}",
        f"{once_s:.1f}",
    ]


def main():
    few, many = "*4base-iacl*sl-100flows,eth-l2xcbase,ethip4-ip4base", "*4base-?acl*-100flows,*4base-?acl*-10kflows"
    rows = [overhead("2n-veth", few), overhead("2n-veth", many), overhead("3n-veth", few)]
    if VPP_PREFIX and TREX_DIR:
        rows.append(
            overhead(
                "2n-veth",
                few,
                benchmark_dut="vpp",
                vpp_prefix=VPP_PREFIX,
                benchmark_generator="trex",
                trex_dir=TREX_DIR,
            )
        )
    show(
        "Overhead, with learning and the 1 s warm-up counted in it",
        ["Testbed", "DUT", "Generator", "Tests", "s a test", "s a run"],
        rows,
    )


if __name__ == "__main__":
    main()
