"""The builtin generator's proof of real frames, through a kernel router that has one fault."""

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.measure.methods import MrrSession

from tests.support.generators import PORTS
from tests.support.journal import measured
from tests.support.namespace import sh

TG_MACS, DUT_MACS = ("02:00:00:00:00:10", "02:00:00:00:00:11"), ("02:00:00:00:00:20", "02:00:00:00:00:21")
PREFIXES = ("198.18.128.0/17", "198.19.128.0/17")
DIRECTIONS = [
    {"src_ip": "198.18.128.2-198.18.128.254", "dst_ip": "198.19.128.2", "dst_mac": DUT_MACS[0], "protocol": "udp"},
    {"src_ip": "198.19.128.2-198.19.128.254", "dst_ip": "198.18.128.2", "dst_mac": DUT_MACS[1], "protocol": "udp"},
]


@pytest.fixture(autouse=True)
def router(network):
    sh("ip netns add box; ip netns exec box sysctl -q net.ipv4.ip_forward=1 net.ipv4.conf.all.rp_filter=0")
    for side in (0, 1):
        sh(f"""ip link add t{side} address {TG_MACS[side]} up type veth peer d{side} address {DUT_MACS[side]} netns box
            ip -n box link set d{side} up
            ip -n box address add 198.18.{side}.1/24 dev d{side}
            ip -n box neighbour add 198.18.{side}.2 lladdr {TG_MACS[side]} dev d{side}
            ip -n box route add {PREFIXES[side]} via 198.18.{side}.2""")


def through_the_router(*rules):
    chain = f"chain c {{ type filter hook prerouting priority -400; {'; '.join(rules)}; }}"
    sh(f"ip netns exec box nft 'table ip faults {{ {chain}; }}'" if rules else "true")
    options = {"generator": {"ports": PORTS}, "traffic": {"frame": "imix", "directions": DIRECTIONS}}
    options["arrival"] = [{"routed": True, "network": prefix} for prefix in PREFIXES[::-1]]
    return measured(
        MrrSession({**options, "max_load_pps": 2e4, "warmup_s": 0, "trial_count": 1, "trial_duration": 0.1})
    )


@pytest.mark.parametrize("rules", [(), ("iif d0 ip saddr set 198.19.1.1",)], ids=["plain", "translated"])
def test_a_sound_router_is_proved(rules):
    result = through_the_router(*rules)
    assert not result.get("failed"), result["msg"]
    assert set(result["frame_proof"]["proved"]) >= {"sent_size", "received_size", "port", "address", "flows"}


def test_a_wrong_mac_address_is_named():
    sh("ip -n box neighbour replace 198.18.1.2 lladdr 02:de:ad:00:00:01 dev d1")
    assert "t0 -> t1 for the MAC address 02:de:ad:00:00:01, not 02:00:00:00:00:11" in through_the_router()["msg"]


def test_a_wrong_ip_address_is_named():
    sh("ip -n box route add 198.19.64.1 via 198.18.1.2")
    assert "for 198.19.64.1, which is not in" in through_the_router("iif d0 ip daddr set 198.19.64.1")["msg"]


def test_flows_that_are_dropped_are_named_though_others_are_doubled():
    result = through_the_router(
        "iif d0 ip saddr 198.18.128.77-198.18.128.78 drop",
        "iif d0 ip saddr 198.18.128.80-198.18.128.81 dup to 198.18.1.2 device d1",
    )
    assert result["failure"]["flow"] == "198.18.128.77 port 1024 to 198.19.128.2 port 1024", result["msg"]
