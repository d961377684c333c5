"""A card's receive-side scaling, on real frames. It shares nothing with the plan's estimate or its table."""

import ipaddress
import random
import re
import struct
import zlib
from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np
from ansible_collections.dataplane.bench.plugins.module_utils.duts.ranges import expand
from ansible_collections.dataplane.bench.plugins.module_utils.generators.pcap import cycle, frames_of
from ansible_collections.dataplane.bench.plugins.module_utils.generators.traffic import parse_traffic

TCP, UDP, ESP = 6, 17, 50
SAMPLE = 1024
MICROSOFT_KEY = bytes.fromhex("6d5a56da255b0ec24167253d43a38fb0d0ca2bcbae7b30b477cb2da38030f20c6a42b73bbeac01fa")
MLX5_KEY = bytes.fromhex("2cc681d15bdbf4f7fca28319db1a3e946b9e38d92c9c03d1ad9944a7d9563d59063c25f3fc1fdc2a")
I40E_KEY = bytes.fromhex("4439796bb54c5023b675ea5b124f9f30b8a2c03ddfdc4d02a08c9b334af64a4c05c6fa343958d855")


@dataclass(frozen=True)
class Hasher:
    key: bytes
    table_size: int  # Each driver fills its redirection table with the queues in turn.
    protocols_with_ports: tuple[int, ...] = (TCP, UDP)


# DPDK's ice and ena drivers draw a key at each start, so these are samples.
HASHERS = {
    ("x710", "vfio-pci"): Hasher(I40E_KEY, 512),
    ("e810cq", "vfio-pci"): Hasher(random.Random(1).randbytes(40), 2048),
    ("cx6", "mlx5"): Hasher(MLX5_KEY, 512),
    ("cx6", "rdma"): Hasher(MLX5_KEY, 512, (TCP,)),
    ("ena", "vfio-pci"): Hasher(random.Random(2).randbytes(40), 128),
    ("igb", "vfio-pci"): Hasher(MICROSOFT_KEY, 128),
}


@dataclass(frozen=True)
class Flow:
    """A frame's outer header."""

    addresses: bytes
    protocol: int
    ports: bytes = b""


@cache
def _byte_hashes(key, position):
    """Each bit that is set adds the 32 bits of the key that start at its position."""
    whole, key_bits = int.from_bytes(key, "big"), 8 * len(key)
    hashes = [0]
    for bit in reversed(range(8)):
        window = whole >> (key_bits - 32 - 8 * position - bit) & 0xFFFFFFFF
        hashes += [each ^ window for each in hashes]
    return hashes


def toeplitz(key, data):
    result = 0
    for position, byte in enumerate(data):
        result ^= _byte_hashes(key, position)[byte]
    return result


def queue_of(flow, hasher, queues):
    if flow is None:
        return 0
    data = flow.addresses + (flow.ports if flow.protocol in hasher.protocols_with_ports else b"")
    return toeplitz(hasher.key, data) % hasher.table_size % queues


def outer_flow(frame):
    """Read a frame as a card does, through one VLAN tag at most."""
    start = 18 if frame[12:14] == b"\x81\x00" else 14
    ethertype, ip = frame[start - 2 : start], frame[start:]
    if ethertype == b"\x08\x00":
        return Flow(ip[12:20], ip[9], ip[20:24])
    if ethertype == b"\x86\xdd":
        return Flow(ip[8:40], ip[6], ip[40:44])
    return None


def flows_from_tg(traffic, side):
    """Return the outer headers of the frames that this port of the TG sends: all of them, or a sample."""
    parsed = parse_traffic(traffic)
    if shape := parsed.transactions:  # TRex's stateful mode makes these frames itself.
        return _connections(parsed.directions[0], shape, side)
    if side >= len(parsed.directions):
        return []
    frames = frames_of(parsed)[side]
    count = SAMPLE if parsed.directions[side].random else cycle(frames)
    numbers = np.arange(count) if count <= SAMPLE else np.random.default_rng(0).integers(count, size=SAMPLE)
    return [outer_flow(row.tobytes()) for row in frames.headers(numbers)]


def _connections(clients, shape, side):
    draw, flows = random.Random(0), []
    for _ in range(SAMPLE):
        host = draw.randrange(clients.src_ip.count)
        addresses = [clients.src_ip.first + host, clients.dst_ip.first + host % clients.dst_ip.count]
        ports = [1024 + draw.randrange(shape.ports), 8080]
        if side:
            addresses, ports = addresses[::-1], ports[::-1]
        protocol = UDP if shape.protocol == "udp" else TCP
        flows.append(Flow(struct.pack("!II", *addresses), protocol, struct.pack("!HH", *ports)))
    return flows


def flows_from_dut(flows, config, side):
    """Return what a VPP with this configuration sends on to the other DUT, of the frames from this side's TG port."""
    text = "\n".join(config.get(section, "") for section in ("cli", "after"))
    if re.search(r"inner-dot1q|dot1ad", text):
        return [None for _ in flows]
    if re.search(r"^\s*(sr policy add|lisp )", text, re.M):
        return [Flow(bytes(8), ESP) for _ in flows]
    if ends := _tunnel_ends(text):
        if "create vxlan tunnel" in text and "ipsec" not in text:  # Its source port is a hash of the inner frame.
            ports = [struct.pack("!HH", zlib.crc32(repr(flow).encode()) & 0xFFFF, 4789) for flow in flows]
            return [Flow(ends[index % len(ends)], UDP, each) for index, each in enumerate(ports)]
        return [Flow(ends[index % len(ends)], ESP) for index in range(len(flows))]
    if side == 0 and re.search(r"det44 add|nat44 add address", text):  # 1,024 hosts share an outside address.
        return [_translated(flow) for flow in flows]
    return flows


def _tunnel_ends(text):
    """Return the pairs of outer addresses of the tunnels that a configuration sends on."""
    lines = [line for line in text.splitlines() if "inbound" not in line]
    ends = []
    for line in lines:
        if re.search(r"tunnel src \S+ dst|wireguard create", line):
            for command in expand(line):
                found = re.search(r" src (\S+)(?: dst (\S+))?", command)
                source, destination = found[1], found[2] or _wireguard_peer(found[1])
                ends.append(ipaddress.ip_address(source).packed + ipaddress.ip_address(destination).packed)
    return list(dict.fromkeys(ends))


def _wireguard_peer(source):
    """The two DUTs' endpoints count up together, from 248.0.0.1 and 252.0.0.1."""
    return ipaddress.ip_address(int(ipaddress.ip_address(source)) ^ 4 << 24)


def _translated(flow):
    host = int.from_bytes(flow.addresses[:4], "big")
    port = zlib.crc32(flow.addresses + flow.ports) & 0xFFFF
    return Flow(
        struct.pack("!I", host // 1024) + flow.addresses[4:], flow.protocol, struct.pack("!H", port) + flow.ports[2:]
    )


def frames_by_worker(flows_by_side, hasher, queues, workers):
    """VPP deals the first port's queues to its workers in turn, and then the second port's."""
    frames = [0.0] * workers
    for side, flows in enumerate(flows_by_side):
        for flow, count in Counter(flows).items():
            frames[(side * queues + queue_of(flow, hasher, queues)) % workers] += count / len(flows)
    return frames
