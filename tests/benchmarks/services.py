"""How long a test's functions take to start, alone and ten at once."""

import json
import tempfile
from pathlib import Path
from statistics import median

from tests.benchmarks.tables import show
from tests.support.generators import VPP_PREFIX
from tests.support.namespace import private_network
from tests.support.services import controlled, spec_for


def start_s(runtime, program, count):
    service = {"runtime": runtime, "program": program, "functions": count}
    with tempfile.TemporaryDirectory() as folder, private_network(), controlled() as (control, _):
        Path(folder, "tests").mkdir()
        Path(folder, "tests/chain.yml").write_text(json.dumps({"name": "chain", "blocks": {"service": service}}))
        spec, times = spec_for("chain", "vpp" if VPP_PREFIX else "ovs", [folder]), []
        for _ in range(3):
            control.apply(spec, restart=True)
            times.append(control.inspect(under_load=False)["functions_start_s"])
        return median(times)


def main():
    kinds = [(runtime, program, 10) for runtime in ("container", "lxc") for program in ("testpmd", "vpp")]
    rows = []
    for runtime, program, many in [*kinds, ("vm", "testpmd", 2)]:
        if VPP_PREFIX or program != "vpp":
            one, all_s = start_s(runtime, program, 1), start_s(runtime, program, many)
            rows.append([runtime, program, f"{one:.2f}", many, f"{all_s:.2f}", f"{all_s / one:.1f}"])
    show(
        "Starting functions, the median of 3", ["Runtime", "Program", "s for one", "Many", "s for them", "Ratio"], rows
    )


if __name__ == "__main__":
    main()
