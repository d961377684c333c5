"""However a host's own traffic reaches a port, that port is known as the management port, and no other is."""

import fcntl
import socket
import struct
import subprocess
from contextlib import ExitStack, contextmanager
from shutil import which

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.host.nic_facts import nic_facts

from tests.support.namespace import cable, sh

PORTS = ("uplink", "second", "spare")
ADDRESS = "ip address add 198.18.0.1/24 dev"
DEFAULT = "ip route add default via 198.18.0.254"
UNDERLAY = "ip address add 198.19.0.1/24 dev uplink; ip address add 198.19.1.1/24 dev spare"
PAIR = "ip link add near up type veth peer far; ip link set far up"


@pytest.fixture(autouse=True)
def ports(network):
    """Three ports, whose cables end in a namespace that stands for the rest of the lab."""
    sh("ip netns add lab")
    for name in PORTS:
        cable(name, f"{name}-end")
        sh(f"ip link set {name}-end netns lab up")


def marked(key):
    return {nic["interface"] for nic in nic_facts() if nic[key]} & set(PORTS)


WAYS = {
    "a default route": f"{ADDRESS} uplink; {DEFAULT}",
    "a macvlan on a bridge": f"""ip link add br0 up type bridge; ip link set uplink master br0
        ip link add own link br0 up type macvlan; {ADDRESS} own; {DEFAULT}""",
    "a default route in another table": f"{ADDRESS} uplink; {DEFAULT} table 7; ip rule add from 198.18.0.1 table 7",
    "a next hop object": f"""{ADDRESS} uplink; sysctl -q net.ipv4.nexthop_compat_mode=0
        ip nexthop add id 1 via 198.18.0.254 dev uplink; ip nexthop add id 2 group 1; ip route add default nhid 2""",
    "a veth into a bridge": f"""{PAIR}; ip link add br0 up type bridge; ip link set far master br0
        ip link set uplink master br0; {ADDRESS} near; {DEFAULT}""",
    "a tunnel": f"""{UNDERLAY}; ip link add own up type vxlan id 1 remote 198.19.0.2 dstport 4789
        {ADDRESS} own; {DEFAULT}""",
    "a tunnel with a list of peers": f"""{UNDERLAY}; ip link add own up type vxlan id 1 dstport 4789
        bridge fdb append 00:00:00:00:00:00 dev own dst 198.19.0.2; {ADDRESS} own; {DEFAULT}""",
    "a VPN program": f"""{UNDERLAY}; ip neighbour add 198.19.0.2 lladdr 02:00:00:00:00:02 dev uplink nud stale
        ip tuntap add own mode tun; ip link set own up; {ADDRESS} own; ip route add default dev own""",
    "a VPN program on a bridge": f"""{UNDERLAY}; ip link add br0 up type bridge; {ADDRESS} br0; {DEFAULT}
        ip neighbour add 198.19.0.2 lladdr 02:00:00:00:00:02 dev uplink nud stale
        ip tuntap add own mode tap; ip link set own master br0 up""",
    "a bridge that has guests too": f"""ip link add br0 up type bridge; ip link set uplink master br0
        {ADDRESS} br0; {DEFAULT}; ip tuntap add vnet0 mode tap vnet_hdr; ip link set vnet0 master br0 up
        ip address add 198.19.1.1/24 dev spare; ip neighbour add 198.19.1.2 lladdr 02:00:00:00:00:02 dev spare""",
    "a tc redirect": f"""{PAIR}; {ADDRESS} near; {DEFAULT}; tc qdisc add dev near clsact
        tc filter add dev near egress u32 match u32 0 0 action mirred egress redirect dev uplink""",
    "a router in another namespace": f"""ip netns add router; {PAIR}; ip link set far netns router up
        ip link add wan link uplink netns router up type macvlan; ip -n router address add 198.19.0.1/24 dev wan
        ip -n router route add default via 198.19.0.254; {ADDRESS} near; {DEFAULT}""",
}


@pytest.mark.parametrize("script", WAYS.values(), ids=WAYS)
def test_the_port_under_a_default_route_is_found(script):
    assert marked("management") == marked("in_use") == set()
    sh(script)
    assert marked("management") == {"uplink"}


