"""TRex's port counters over one trial."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..host.cards import Family
from .base import Volume
from .traffic import FCS_BYTES, VLAN_BYTES

_NAMES = ("opackets", "ipackets", "obytes", "ibytes", "ierrors")
_TREX_COUNTER_BITS = 64


class PortCounters:
    """What the ports have counted since this was made, by direction. Each update is one exchange with the server.

    A card's count of received frames may wrap, so update it several times a second under load.
    """

    def __init__(
        self, read: Callable[[], Mapping[int, Any]], families: Mapping[int, Family], senders: Sequence[int]
    ) -> None:
        self._read, self._families = read, families
        self._senders = senders
        self._receivers = [other for sender in senders for other in families if other != sender]
        self._gained: dict[int, Counter[str]] = {port: Counter() for port in families}
        self._latest = read()

    def update(self) -> PortCounters:
        before, self._latest = self._latest, self._read()
        for port, family in self._families.items():
            step = {name: _signed(self._latest[port][name] - before[port][name]) for name in _NAMES}
            jump = _jump(step["ipackets"], family.trex.rx_counter_bits)
            step["ipackets"] -= jump
            step["ibytes"] -= jump * FCS_BYTES  # TRex adds an FCS for each frame that it believes it has received.
            self._gained[port].update(step)
        return self

    @property
    def sent(self) -> tuple[int, ...]:
        return tuple(self._gained[port]["opackets"] for port in self._senders)

    @property
    def received(self) -> tuple[int, ...]:
        return tuple(self._gained[port]["ipackets"] for port in self._receivers)

    @property
    def missing(self) -> int:
        return sum(self.sent) - sum(self.received)

    @property
    def dropped(self) -> int:
        return sum(self._gained[port]["ierrors"] for port in self._receivers)

    def sent_volume(self) -> tuple[Volume, ...]:
        return tuple(self._volume(port, "opackets", "obytes", FCS_BYTES) for port in self._senders)

    def received_volume(self) -> tuple[Volume, ...]:
        if self.dropped:  # Intel's cards count the bytes of the frames that they drop, but not the frames.
            return ()
        # A VF or a virtual card may also take a tag off before it counts.
        return tuple(self._volume(port, "ipackets", "ibytes", FCS_BYTES + VLAN_BYTES) for port in self._receivers)

    def _volume(self, port: int, frames: str, octets: str, doubt_bytes: int) -> Volume:
        """TRex adds the FCS to most drivers' counts, and some of those have counted it already."""
        gained, exact = self._gained[port], self._families[port].trex.counts_bytes_exactly
        return Volume(frames=gained[frames], bytes=gained[octets], slack_bytes=0 if exact else doubt_bytes)


def _signed(step: int) -> int:
    """TRex's counters are unsigned, so one that falls below zero reads as a huge number."""
    half = 1 << (_TREX_COUNTER_BITS - 1)
    return (step + half) % (2 * half) - half


def _jump(step: int, bits: int) -> int:
    """Return how much of a step comes from a register of this width that wrapped (trex-core issue 1083).

    The count adds one register and subtracts another, so it can jump either way, and can fall by a few frames.
    """
    whole = 1 << bits
    if -whole // 2 <= step < whole:
        return 0
    return step // whole * whole
