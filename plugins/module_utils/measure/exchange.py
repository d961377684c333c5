"""Sending given frames, and capturing whatever arrives."""

from __future__ import annotations

from typing import Any

from ..errors import BenchError
from ..values import integer, listed, mapping, number
from .meter import Meter
from .session import Session

MAX_FRAMES = 1000


class ExchangeSession(Session):
    method = "functional"
    sends_load = False  # Nothing is sent but the frames that were given.

    def __init__(self, params: dict[str, Any]) -> None:
        super().__init__({**params, "max_load_pps": params.get("max_load_pps") or 1})
        if not self.generator.captures:
            raise BenchError(f"the {self.generator.spec['type']} generator cannot send and capture single frames")
        self.parameters = {}
        self._listen_s = number(params["listen_s"], "listen_s", "s", high=60)
        self._frames = [_frame(item) for item in listed(params.get("frames"))]
        if len(self._frames) > MAX_FRAMES:
            raise BenchError(f"frames takes {MAX_FRAMES:,} at most")

    @property
    def estimate_s(self) -> float:
        return 2 * self._listen_s

    def measure(self, meter: Meter) -> tuple[dict[str, Any], float]:
        captured = []
        for port in (0, 1):  # In turn, so that a reply finds the session that the first port's frame made.
            frames = [frame for own, frame in self._frames if own == port]
            if frames or not port:
                captured += self.generator.exchange(port, frames, self._listen_s)[:MAX_FRAMES]
        return {"captured": [{"port": port, "frame": frame.hex()} for port, frame in captured]}, self.min_load


def _frame(item: object) -> tuple[int, bytes]:
    spec = mapping(item, "an item of frames", ("port", "frame"))
    try:
        frame = bytes.fromhex(str(spec.get("frame")))
    except ValueError:
        raise BenchError("an item of frames needs a frame in hexadecimal") from None
    return integer(spec.get("port", 0), "a frame's port", high=1), frame.ljust(60, b"\0")
