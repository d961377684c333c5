"""What every generator must do, on a real cable: t0 - bridge - t1."""

import os
import signal
import socket
import struct
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.generators.base import Request
from ansible_collections.dataplane.bench.plugins.module_utils.generators.pcap import cycle, frames_of
from ansible_collections.dataplane.bench.plugins.module_utils.generators.traffic import frame_sizes, parse_traffic

from tests.support.generators import PROGRAM_DIRS, TREX_DIR, TWO_WAYS, generator_spec, in_own_process, opened
from tests.support.namespace import cable, sh

needs_trex = pytest.mark.skipif(not TREX_DIR, reason="TREX_DIR is not set")
needs_prox = pytest.mark.skipif(not PROGRAM_DIRS["prox"], reason="PROX_DIR is not set")
needs_pktgen = pytest.mark.skipif(not PROGRAM_DIRS["pktgen"], reason="PKTGEN_DIR is not set")
PROX, REMOTE_PROX = (pytest.param(kind, marks=needs_prox) for kind in ("prox", "remote prox"))
PKTGEN = pytest.param("pktgen", marks=needs_pktgen)
FULL = ["builtin", pytest.param("trex", marks=needs_trex), PROX]
ALL = [*FULL, REMOTE_PROX, PKTGEN, "command", "stand-in trex"]
PLAIN = {"directions": TWO_WAYS}


@pytest.fixture(autouse=True)
def bridged(network):
    cable("t0", "d0")
    cable("t1", "d1")
    sh("ip link add br0 up type bridge mcast_snooping 0; ip link set d0 master br0; ip link set d1 master br0")
    sh("sysctl -qe net.bridge.bridge-nf-call-iptables=0 net.bridge.bridge-nf-call-ip6tables=0")


def drop(rule):
    sh(f"nft 'table netdev faults {{ chain c {{ type filter hook ingress device d0 priority 0; {rule} drop; }}; }}'")


@contextmanager
def running(kind, traffic=PLAIN):
    with generator_spec(kind, traffic) as spec, opened(spec, traffic) as generator:
        yield lambda load, seconds, watch=lambda: None, **more: generator.send(
            Request(load, seconds, 0.2, **more), watch
        )


def received_by(interface):
    return int(Path(f"/sys/class/net/{interface}/statistics/rx_packets").read_text())


def counts_loses_and_stops(kind):
    with running(kind) as send:
        clean = send(2000, 0.5)
        assert sum(clean.offered) == pytest.approx(1000, rel=0.1)
        assert clean.forwarded == clean.offered
        assert sum(clean.offered) == received_by("d0") + received_by("d1")

        before = received_by("d0")
        drop("numgen inc mod 10 == 0")
        lossy = send(2000, 0.5)
        assert sum(lossy.offered) - sum(lossy.forwarded) == pytest.approx((received_by("d0") - before) / 10, abs=1)

        cut = send(8000, 20, max_lost=100)
        assert cut.actual_s < 15
        assert sum(cut.offered) - sum(cut.forwarded) > 100

        def give_up(deadline=time.monotonic() + 0.3):  # noqa: B008
            if time.monotonic() > deadline:
                raise TimeoutError

        with pytest.raises(TimeoutError):
            send(2000, 60, give_up)
        time.sleep(0.1)
        sent = received_by("d0")
        time.sleep(0.2)
        assert received_by("d0") == sent


@pytest.mark.parametrize("kind", ALL)
def test_it_counts_exactly_stops_early_and_stops_when_told(kind):
    in_own_process(counts_loses_and_stops, kind)


def captured(kind, traffic, load, seconds):
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as tap, running(kind, traffic) as send:
        tap.setsockopt(socket.SOL_SOCKET, 33, 1 << 26)  # SO_RCVBUFFORCE
        tap.bind(("d0", 3))
        counts = send(load, seconds)
        assert counts.forwarded == counts.offered
        assert not counts.spoiled
        return [tap.recv(10000) for _ in range(counts.offered[0])]


