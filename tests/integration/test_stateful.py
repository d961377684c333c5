"""With TREX_DIR and VPP_PREFIX, the real TRex's transactions and the real VPP's host stack, in the embedded lab."""

from pathlib import Path

import pytest

from tests.support.generators import TREX_DIR, VPP_PREFIX
from tests.support.playbooks import benchmark

pytestmark = pytest.mark.skipif(not (TREX_DIR and VPP_PREFIX), reason="TREX_DIR and VPP_PREFIX are not set")
REAL = {"benchmark_dut": "vpp", "benchmark_generator": "trex", "vpp_prefix": VPP_PREFIX, "trex_dir": TREX_DIR}
BRIEF = {"trial_count": 1, "trial_duration": 1}
SMALL = """
name: small-{protocol}-{table}-{data_frames}
traffic:
  sources: 32
  destinations: 32
  frame: 100
  transactions: {protocol: "{protocol}", data_frames: "{data_frames}", stateful: true}
axes: {protocol: [udp, tcp], table: {napt: {blocks: [route, napt]}, sfdp: {blocks: [route, sfdp]}}, data_frames: [0, 5]}
"""


def test_every_trial_goes_through_each_session_once(tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/small.yml").write_text(SMALL)
    outcome = benchmark(
        tmp_path,
        "2n-veth",
        benchmark_catalogue=str(tmp_path),
        benchmark_tests="small-*",
        benchmark_methods="mrr",
        benchmark_options={"mrr": {"trial_count": 2, "warmup_s": 0, "max_load_pps": 1000, "late_wait_s": 0.1}},
        **REAL,
    )
    assert outcome.code == 0, outcome.output
    assert len(outcome.results) == 8
    for result in outcome.results:
        assert [trial["forwarded"] for trial in result["trials"]] == [32 * 63] * 2
        rate, frames = result["metrics"][:2]
        assert (rate["value"], rate["unit"]) == (pytest.approx(1000, rel=0.1), "cps")
        (dut,) = result["duts"].values()
        transactions = sum(trial["forwarded"] for trial in result["trials"] + result["other_trials"])
        seen = sum(port["rx"] for port in dut["ports"]) / transactions
        assert frames["value"] / rate["value"] == pytest.approx(seen, rel=0.05)


def test_vpp_serves_http_itself_and_through_nginx(tmp_path):
    tests = "*-httpserver,*tcphttp-ldpreload-nginx-*"
    options = {"http": {**BRIEF, "connections": 32}}
    outcome = benchmark(tmp_path, "2n-veth", benchmark_tests=tests, benchmark_options=options, **REAL)
    assert outcome.code == 0, outcome.output
    assert [(r["metrics"][0]["name"], r["metrics"][0]["value"] > 0) for r in outcome.results] == [
        ("rps", True),
        ("cps", True),
        ("rps", True),
    ]


@pytest.mark.parametrize("tests", ["*tcpbase-*-bps,*udpbase-*-bps", "*quic*-bps"])
def test_vpps_stack_carries_data_between_two_duts(tmp_path, tests):
    if "quic" in tests and not list(Path(VPP_PREFIX).glob("lib*/**/quic_quicly_plugin.so")):
        pytest.skip("this VPP was built without quicly")
    outcome = benchmark(tmp_path, "3n-veth", benchmark_tests=tests, benchmark_options={"bps": BRIEF}, **REAL)
    assert outcome.code == 0, outcome.output
    assert all(result["metrics"][0]["value"] > 0 for result in outcome.results)
