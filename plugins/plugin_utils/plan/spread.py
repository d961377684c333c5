"""How many of a DUT's workers must receive frames, given what its cards hash."""

from __future__ import annotations

import ipaddress
import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...module_utils.generators.frames import Frames
from ...module_utils.generators.pcap import cycle
from ...module_utils.generators.traffic import (
    UDP,
    VLAN_BYTES,
    VXLAN_SOURCE_PORTS,
    Direction,
    Span,
    Traffic,
    parse_traffic,
)
from ...module_utils.host.cards import Rss
from ...module_utils.host.pci import VFIO
from .addresses import SPARE
from .cases import Case
from .inventory import Port

# With fewer flows for each queue, a hash may well leave one empty.
FLOWS_A_QUEUE = 8
# Toeplitz's hash is linear, so about one key in `flows / queues` sends consecutive flows to half the queues only.
FLOWS_A_QUEUE_WITH_ANY_KEY = 32
SAMPLE_FRAMES = 2048


def busy_workers(case: Case, index: int, traffic: dict[str, Any], *, workers: int, queues: int) -> int:
    """`index` is the DUT's place on the path, and `queues` are those of each of its ports."""
    receiving = case.path.hops[index].ports[: 1 if case.test.traffic.one_way else 2]
    busy_queues = [_busy_queues(case, port, side, traffic, queues) for side, port in enumerate(receiving)]
    each_worker_has_one_queue = 2 * queues == workers
    return sum(busy_queues) if each_worker_has_one_queue else max(busy_queues)


def draws_key_at_start(case: Case) -> bool:
    """Some of DPDK's drivers do, and VPP cannot give them a key. The kernel keeps its own until it boots again."""
    hashes = [port.limits.family.dpdk_rss for port in case.path.dut_ports]
    return case.driver == VFIO and any(rss.addresses and rss.toeplitz and not rss.key for rss in hashes)


def _busy_queues(case: Case, port: Port, side: int, traffic: dict[str, Any], queues: int) -> int:
    # For the other DUTs, `rdma` means DPDK's mlx5 driver.
    rss = port.limits.family.rss("mlx5" if case.driver == "rdma" and case.dut != "vpp" else case.driver)
    if queues == 1 or not rss.addresses or case.test.runs_programs:
        return 1
    if case.test.traffic.profile:  # Its author is trusted to send enough flows.
        return queues
    parsed = parse_traffic(traffic)
    arriving = [_from_tg(parsed, side)]
    if case.path.peer(port) not in case.path.tg_ports:
        arriving += _from_other_dut(case, rss)
    return min(_queues_reached(direction, rss, queues) for direction in arriving)


def _from_tg(traffic: Traffic, side: int) -> Direction:
    """Describe a side's frames. Those of transactions come from each client's ports in turn."""
    if not (shape := traffic.transactions):
        return traffic.directions[side]
    clients = traffic.directions[0]
    ports = Span(clients.src_port.first, shape.ports)
    if side == 0:
        return Direction(version=4, src_ip=clients.src_ip, dst_ip=clients.dst_ip, protocol=UDP, src_port=ports)
    return Direction(version=4, src_ip=clients.dst_ip, dst_ip=clients.src_ip, protocol=UDP, dst_port=ports)


def _from_other_dut(case: Case, rss: Rss) -> list[Direction]:
    """Describe the outer headers that tunnels may have: either end's address counts up, or both do."""
    counts = [case.test.most("flows")] if rss.udp_ports else [case.test.most("flows"), case.test.most("address_pairs")]
    if not (count := min(filter(None, counts), default=0)):
        return []
    first, second = (int(ipaddress.ip_address(address)) for address in SPARE["endpoints"])
    return [
        Direction(version=4, src_ip=Span(first, sources), dst_ip=Span(second, destinations))
        for sources, destinations in ((count, 1), (1, count), (count, count))
    ]


@lru_cache(maxsize=256)
def _queues_reached(direction: Direction, rss: Rss, queues: int) -> int:
    flows_a_queue = FLOWS_A_QUEUE_WITH_ANY_KEY if rss.toeplitz and not rss.key else FLOWS_A_QUEUE
    if _hashed_flows(direction, rss) < flows_a_queue * queues:
        return 1
    if not rss.key:
        return queues
    hashes = _toeplitz(bytes.fromhex(rss.key), _hashed_bytes(direction, rss))
    return len(np.unique(hashes % rss.table_size % queues))


def _hashed_flows(direction: Direction, rss: Rss) -> int:
    """Count the flows that the hash can tell apart."""
    if len(direction.vlans) > 1:  # Intel's cards find no IP header behind two tags.
        return 1
    if tunnel := direction.tunnel:  # All are between the same two addresses.
        source_ports = VXLAN_SOURCE_PORTS if tunnel.kind == "vxlan" else tunnel.vni.count
        return source_ports if rss.udp_ports else 1
    sources, destinations = direction.src_ip.count, direction.dst_ip.count
    if direction.protocol == UDP and rss.udp_ports:
        return math.lcm(sources * direction.src_port.count, destinations * direction.dst_port.count)
    return math.lcm(sources, destinations)


def _hashed_bytes(direction: Direction, rss: Rss) -> NDArray[np.uint8]:
    """Return the outer addresses of some frames, and their ports if those are hashed, one frame in each row."""
    frames = Frames(direction, (1518,), Span(0), Span(0))
    numbers = np.random.default_rng(0).integers(cycle(frames), size=SAMPLE_FRAMES)
    ip_header = 14 + VLAN_BYTES * len(direction.vlans)
    start, end = (12, 20) if direction.version == 4 else (8, 40)
    if rss.udp_ports and (direction.tunnel or direction.protocol == UDP):
        end += 4
    return frames.headers(numbers)[:, ip_header + start : ip_header + end]


def _toeplitz(key: bytes, rows: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """Each bit that is set adds the 32 bits of the key that start at its position."""
    bits = np.unpackbits(rows, axis=1)
    whole, last_shift = int.from_bytes(key, "big"), 8 * len(key) - 32
    windows = np.array([whole >> (last_shift - bit) & 0xFFFFFFFF for bit in range(bits.shape[1])], np.uint32)
    return np.asarray(np.bitwise_xor.reduce(bits * windows, axis=1), np.uint32)
