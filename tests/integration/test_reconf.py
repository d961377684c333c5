"""Changes to a DUT under load."""

import pytest

from tests.support.generators import TREX_DIR, VPP_PREFIX
from tests.support.playbooks import benchmark

OPTIONS = {"reconf": {"load_pps": 10000, "warmup_s": 0, "margin_s": 0.3}}
# The kernel itself times the pause: it drops the frames for as long as an element of a set lives,
# which is long after the change has been answered.
PAUSE = """
nft: |
  table ip pause {
    set on { type inet_proto; flags timeout; }
    chain gate { type filter hook prerouting priority 0; ip protocol @on drop; }
  }
change.commands: nft add element ip pause on '{ 61 timeout {{ ms }}ms }'
restart: true
"""


def figures(result):
    return {metric["name"]: metric["value"] for metric in result["metrics"]}


def test_a_known_pause_is_the_blocked_time_and_a_change_that_never_heals_fails(tmp_path):
    (tmp_path / "blocks/pause").mkdir(parents=True)
    (tmp_path / "blocks/pause/block.yml").write_text("parameters: {ms: 1}")
    (tmp_path / "blocks/pause/linux.j2").write_text(PAUSE)
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/pause.yml").write_text(
        "{name: 'pause-{ms}', methods: reconf, blocks: {route: {}, pause: {ms: '{ms}'}}, axes: {ms: [1500, 600000]}}"
    )
    outcome = benchmark(
        tmp_path,
        "2n-veth",
        benchmark_catalogue=str(tmp_path),
        benchmark_tests="*-1karoutes,pause-*",
        benchmark_options=OPTIONS,
    )
    routes, pause, broken = outcome.results
    assert routes["status"] != "failed", outcome.output
    assert {"what": "routes added", "value": 1000, "at_least": 1000} in routes["duts"]["2n-veth-dut1"]["proofs"]
    assert figures(routes)["blocked_time"] < 150
    assert figures(pause)["blocked_time"] == pytest.approx(1500, rel=0.1)
    assert broken["status"] == "failed"
    assert "after the change" in broken["message"]


@pytest.mark.skipif(not (TREX_DIR and VPP_PREFIX), reason="TREX_DIR and VPP_PREFIX are not set")
def test_trex_sees_vpp_take_each_kind_of_change(tmp_path):
    outcome = benchmark(
        tmp_path,
        "2n-veth",
        benchmark_tests="*-1karoutes,*-100aacl-*,*-1katnl-vxlan",
        benchmark_options=OPTIONS,
        benchmark_dut="vpp",
        benchmark_generator="trex",
        vpp_prefix=VPP_PREFIX,
        trex_dir=TREX_DIR,
    )
    assert outcome.code == 0, outcome.output
    assert [figures(result)["change_time"] > 0 for result in outcome.results] == [True] * 3
