"""What a capture shows of one direction: each frame's port, size and addresses, and which flows came back."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import dataclass

from ..generators.base import NUMBER_BYTES, Capture, Generator
from ..generators.headers import Flow, Headers, mac_text, read_headers
from ..generators.traffic import FCS_BYTES, VLAN_BYTES, Direction, Span
from .arrival import Arrival
from .failure import Fault, Kind, MeasurementError
from .sizes import ROUNDING_BYTES, size_fault


@dataclass(frozen=True)
class Frame:
    headers: Headers
    size: int  # With the FCS.
    number: bytes  # Its last bytes, which are its own if the capture is numbered.


@dataclass(frozen=True)
class Seen:
    """One direction of a capture in which no frame was wrong."""

    sent_sizes: tuple[int, ...]
    received_sizes: tuple[int, ...]
    missing: frozenset[Flow] = frozenset()  # These two are empty if frames cannot be traced to their flows.
    doubled: frozenset[Flow] = frozenset()


# A NAT rewrites one end of a flow and leaves the other, and a reflector swaps them.
_FLOW_KEYS: tuple[Callable[[Flow], Hashable], ...] = (
    lambda flow: frozenset({(flow.src_ip, flow.src_port), (flow.dst_ip, flow.dst_port)}),
    lambda flow: (flow.src_ip, flow.src_port),
    lambda flow: (flow.dst_ip, flow.dst_port),
)


def examine(capture: Capture, generator: Generator, arrivals: Sequence[Arrival]) -> list[Seen]:
    """Return what each direction showed. One wrong frame is enough to raise: noise loses frames, and alters none."""
    sent, received = _by_port(capture.sent), _by_port(capture.received)
    directions = range(len(capture.counts.offered))
    return [_OneWay(index, capture, generator, arrivals[index], sent, received).examine() for index in directions]


def _by_port(frames: Sequence[tuple[int, bytes]]) -> tuple[list[Frame], list[Frame]]:
    ports: tuple[list[Frame], list[Frame]] = ([], [])
    for port, frame in frames:
        ports[port].append(Frame(read_headers(frame), len(frame) + FCS_BYTES, frame[-NUMBER_BYTES:]))
    return ports


def _values(span: Span) -> range:
    return range(span.first, span.first + span.count)


class _OneWay:
    def __init__(
        self,
        index: int,
        capture: Capture,
        generator: Generator,
        arrival: Arrival,
        sent: Sequence[list[Frame]],
        received: Sequence[list[Frame]],
    ) -> None:
        self._index, self._capture, self._arrival = index, capture, arrival
        self._where = f" in the direction {generator.direction_name(index)}"
        directions = generator.traffic.directions if generator.traffic else ()
        self._planned: Direction | None = directions[index] if directions else None
        self._opposite: Direction | None = directions[1 - index] if len(directions) == 2 else None
        self._sent, self._sent_opposite = sent[index], sent[1 - index]
        self._at_own_port, self._at_far_port = received[index], received[1 - index]
        self._numbers = {frame.number for frame in self._sent} if capture.numbered else set()
        self._encrypted = bool(self._planned and self._planned.encrypted)
        flows = [frame.headers.flow for frame in self._sent if frame.headers.flow]
        self._protocols = {flow.protocol for flow in flows}
        self._ips: list[Container[int]] = [{ip for flow in flows for ip in (flow.src_ip, flow.dst_ip)}]
        if self._planned:
            self._protocols.add(self._planned.protocol)
            self._ips += [_values(self._planned.src_ip), _values(self._planned.dst_ip)]

    def examine(self) -> Seen:
        self._check_port()
        returned = [frame for frame in self._at_far_port if self._is_test_frame(frame)]
        self._check_sizes(returned)
        self._check_macs(returned)
        for frame in returned:
            self._check_vlans(frame.headers.vlans)
            self._check_destination(frame.headers.flow)
        sizes = tuple(frame.size for frame in self._sent), tuple(frame.size for frame in returned)
        keys = self._keys(returned) if self._capture.complete else None
        if not keys:
            return Seen(*sizes)
        sent_keys, returned_keys = keys
        sent_counts, returned_counts = Counter(sent_keys), Counter(returned_keys)
        flows = [(frame.headers.flow, key) for frame, key in zip(self._sent, sent_keys) if frame.headers.flow]
        came_back = {flow for flow, key in flows if returned_counts[key]}
        return Seen(
            *sizes,
            missing=frozenset(flow for flow, _ in flows if flow not in came_back),
            doubled=frozenset(flow for flow, key in flows if returned_counts[key] > sent_counts[key]),
        )

    def _is_test_frame(self, frame: Frame) -> bool:
        flow = frame.headers.flow
        if frame.number in self._numbers:
            return True
        if not flow:
            return False
        if self._encrypted and flow.is_esp:
            return True
        return flow.protocol in self._protocols and (self._is_own_ip(flow.src_ip) or self._is_own_ip(flow.dst_ip))

    def _is_own_ip(self, ip: int) -> bool:
        return any(ip in ips for ips in self._ips)

    def _fail(self, kind: Kind, text: str, flow: Flow | None = None) -> MeasurementError:
        return MeasurementError(Fault(kind, text, self._index, str(flow) if flow else None))

    def _check_port(self) -> None:
        is_alone = len(self._capture.counts.offered) == 1
        for frame in self._at_own_port:
            if frame.number in self._numbers or (is_alone and self._is_test_frame(frame)):
                text = f"frames{self._where} come back on the port that sent them"
                raise self._fail(Kind.WRONG_PORT, text, frame.headers.flow)

    def _check_sizes(self, returned: list[Frame]) -> None:
        arrival = self._arrival
        sizes = set(arrival.sizes) or {frame.size for frame in self._sent}
        if not sizes:
            return
        mean_bytes = arrival.planned_bytes or statistics.fmean(frame.size for frame in self._sent)
        growths = arrival.growths(mean_bytes)
        size_by_number = {frame.number: frame.size for frame in self._sent if self._numbers}
        for frame in returned:
            sent_sizes = {size_by_number[frame.number]} if frame.number in size_by_number else sizes
            right_sizes = [size + growth for size in sent_sizes for growth in growths]
            error = min(abs(size - right) for size in self._sizes_on_wire(frame) for right in right_sizes)
            if error > arrival.slack_bytes + ROUNDING_BYTES:
                raise MeasurementError(size_fault(arrival, max(sent_sizes), frame.size, self._index, self._where))

    def _sizes_on_wire(self, frame: Frame) -> tuple[int, ...]:
        """A card may take a tag off before a frame is captured. A numbered capture has put it back."""
        has_all_tags = self._opposite and len(frame.headers.vlans) >= len(self._opposite.vlans)
        if self._capture.numbered or has_all_tags:
            return (frame.size,)
        return frame.size, frame.size + VLAN_BYTES

    def _check_macs(self, returned: list[Frame]) -> None:
        """A frame is for the far port if it has that port's address, or one that the port sends from."""
        own = self._capture.port_macs[1 - self._index]
        right: list[Container[int]] = [{own}, {frame.headers.src_mac for frame in self._sent_opposite}]
        if self._opposite and self._opposite.src_mac:
            own = self._opposite.src_mac.first
            right.append(_values(self._opposite.src_mac))
        if not self._arrival.routed:  # A bridge leaves the address as it was.
            right.append({frame.headers.dst_mac for frame in self._sent})
            if self._planned and self._planned.dst_mac:
                right.append(_values(self._planned.dst_mac))
        for headers in (frame.headers for frame in returned):
            if not any(headers.dst_mac in macs for macs in right):
                text = f"frames come back{self._where} for the MAC address {mac_text(headers.dst_mac)}"
                raise self._fail(Kind.WRONG_ADDRESS, f"{text}, not {mac_text(own)}", headers.flow)

    def _check_vlans(self, vlans: tuple[int, ...]) -> None:
        if not (vlans and self._opposite and self._opposite.vlans and self._planned):
            return
        right = self._opposite.vlans if self._arrival.routed else (*self._opposite.vlans, *self._planned.vlans)
        for vlan in vlans:
            if not any(vlan in _values(span) for span in right):
                text = f"frames come back{self._where} in VLAN {vlan}, not {self._opposite.vlans[0].first}"
                raise self._fail(Kind.WRONG_ADDRESS, text)

    def _check_destination(self, flow: Flow | None) -> None:
        network = self._arrival.network
        if not (flow and network) or self._encrypted or flow.version != network.version:
            return
        destination = flow.address(flow.dst_ip)
        if not self._is_own_ip(flow.dst_ip) and destination not in network:
            text = f"frames come back{self._where} for {destination}, which is not in {network}"
            raise self._fail(Kind.WRONG_ADDRESS, text, flow)

    def _keys(self, returned: list[Frame]) -> tuple[list[Hashable], list[Hashable]] | None:
        """Return a key for each frame sent and returned, by the most that the DUT has left as it was."""
        if self._encrypted or not self._sent:
            return None
        if self._numbers:
            return [frame.number for frame in self._sent], [frame.number for frame in returned]
        if len(returned) < self._capture.counts.forwarded[self._index]:
            return None  # Some came back in a shape that is not known here.
        for key_of in _FLOW_KEYS:
            sent_keys, returned_keys = (
                [key_of(frame.headers.flow) if frame.headers.flow else None for frame in frames]
                for frames in (self._sent, returned)
            )
            if set(returned_keys) <= set(sent_keys):
                return sent_keys, returned_keys
        return None
