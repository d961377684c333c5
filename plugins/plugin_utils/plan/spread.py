"""How many of a DUT's workers must receive frames, given what its cards hash."""

from __future__ import annotations

import math
from typing import Any

from ...module_utils.generators.traffic import UDP, VXLAN_SOURCE_PORTS, Direction, Traffic, parse_traffic
from ...module_utils.host.cards import Rss
from .cases import Case
from .inventory import Port

# With fewer flows for each queue, a hash may well leave one empty.
FLOWS_A_QUEUE = 8
# Toeplitz's hash is linear, so about one random key in `flows / queues` sends consecutive flows to half the queues.
FLOWS_A_QUEUE_WITH_RANDOM_KEY = 32


def busy_workers(case: Case, index: int, traffic: dict[str, Any], *, workers: int, queues: int) -> int:
    """`index` is the DUT's place on the path, and `queues` are those of each of its ports."""
    busy_queues = []
    for side, port in enumerate(case.path.hops[index].ports[: 1 if case.test.traffic.one_way else 2]):
        rss = _rss(case, port)
        flows_a_queue = FLOWS_A_QUEUE_WITH_RANDOM_KEY if rss.random_key else FLOWS_A_QUEUE
        fills_all = _hashed_flows(case, port, side, traffic, rss) >= flows_a_queue * queues
        busy_queues.append(queues if fills_all else 1)
    each_worker_has_one_queue = 2 * queues == workers
    return sum(busy_queues) if each_worker_has_one_queue else max(busy_queues)


def _rss(case: Case, port: Port) -> Rss:
    # For the other DUTs, `rdma` means DPDK's mlx5 driver.
    return port.limits.family.rss("mlx5" if case.driver == "rdma" and case.dut != "vpp" else case.driver)


def _hashed_flows(case: Case, port: Port, side: int, traffic: dict[str, Any], rss: Rss) -> float:
    """Count the flows that this port's hash can tell apart."""
    if not rss.addresses or case.test.runs_programs:
        return 1
    if case.test.traffic.profile:  # Its author is trusted to send enough.
        return math.inf
    parsed = parse_traffic(traffic)
    limits = [_flows_from_tg(parsed, parsed.directions[side], rss)]
    if case.path.peer(port) not in case.path.tg_ports:  # The other DUT may have put them in tunnels.
        limits.append(case.test.most("flows"))
        if not rss.udp_ports:
            limits.append(case.test.most("address_pairs"))
    return min(limit for limit in limits if limit)


def _flows_from_tg(traffic: Traffic, direction: Direction, rss: Rss) -> int:
    if tunnel := direction.tunnel:  # All are between the same two addresses.
        source_ports = VXLAN_SOURCE_PORTS if tunnel.kind == "vxlan" else tunnel.vni.count
        return source_ports if rss.udp_ports else 1
    if shape := traffic.transactions:
        clients = traffic.directions[0].src_ip.count
        sees_ports = rss.udp_ports if shape.protocol == "udp" else rss.tcp_ports
        return clients * shape.ports if sees_ports else clients
    if len(direction.vlans) > 1:  # Intel's cards find no IP header behind two tags.
        return 1
    sources, destinations = direction.src_ip.count, direction.dst_ip.count
    if direction.protocol == UDP and rss.udp_ports:
        return math.lcm(sources * direction.src_port.count, destinations * direction.dst_port.count)
    return math.lcm(sources, destinations)