def flows_and_sizes(kind):
    direction = {
        "src_ip": "198.18.0.1-198.18.0.10",
        "dst_ip": "198.19.0.1-198.19.0.10",
        "src_port": "1-20",
        "dst_port": "101-120",
    }
    frames = captured(kind, {"frame": "imix", "directions": [{**direction, "vlans": [5]}]}, 6000, 0.5)
    flows = {struct.unpack_from("!3xB3xBHH", frame, 26) for frame in frames}  # The kernel has taken the tag off.
    assert flows == {(host, host, port, 100 + port) for host in range(1, 11) for port in range(1, 21)}
    assert all(sum(struct.unpack_from("!10H", frame, 14)) % 0xFFFF == 0 for frame in frames)
    shares = {size + 4: count / len(frames) for size, count in Counter(map(len, frames)).items()}
    assert shares == pytest.approx({64: 28 / 48, 570: 16 / 48, 1518: 4 / 48}, abs=0.005)


@pytest.mark.parametrize("kind", FULL)
def test_it_sends_every_flow_in_the_right_mix_of_sizes(kind):
    in_own_process(flows_and_sizes, kind)


STEPPING = {
    "coprime ports in a mix": ("imix", {"src_port": "1-7", "dst_port": "101-107"}),
    "no ports in a mix": ("imix", {}),
    "tags and MAC addresses": (100, {"vlans": ["254-257"], "src_mac": "02:00:00:00:00:fe-02:00:00:00:01:01"}),
    "ports that wrap": (64, {"src_port": "1-6", "dst_port": "101-106"}),
}


def whole_headers(kind, case):
    from scapy.layers.inet import IP, UDP, Ether, checksum, in4_chksum  # Here, as TRex's client brings its own.

    frame, more = STEPPING[case]
    direction = {"src_ip": "198.18.0.254-198.18.1.1", "dst_ip": "198.19.0.1-198.19.0.4", **more}
    traffic = {
        "frame": frame,
        "directions": [{"dst_mac": "02:00:00:00:00:02", "src_mac": "02:00:00:00:00:01", **direction}],
    }
    (frames,) = frames_of(parse_traffic(traffic))
    rows = frames.headers(np.arange(cycle(frames)))
    seen = [Ether(frame) for frame in captured(kind, traffic, 2000, 0.3)]

    def flow(frame):
        ports = (frame[UDP].sport, frame[UDP].dport) if UDP in frame else ()
        return frame.src, frame.dst, frame[IP].src, frame[IP].dst, frame[IP].proto, frame[IP].ttl, *ports

    assert {flow(frame) for frame in seen} == {flow(Ether(row.tobytes())) for row in rows}
    assert {len(frame) + 4 for frame in seen} == set(frame_sizes(str(frame)))  # The kernel has taken any tag off.
    for frame in seen:
        assert frame[IP].len == len(frame) - 14
        assert checksum(bytes(frame[IP])[:20]) == 0
        if UDP in frame:
            assert frame[UDP].len == len(frame) - 34
            assert not frame[UDP].chksum or in4_chksum(17, frame[IP], bytes(frame[UDP])) == 0


@pytest.mark.parametrize("case", STEPPING)
@pytest.mark.parametrize("kind", ["builtin", PROX, PKTGEN])
def test_its_frames_are_the_described_ones_with_good_lengths_and_checksums(kind, case):
    in_own_process(whole_headers, kind, case)


def jumbo_ipv6(kind):
    frames = captured(
        kind, {"frame": 9000, "directions": [{"src_ip": "2001:2::1-2001:2::9", "dst_ip": "2001:2::ff"}]}, 1000, 0.2
    )
    assert {(len(frame), frame[37]) for frame in frames} == {(8996, host) for host in range(1, 10)}


@pytest.mark.parametrize("kind", FULL)
def test_it_sends_jumbo_ipv6(kind):
    in_own_process(jumbo_ipv6, kind)


