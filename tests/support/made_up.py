"""Made-up results and histories, with the shape and size of real ones."""

import itertools
import json
from datetime import UTC, datetime, timedelta

import numpy as np
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.status import status_of
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.store import result_path

from tests.support.playbooks import ROOT

HOSTILE = '=1+1 <script>alert("x")</script> <b>{{ x }}</b> |\x1b\nBcc: next'
FIRST_DAY = datetime(2026, 6, 1, tzinfo=UTC)
_SAMPLES = {name: (ROOT / f"tests/formats/1/{name}.json").read_text() for name in ("mrr", "ndrpdr", "soak", "failed")}
_clock = itertools.count()


def result(value=10e6, day=0, method="mrr", limit=None, stdev=None, unit="pps", **identity):
    """Return a real result with other figures. A value of None gives a failed one."""
    made = json.loads(_SAMPLES["failed" if value is None else method])
    made["identity"] |= {"testbed": "2n-skx", "nic": "xxv710", "driver": "vfio-pci", "method": method}
    made["identity"] |= {"cores": "1c" if value is None else "2t1c", **identity}
    del made["identity"]["parameters"]["limit_pps"]
    made["started"] = made["ended"] = (FIRST_DAY + timedelta(day, milliseconds=next(_clock))).isoformat()
    if value is None:
        return {**made, "message": "vpp died during the test"}
    frame = made["identity"]["frame"]
    wire_bits = 8 * (20 + (353.83 if frame == "imix" else int(frame)))
    rates = {"ndr": value * 0.98, "pdr": value} if method == "ndrpdr" else {method: value}
    rest = [metric for metric in made["metrics"] if metric["labels"]]
    made["metrics"] = [metric(name, rate, unit, limit, stdev) for name, rate in rates.items()]
    if unit == "pps":
        made["metrics"] += [
            metric(f"{n}_bandwidth", rate * wire_bits / 1e9, "Gbps", limit) for n, rate in rates.items()
        ]
    made["metrics"] += rest
    status = status_of(limit)
    message = {None: "", "generator": "the generator was the limit"}.get(limit, "no loss at the maximum load")
    return {**made, "status": status, "message": message, "max_load_pps": min(37.5e6, 49e9 / wire_bits)}


def metric(name, value, unit, limit=None, stdev=None):
    return {"name": name, "value": value, "stdev": stdev, "unit": unit, "labels": {}, "limit": limit}


def repeats(mean, stdev, count=5, **rest):
    """Return repeats with just this mean and deviation."""
    steps = np.linspace(-1, 1, count)
    return [result(mean + stdev * float(z), repeat=n, **rest) for n, z in enumerate(steps / steps.std(ddof=1), 1)]


def write_run(folder, results):
    for each in results:
        path = result_path(folder, each["identity"])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(each, indent=1))
    return folder


def release(seed=0, day=0, slower=(), build="v26.06", count=5):
    """Return a release's report in small: two DUTs, sweeps of cores, frames and flows, a soak and a failure."""
    random, made = np.random.default_rng(seed), []
    rates = {"eth-l2xcbase": 22e6, "eth-l2bdbasemaclrn": 16e6, "ethip4-ip4base": 17e6, "ethip4-ip4scale20k": 15e6}
    rates |= {"ethip4-ip4scale200k": 13.5e6, "ethip4-ip4scale2m": 11e6}
    cases = [("vpp", test, "64", cores) for test in rates for cores in (1, 2, 4)]
    cases += [("vpp", "ethip4-ip4base", frame, 1) for frame in ("imix", "1518", "9000")]
    cases += [("linux", test, "64", 1) for test in list(rates)[:4]]
    for (dut, test, frame, cores), repeat in itertools.product(cases, range(1, count + 1)):
        rate = rates[test] * cores**0.93 * (0.9 if test in slower else 1) * random.normal(1, 0.01)
        who = {"dut": dut, "build": build} if dut == "vpp" else {"dut": dut, "build": "6.12", "driver": "kernel"}
        rate *= 1 if dut == "vpp" else 0.11
        line = result(frame=frame)["max_load_pps"]
        limit = "max_load" if rate > line else None
        what = {"test": test, "frame": frame, "cores": f"{2 * cores}t{cores}c", "repeat": repeat}
        made.append(result(min(rate, line), day, "ndrpdr", limit, **who, **what))
    return [
        *made,
        result(14e6, day, "soak", build=build),
        result(None, day, "ndrpdr", test="ethip6-ip6base", frame="78"),
    ]


def lab_series(random, count, runs=180, outliers=0.02):
    """Return flat series of which some runs dip by 5 to 10 deviations, and each series' deviation."""
    stdev = 1e7 * random.choice([0.002, 0.01, 0.03], (count, 1))
    dips = (random.random((count, runs)) < outliers) * random.uniform(5, 10, (count, runs))
    return 1e7 + stdev * (random.normal(size=(count, runs)) - dips), stdev
