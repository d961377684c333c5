"""Blocks at work in the embedded lab, and broken on purpose. VPP_PREFIX adds the real VPP."""

import re
import shutil

import pytest

from tests.support.generators import TREX_DIR, VPP_PREFIX
from tests.support.playbooks import ONE_SHORT_TRIAL, ROOT, benchmark

needs_vpp = pytest.mark.skipif(not VPP_PREFIX, reason="VPP_PREFIX is not set")
VPP = {"benchmark_dut": "vpp", "vpp_prefix": VPP_PREFIX}
BOTH = {**ONE_SHORT_TRIAL, "benchmark_methods": "mrr,functional"}


def test_linux_rewrites_tunnels_and_drops_as_its_blocks_say(tmp_path):
    tests = "ethip6-ip6base-adl*,*-ipolicemarkbase,*nat44ed-h1024-*-udir,ethip4vxlan-l2xcbase,ethip4-ip4base-spanrx"
    outcome = benchmark(tmp_path, "2n-veth", benchmark_tests=tests, benchmark_methods="functional")
    assert outcome.code == 0, outcome.output
    checks = [check["what"] for result in outcome.results for check in result["checks"]]
    assert len(outcome.results) == 5
    assert "a source that is not on the list is dropped" in checks
    assert "flow 0 of 64 bytes goes forward as Ether/IP/UDP/VXLAN/Ether/IP" in checks


@pytest.mark.parametrize(
    ("testbed", "template", "lines", "test", "messages"),
    [
        (
            "2n-veth",
            "acl/linux",
            "type filter",
            "*4base-iacl1sl-100flows",
            ["permitted by the ACL: 0", "it came through"],
        ),
        *(
            pytest.param(*case, marks=needs_vpp)
            for case in (
                (
                    "2n-veth",
                    "acl/vpp",
                    "plugin interface",
                    "*4base-iacl1sl-100flows",
                    ["by the ACL: 0", "it came through"],
                ),
                ("3n-veth", "gtpu/vpp", "^sides:", "ethip4gtpusw-ip4base", ["through the tunnel: 0"] * 2),
                ("2n-veth", "ipsec/vpp", "interface ipsec", "*c4tnlsw-*-policy-aes256gcm-udir", ["0 of", "valid ESP"]),
            )
        ),
    ],
)
def test_a_broken_block_fails_its_proof_and_its_checks(tmp_path, testbed, template, lines, test, messages):
    block, dut = template.split("/")
    shutil.copytree(ROOT / "catalogue/blocks" / block, tmp_path / "blocks" / block)
    (tmp_path / "tests").mkdir()
    file = tmp_path / f"blocks/{template}.j2"
    file.write_text("".join(line for line in file.read_text().splitlines(True) if not re.search(lines, line)))
    variables = {"benchmark_catalogue": str(tmp_path), "benchmark_tests": test, **BOTH, **(VPP if dut == "vpp" else {})}
    outcome = benchmark(tmp_path, testbed, **variables)
    assert [result["status"] for result in outcome.results] == ["failed"] * 2, outcome.output
    for result, message in zip(outcome.results, messages, strict=True):
        assert message in result["message"]


@needs_vpp
@pytest.mark.parametrize(
    ("testbed", "tests"),
    [
        ("2n-veth", "dot1q-l2xcbase,*-maglev,*nat44det-h1024-*,*geneve-4tun-*,*c4tnlsw-*-int-aes256gcm-udir"),
        ("3n-veth", "*-1lbvpplacp,*lispip6-ip4base,*wireguard4tnlsw-*,*-srv6proxy-dyn,*c4tnlsw-*-policy-aes256gcm"),
    ],
)
@pytest.mark.parametrize(
    "generator", ["builtin", pytest.param("trex", marks=pytest.mark.skipif(not TREX_DIR, reason="TREX_DIR is not set"))]
)
def test_vpp_proves_and_checks_each_kind_of_block(tmp_path, testbed, tests, generator):
    variables = {"benchmark_generator": generator, "trex_dir": TREX_DIR or "", **BOTH, **VPP}
    outcome = benchmark(tmp_path, testbed, benchmark_tests=tests, **variables)
    assert outcome.code == 0, outcome.output
    assert len(outcome.results) == 10


def test_the_manuals_own_test_runs_as_written(tmp_path):
    for name, text in re.findall(
        r"`(my-catalogue/\S+)`.*\n\n```\w+\n([^`]+)```", (ROOT / "docs/catalogue.md").read_text()
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    variables = {"benchmark_catalogue": str(tmp_path / "my-catalogue"), "benchmark_tests": "my-*", **BOTH, **VPP}
    outcome = benchmark(tmp_path, "2n-veth", *([] if VPP_PREFIX else ["--check"]), **variables)
    assert outcome.code == 0, outcome.output
    assert "64B-1c-my-urpf-strict-functional" in outcome.output
