"""What the method `functional` makes of frames that a DUT might send."""

import pytest
from ansible_collections.dataplane.bench.plugins.plugin_utils.functional.packets import Esp
from ansible_collections.dataplane.bench.plugins.plugin_utils.functional.probes import Probes
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.fit import fit
from scapy.layers.inet import IP
from scapy.layers.l2 import Ether

from tests.support.labs import hosts_of, plan_for


def probes_of(test):
    plan = plan_for("2n-skx", tests=test, methods="functional")
    fitted = fit(plan, plan.cases[0], hosts_of(plan))
    return Probes(fitted.arguments["traffic"], fitted.functional).make(), fitted.functional


def routed(probe, spec, outer=None, **fields):
    packet, side = probe.frame[IP].copy(), spec["sides"][1]
    for key, value in {"ttl": 63, "chksum": None, **fields}.items():
        setattr(packet, key, value)
    return Ether(bytes(Ether(src=side["mac"], dst=side["peer_mac"]) / (outer / packet if outer else packet)))


@pytest.mark.parametrize(
    ("fields", "fault"),
    [({}, None), ({"ttl": 64}, "IP.ttl is 64, not 63"), ({"chksum": 1}, "its IP checksum is wrong")],
)
def test_a_routed_frame_must_be_rewritten_rightly(fields, fault):
    (probe, *_), spec = probes_of("ethip4-ip4base")
    assert probe.fault([(1, routed(probe, spec, **fields))]) == fault


def test_a_frame_must_come_once_and_by_the_other_port():
    (probe, *_), spec = probes_of("ethip4-ip4base")
    frame = routed(probe, spec)
    assert probe.fault([(0, frame)]) == "nothing came"
    assert probe.fault([(1, frame), (1, frame)]) == "it came 2 times"


def test_a_frame_that_missed_its_tunnel_fails():
    (probe, *_), spec = probes_of("ethip4gre-ip4base")
    assert probe.fault([(1, routed(probe, spec))]) == "it is Ether/IP/Raw, not Ether/IP/GRE/IP/Raw"


def test_only_esp_under_the_tests_key_passes():
    (probe, *_), spec = probes_of("ethip4ipsec1tnlsw-ip4base-int-aes256gcm")
    tunnelled = routed(probe, spec, IP(**spec["tunnel"][0]["IP"]))
    peer = {**spec["esp"], "spis": spec["esp"]["spis"][::-1]}
    assert probe.fault([(1, Ether(bytes(Esp(peer).seal(tunnelled))))]) is None
    assert probe.fault([(1, Ether(bytes(Esp({**peer, "key": "00" * 32}).seal(tunnelled))))]) == "nothing came"
    assert probe.fault([(1, tunnelled)]) == "it came through without valid ESP"


def test_a_denied_flow_must_not_come_out():
    (*_, denied), spec = probes_of("ethip4udp-ip4base-iacl1sl-100flows")
    assert denied.fault([]) is None
    assert denied.fault([(1, routed(denied, spec))]) == "it came through"