@contextmanager
def connection():
    """Connect an address on lo to one in the lab over `second`, and then leave the choice of route to the test."""
    sh("""ip address add 198.18.0.1/32 dev lo; ip route add 198.18.7.0/24 dev second
        ip -n lab address add 198.18.7.7/24 dev second-end; ip -n lab route add 198.18.0.1 dev second-end""")
    client = "import socket, sys; s = socket.create_connection(('198.18.0.1', 2222), 20); sys.stdin.read()"
    with socket.create_server(("198.18.0.1", 2222)) as server:
        server.settimeout(20)
        argv = ["ip", "netns", "exec", "lab", "python3", "-c", client]
        with subprocess.Popen(argv, stdin=subprocess.PIPE), server.accept()[0]:
            yield


ROUTES = {
    "its source": "ip rule add from 198.18.0.1 table 7; ip route add 198.18.7.0/24 dev uplink table 7",
    "its mark": "ip rule add fwmark 5 table 7; ip route add 198.18.7.0/24 dev uplink table 7",
    "several paths": "ip route replace 198.18.7.0/24 nexthop dev uplink nexthop dev second",
    "an IPsec policy": """ip route add 198.19.0.0/24 dev uplink
        ip xfrm policy add dst 198.18.7.0/24 dir out tmpl src 198.18.0.1 dst 198.19.0.2 proto esp mode tunnel""",
}


@pytest.mark.parametrize("script", ROUTES.values(), ids=ROUTES)
def test_every_port_that_a_connection_may_take_is_found(script):
    with connection():
        sh("ip rule add fwmark 6 table 8; ip route add 198.18.8.0/24 dev spare table 8")
        assert marked("management") == {"second"}
        sh(script)
        assert marked("management") | {"second"} == {"uplink", "second"}


def test_a_port_that_a_container_uses_is_in_use():
    sh("ip netns add container; ip link add inside link uplink netns container up type macvlan")
    assert (marked("in_use"), marked("management")) == ({"uplink"}, set())


def test_an_address_at_the_far_end_of_a_cable_does_not_put_a_port_in_use():
    sh("ip -n lab address add 198.18.0.2/24 dev uplink-end; ip -n lab route add default dev uplink-end")
    assert marked("in_use") == set()


def test_the_port_of_a_program_that_switches_a_tap_is_found():

    set_interface, tap_flag = 0x400454CA, 0x0002
    with open("/dev/net/tun", "r+b", 0) as tap, socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as port:
        fcntl.ioctl(tap, set_interface, struct.pack("16sH22x", b"own", tap_flag))
        port.bind(("uplink", 0x88B5))
        sh(f"ip link set own up; {ADDRESS} own; {DEFAULT}")
        assert marked("management") == {"uplink"}


@pytest.fixture
def open_vswitch(monkeypatch):
    if not which("ovs-vswitchd"):
        pytest.skip("it needs Open vSwitch")
    for name in ("OVS_RUNDIR", "OVS_DBDIR", "OVS_LOGDIR"):
        monkeypatch.setenv(name, "/run")
    sh("ovsdb-tool create")
    with ExitStack() as cleanup:
        for argv in (["ovsdb-server", "--remote=punix:/run/db.sock"], ["ovs-vswitchd"]):
            daemon = cleanup.enter_context(subprocess.Popen(argv, stderr=subprocess.DEVNULL))
            cleanup.callback(daemon.kill)
            sh("ovs-vsctl --retry --timeout=30 --no-wait init")
        yield


def test_the_uplinks_of_an_ovs_bridge_are_found_and_another_bridge_is_left_free(open_vswitch):
    bridges = " ".join(f"-- add-br {name} -- set bridge {name} datapath_type=netdev" for name in ("own", "out", "test"))
    sh(f"""ovs-vsctl --timeout=30 {bridges} -- add-port own uplink -- add-port out second -- add-port test spare
        ip link set own up; {ADDRESS} own; {DEFAULT}""")
    assert marked("management") == {"uplink"}
    sh("""ovs-vsctl --timeout=30 -- add-port own here -- set interface here type=patch options:peer=there \
        -- add-port out there -- set interface there type=patch options:peer=here""")
    assert marked("management") == marked("in_use") == {"uplink", "second"}
