"""How each direction's frames must come back: the option `arrival`, and what the traffic implies without it."""

from __future__ import annotations

import ipaddress
import statistics
from dataclasses import dataclass

from ..errors import BenchError
from ..generators.traffic import Direction, Traffic
from ..values import flag, listed, mapping, number

PADDING_BYTES = 16  # A tunnel pads to its cipher's block, and its sender may choose how.
ESP_BYTES = (32, 64, 96, 128)  # Give or take that padding, all that ESP and its outer headers may add.


@dataclass(frozen=True)
class Arrival:
    sizes: tuple[int, ...] = ()  # As they leave, with tags and tunnel. Empty if they are not known, as a profile's.
    frame_bytes: tuple[float, ...] = ()  # The mean sizes that are right at the far port. If empty, the size as sent.
    slack_bytes: float = 0.0
    routed: bool = False
    network: ipaddress.IPv4Network | ipaddress.IPv6Network | None = None

    @property
    def planned_bytes(self) -> float | None:
        return statistics.fmean(self.sizes) if self.sizes else None

    def growths(self, sent_bytes: float) -> list[float]:
        """Return each number of bytes that the DUT may add to frames of this mean size. It is negative if it strips."""
        return [size - (self.planned_bytes or sent_bytes) for size in self.frame_bytes] or [0.0]


def parse_arrival(value: object, traffic: Traffic | None) -> tuple[Arrival, ...]:
    """Return one for each direction, and two where the directions are not known."""
    directions = traffic.directions if traffic else ()
    items, count = listed(value), len(directions) or 2
    if len(items) > count:
        raise BenchError(f"arrival has {len(items)} items, and takes one for each direction of the traffic")
    items += [{}] * (count - len(items))
    return tuple(_arrival(item, index, traffic) for index, item in enumerate(items))


def _arrival(item: object, index: int, traffic: Traffic | None) -> Arrival:
    what = f"arrival[{index}]"
    spec = mapping(item, what, ("frame_bytes", "routed", "network"))
    frame_bytes = tuple(
        number(size, f"{what}.frame_bytes", "bytes", low=64) for size in listed(spec.get("frame_bytes"))
    )
    try:
        network = ipaddress.ip_network(str(spec["network"])) if "network" in spec else None
    except ValueError:
        raise BenchError(f"{what}.network must be an IP prefix, not '{spec['network']}'") from None
    direction = traffic.directions[index] if traffic and traffic.directions else None
    routed = flag(spec.get("routed", bool(direction and direction.gateway)), f"{what}.routed")
    if not (traffic and direction):
        return Arrival(frame_bytes=frame_bytes, routed=routed, network=network)
    plain_bytes = statistics.fmean(traffic.sizes)
    frame_bytes = frame_bytes or tuple(plain_bytes + added for added in _usually_added(direction, traffic))
    padded = direction.encrypted or any(not round(size - plain_bytes, 3).is_integer() for size in frame_bytes)
    return Arrival(
        sizes=tuple(size + direction.added_bytes for size in traffic.sizes),
        frame_bytes=frame_bytes,
        slack_bytes=PADDING_BYTES if padded else 0.0,
        routed=routed,
        network=network,
    )


def _usually_added(direction: Direction, traffic: Traffic) -> list[int]:
    if direction.encrypted:
        return list(ESP_BYTES)
    added = {each.added_bytes for each in traffic.directions}
    return sorted(added if len(traffic.directions) == 2 else {0, *added})
