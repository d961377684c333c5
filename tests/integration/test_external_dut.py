"""A router that we measure and do not configure, played by a kernel."""

import json

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.generators.base import Request

from tests.support.generators import PORTS, opened
from tests.support.labs import shipped
from tests.support.namespace import sh
from tests.support.playbooks import ONE_SHORT_TRIAL, benchmark

BUILTIN = {"type": "builtin", "ports": PORTS}


@pytest.fixture(autouse=True)
def router(network):
    """Set up what the plan prints, with no neighbour entries."""
    sh("ip netns add box; ip netns exec box sysctl -q net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1")
    for side in (0, 1):
        sh(f"""ip link add t{side} up type veth peer d{side} netns box; ip -n box link set d{side} up
            ip -n box address add 198.18.{side}.1/24 dev d{side}
            ip -n box route add 198.1{8 + side}.128.0/17 via 198.18.{side}.2
            ip -n box address add 2001:2:0:{side}::1/64 dev d{side} nodad
            ip -n box route add 2001:2:0:{side + 1}00::/64 via 2001:2:0:{side}::2""")


def inventory_file(folder):
    lab = shipped("2n-veth")["2n-veth"]
    lab["vars"] = {"testbed_dut": "external", "testbed_generator": "builtin"}
    tg, box = lab["hosts"].values()
    tg |= {"ansible_connection": "local", "ansible_python_interpreter": "{{ ansible_playbook_python }}"}
    tg["testbed_ports"] = {
        f"p{i}": {"interface": f"t{i}", "nic": "veth", "link": link} for i, link in enumerate(("west", "east"))
    }
    box |= {"ansible_host": "never-contacted.invalid", "testbed_build": "1.2"}
    (folder / "lab.json").write_text(json.dumps({"box": lab}))
    return folder / "lab.json"


def test_a_router_is_measured_through_arp_and_neighbour_discovery(tmp_path):
    outcome = benchmark(
        tmp_path / "out", "box", "-i", inventory_file(tmp_path), benchmark_tests="ethip?-ip?base", **ONE_SHORT_TRIAL
    )
    assert outcome.code == 0, outcome.output
    assert "port p1: address 198.18.1.1/24, route 198.19.128.0/17 via 198.18.1.2" in outcome.output
    assert [(result["identity"]["dut"], result["identity"]["build"]) for result in outcome.results] == [
        ("external", "1.2")
    ] * 2


def test_a_gateway_that_does_not_answer_is_named():
    traffic = {
        "directions": [
            {"src_ip": "198.18.128.2", "dst_ip": "198.19.128.2", "address": "198.18.0.2", "gateway": "198.18.0.9"}
        ]
    }
    with pytest.raises(BenchError, match=r"t0: gateway 198\.18\.0\.9 did not answer"), opened(BUILTIN, traffic):
        pass


def test_a_tg_that_routes_does_not_pass_test_frames_on():
    sh("sysctl -q net.ipv4.ip_forward=1")
    ends = [
        {
            "src_ip": f"198.1{8 + i}.128.2",
            "dst_ip": f"198.1{9 - i}.128.2",
            "address": f"198.18.{i}.2",
            "gateway": f"198.18.{i}.1",
        }
        for i in (0, 1)
    ]
    with opened(BUILTIN, {"directions": ends}) as generator:
        assert sum(generator.send(Request(1000, 0.1, 0.5), lambda: None).forwarded) > 0
        assert sh("sysctl -n net.ipv4.conf.t1.forwarding") == "0\n"
    assert sh("sysctl -n net.ipv4.conf.t1.forwarding") == "1\n"