def latency(kind):
    with running(kind) as send:
        for _ in range(2):  # The second histogram must not hold the first.
            counts = send(2000, 0.5, latency_pps=400)
            assert sum(counts.offered) == pytest.approx(1000, rel=0.1)
            assert counts.forwarded == counts.offered
            for histogram in counts.latency:
                assert histogram.received == histogram.sent == pytest.approx(200, rel=0.3)
                assert 0 < histogram.percentile_us(50) < 20000
        drop("")
        assert [bool(histogram.buckets) for histogram in send(2000, 0.2, latency_pps=400).latency] == [False, True]


@pytest.mark.parametrize("kind", [*FULL, REMOTE_PROX])
def test_it_measures_latency_apart_from_the_load(kind):
    in_own_process(latency, kind)


def killed(kind):
    if not (child := os.fork()):
        with running(kind) as send:
            send(2000, 60, lambda: received_by("d0") > 100 and os.kill(os.getpid(), signal.SIGKILL))
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    time.sleep(0.5)
    sent = received_by("d0")
    time.sleep(0.2)
    assert received_by("d0") == sent


@pytest.mark.parametrize("kind", [PROX, PKTGEN])
def test_its_program_ends_with_a_measurement_that_is_killed(kind):
    in_own_process(killed, kind)


def listening(kind):
    with running(kind):
        assert not sh("ss -Hltun")


@pytest.mark.parametrize("kind", [PROX, PKTGEN])
def test_its_program_listens_on_no_network_port(kind):
    in_own_process(listening, kind)


def owned_ports(kind):
    with (
        generator_spec(kind, PLAIN) as spec,
        opened(spec, PLAIN),
        pytest.raises(BenchError, match="owned by someone else"),
        opened(spec, PLAIN),
    ):
        pass


@pytest.mark.parametrize("kind", ["stand-in trex", FULL[1]])
def test_trex_does_not_take_ports_that_are_owned(kind):
    in_own_process(owned_ports, kind)


def refused_client():
    with (
        generator_spec("trex", PLAIN),
        pytest.raises(BenchError, match=r"cannot connect to TRex.*(?i:version|api)"),
        opened({"type": "trex"}, PLAIN),
    ):
        pass


@needs_trex
def test_a_client_that_the_server_refuses_is_explained():
    in_own_process(refused_client)


def own_profile(kind, folder):
    profile = Path(folder, "profile.py")
    profile.write_text(
        "from trex_stl_lib.api import *\n"
        "class Profile:\n"
        "    def get_streams(self, direction=0, **kwargs):\n"
        "        frame = Ether(src=f'02:00:00:00:00:0{direction}',"
        " dst=f'02:00:00:00:00:0{1 - direction}') / IP(src='198.18.0.1', dst='198.19.0.1') / (99 * 'x')\n"
        "        return [STLStream(packet=STLPktBuilder(pkt=frame), mode=STLTXCont(pps=1))]\n"
        "def register():\n"
        "    return Profile()\n"
    )
    with generator_spec(kind, PLAIN) as spec, opened(spec, {"profile": str(profile)}) as generator:
        counts = generator.send(Request(2000, 0.3, 0.2), lambda: None)
    assert counts.forwarded == counts.offered == pytest.approx((300, 300), rel=0.1)
    assert int(Path("/sys/class/net/d0/statistics/rx_bytes").read_text()) == 133 * counts.offered[0]


@pytest.mark.parametrize("kind", ["stand-in trex", FULL[1]])
def test_trex_sends_a_users_own_profile(kind, tmp_path):
    in_own_process(own_profile, kind, str(tmp_path))


def test_the_builtin_generator_counts_only_its_own_frames():
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as stray, running("builtin") as send:
        stray.bind(("d1", 0))
        counts = send(2000, 0.3, lambda: stray.send(b"\xff" * 12 + b"\x88\xcc" + bytes(50)))
    assert received_by("t1") > counts.forwarded[0] == counts.offered[0]
