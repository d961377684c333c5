"""How the plan expects frames back, and how a capture's headers are read."""

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.generators.headers import read_headers
from ansible_collections.dataplane.bench.plugins.module_utils.generators.traffic import parse_traffic
from ansible_collections.dataplane.bench.plugins.module_utils.measure.arrival import parse_arrival
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.arrival import planned_arrival
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.templates import traffic_for
from scapy.contrib.geneve import GENEVE
from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6, IPv6ExtHdrSegmentRouting
from scapy.layers.l2 import GRE, Dot1Q, Ether
from scapy.layers.vxlan import VXLAN

from tests.support.generators import TWO_WAYS
from tests.support.labs import plan_for

ETHER = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
OUTER = IP(src="198.18.0.1", dst="198.18.0.2")


@pytest.mark.parametrize(
    ("testbed", "test", "sizes"),
    [
        ("2n-skx", "dot1q-ip4base", [[132], [128]]),
        ("2n-skx", "ethip4--ethip4udpgeneve-1tun-ip4base", [[178], [128]]),
        ("2n-skx", "ethip4-loadbalancer-maglev", [[152]]),
        ("2n-skx", "ethip4ipsec1tnlsw-ip4base-int-aes128gcm-udir", [[182]]),
        ("3n-skx", "ethip4vxlan-l2bdbasemaclrn", [[128], [128]]),
        ("3n-skx", "ethip6srhip6-ip6base-srv6enc2sids-nodecaps", [[208], [208]]),
        ("3n-skx", "ethip6srhip6-ip6base-srv6proxy-dyn", [[224], [224]]),
        ("3n-skx", "ethip6srhip6-ip6base-srv6proxy-stat", [[208], [208]]),
    ],
)
def test_frames_are_expected_with_the_headers_that_reach_the_tg(testbed, test, sizes):
    (case,) = plan_for(testbed, tests=test, frames=128, methods="mrr").cases
    traffic = traffic_for(case.test, case.path, case.frame, dict.fromkeys(case.path.ports, ETHER.src), False)
    assert [each["frame_bytes"] for each in planned_arrival(case.test, case.path, traffic, False)] == sizes


@pytest.mark.parametrize(
    "outer",
    [
        Dot1Q(vlan=5),
        OUTER,
        OUTER / GRE(key_present=1),
        OUTER / UDP(dport=4789) / VXLAN() / ETHER,
        OUTER / UDP(dport=6081) / GENEVE() / ETHER,
        IPv6(src="2001:2::1", dst="2001:2::2") / IPv6ExtHdrSegmentRouting(addresses=["2001:2::2"], nh=4),
    ],
    ids=lambda outer: outer.summary()[:40],
)
def test_a_flow_is_found_inside_tags_and_tunnels_and_a_cut_frame_is_read_as_far_as_it_goes(outer):
    frame = bytes(ETHER / outer / IP(src="198.18.9.1", dst="198.19.9.1") / UDP(sport=7, dport=4789) / bytes(30))
    assert str(read_headers(frame).flow) == "198.18.9.1 port 7 to 198.19.9.1 port 4789"
    assert {read_headers(frame[:length]).dst_mac for length in range(14, len(frame))} == {0x020000000002}


@pytest.mark.parametrize(
    ("arrival", "cause"),
    [([{}] * 3, "one for each direction"), ([{"frame_bytes": 10}], "at least 64"), ([{"network": "x"}], "IP prefix")],
)
def test_a_wrong_arrival_is_refused(arrival, cause):
    with pytest.raises(BenchError, match=cause):
        parse_arrival(arrival, parse_traffic({"directions": TWO_WAYS}))
