"""With PROX_DIR and PKTGEN_DIR, the real programs through the playbook in the embedded lab."""

import csv

import pytest
import yaml

from tests.support.generators import PROGRAM_DIRS
from tests.support.playbooks import ROOT, benchmark

LIMIT_PPS = 20000


def needs(kind):
    return pytest.mark.skipif(not PROGRAM_DIRS[kind], reason=f"{kind.upper()}_DIR is not set")


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=needs(kind)) for kind in PROGRAM_DIRS])
def test_it_finds_a_known_limit(tmp_path, kind):
    options = {"mrr": {"trial_count": 3, "max_load_pps": 2 * LIMIT_PPS}}
    options["ndrpdr"] = {"min_load_pps": 2000, "max_load_pps": 2 * LIMIT_PPS, "latency": {"duration": 0.5}}
    outcome = benchmark(
        tmp_path,
        "2n-veth",
        benchmark_generator=kind,
        benchmark_tests="ethip4-ip4base",
        benchmark_preset="quick",
        benchmark_options=options,
        netns_lab_limit_pps=LIMIT_PPS,
        **{f"{kind}_dir": PROGRAM_DIRS[kind]},
    )
    assert outcome.code == 0, outcome.output
    rates = {metric: value for _, metric, value in outcome.rates()}
    assert rates == pytest.approx(dict.fromkeys(("mrr", "ndr", "pdr"), LIMIT_PPS), rel=0.05)
    assert {result["generator"]["type"] for result in outcome.results} == {kind}


@needs("prox")
def test_the_guides_test_fills_its_table(tmp_path):
    (part,) = yaml.safe_load((ROOT / "catalogue/jobs/prox.yml").read_text())
    # On shared CPUs a frame waits for milliseconds.
    brief = {"latency_limit_us": 100e3, "final_trial_duration": 1, "duration_sum": 3, "exceed_ratio": 0.5}
    goals = [{**goal, **brief} for goal in part["options"]["ndrpdr"]["goals"]]
    options = {"goals": goals, "latency": {"percents": [100], "duration": 1}}
    outcome = benchmark(
        tmp_path,
        "2n-veth",
        benchmark_job="prox",
        benchmark_generator="prox",
        benchmark_tests="*-64flows-prox",
        benchmark_frames=512,
        benchmark_options={"ndrpdr": {**options, "min_load_pps": 2000, "max_load_pps": 2 * LIMIT_PPS}},
        netns_lab_limit_pps=LIMIT_PPS,
        testbed_generator_options={"bucket_bits": 21},
        prox_dir=PROGRAM_DIRS["prox"],
        report_tables=str(ROOT / "docs/prox-table.yml"),
    )
    assert outcome.code == 0, outcome.output
    (row,) = csv.DictReader(next(outcome.folder.rglob("flow-size.csv")).read_text().splitlines())
    assert float(row["Mpps"]) == pytest.approx(LIMIT_PPS / 1e6, rel=0.1)
    assert 0 < float(row["Mean latency in us"]) <= float(row["99th percentile in us"]) <= 100e3
    assert int(row["Received"]) == pytest.approx(int(row["Sent"]), rel=0.05)
