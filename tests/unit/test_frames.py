"""Frames as scapy reads them."""

from itertools import pairwise

import numpy as np
import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.duts.ranges import expand, seq
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.generators.frames import Frames
from ansible_collections.dataplane.bench.plugins.module_utils.generators.traffic import IMIX, Span, parse_traffic
from scapy.contrib.geneve import GENEVE
from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Dot1AD, Dot1Q, Ether
from scapy.layers.vxlan import VXLAN

V4 = {"src_ip": "198.18.0.250-198.18.1.3", "dst_ip": "198.19.0.1"}
V6 = {"src_ip": "2001:2::fffe-2001:2::1:7", "dst_ip": "2001:2:0:1::1"}


def packets(frame, count, **direction):
    traffic = parse_traffic({"frame": frame, "directions": [direction]})
    frames = Frames(traffic.directions[0], traffic.sizes, Span(2 << 40), Span(6 << 40, 3))
    rows = frames.headers(np.arange(count))
    return [Ether(row.tobytes().ljust(frames.lengths[i % len(frames.lengths)], b"\0")) for i, row in enumerate(rows)]


@pytest.mark.parametrize(("frame", "addresses", "ip"), [("imix", V4, IP), (79, V6, IPv6)])
def test_ranges_give_every_flow_once_with_right_lengths_and_checksums(frame, addresses, ip):
    sent = packets(frame, 40, **addresses, src_port="1000-1003", dst_port=7)
    assert len({(packet[ip].src, packet[UDP].sport) for packet in sent}) == 40
    assert len({packet.dst for packet in sent}) == 3
    for packet in sent:
        rebuilt = packet.copy()
        del rebuilt[UDP].len
        if ip is IP:
            del rebuilt[IP].chksum, rebuilt[IP].len
        else:
            del rebuilt[UDP].chksum, rebuilt[IPv6].plen
        assert bytes(rebuilt) == bytes(packet)


def test_random_addresses_cover_their_range_in_no_order_and_repeat_between_runs():
    first, again = ([packet[IP].src for packet in packets(64, 200, **V4, random=True)] for _ in range(2))
    assert first == again
    assert len(set(first)) == 10
    assert len(set(pairwise(first))) > 70


def test_a_range_of_vlans_steps_with_every_frame():
    assert [packet[Dot1Q].vlan for packet in packets(64, 4, **V4, vlans="254-256")] == [254, 255, 256, 254]


def test_vxlan_steps_its_tunnel_and_source_port_with_every_frame():
    tunnel = {"src_ip": "198.18.0.2", "dst_ip": "198.18.0.1", "vni": "1-2", "inner_mac": "02:00:00:00:00:09"}
    sent = packets(64, 3, **V4, vxlan=tunnel, vlans=100)
    seen = [(frame[VXLAN].vni, frame[UDP].sport, frame[VXLAN].dst, len(frame) + 4) for frame in sent]
    assert seen == [(vni, port, "02:00:00:00:00:09", 118) for vni, port in ((1, 1024), (2, 1025), (1, 1026))]


def test_geneve_moves_to_the_next_tunnel_every_256_frames():
    tunnel = {"src_ip": "198.18.1.2", "dst_ip": "198.18.1.1", "vni": "255-256", "inner_mac": "02:00:00:00:00:ff"}
    sent = packets(64, 513, **V4, geneve=tunnel)
    seen = [(sent[n][GENEVE].vni, sent[n][GENEVE].dst[-5:], len(sent[n]) + 4) for n in (255, 256, 512)]
    assert seen == [(255, "00:ff", 114), (256, "01:00", 114), (255, "00:ff", 114)]


def test_imix_is_csits_mix():
    sizes = [len(packet) + 4 for packet in packets("IMIX", 48, **V4)]
    assert [sizes.count(size) for size in (64, 570, 1518)] == [28, 16, 4]
    assert np.mean(IMIX) == pytest.approx(353.83, abs=0.01)


def test_tags_add_to_the_frame_size():
    (packet,) = packets("64B", 1, **V4, vlans=[10, 20])
    assert (len(packet) + 4, packet[Dot1AD].vlan, packet[Dot1AD].payload[Dot1Q].vlan, packet[IP].proto) == (
        72,
        10,
        20,
        61,
    )


@pytest.mark.parametrize(
    ("traffic", "cause"),
    [
        ({"frame": 64, "directions": [V6]}, "cannot hold"),
        ({"frame": 20000, "directions": [V4]}, "from 64 to 9216"),
        ({"directions": [{**V4, "dst_ip": "2001:2::1"}]}, "one IP version"),
        ({"directions": [{**V4, "src_ip": "198.18.0.9-198.18.0.1"}]}, "must ascend"),
        ({"directions": [{**V4, "dst_mac": 41234567}]}, "put it in quotes"),
        ({"directions": [{**V4, "vlan": 5}]}, "did you mean 'vlans'"),
        ({"directions": [{**V4, "src_ip": "240.0.0.0-250.0.0.0"}]}, "the limit is"),
        ({"directions": []}, "one or two directions"),
    ],
)
def test_bad_traffic_is_refused_with_its_cause(traffic, cause):
    with pytest.raises(BenchError, match=cause):
        parse_traffic(traffic)


def test_the_ranges_of_a_configuration_line_advance_together():
    line = f"add {seq('198.18.0.255', 2)} {seq('2001:2::ffff', 2)} 5% port {seq(10, 2, 5)}"
    assert list(expand(line)) == ["add 198.18.0.255 2001:2::ffff 5% port 10", "add 198.18.1.0 2001:2::1:0 5% port 15"]
