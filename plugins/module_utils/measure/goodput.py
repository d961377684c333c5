"""The method `bps`: the data that a client on one DUT's host stack delivers to a server on another's."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from ..errors import BenchError
from ..values import number
from .errands import Errands
from .programs import ProgramSession, figure
from .worker import Journal

WRITE_BYTES = 8192
FIRST_BYTES = 1 << 19
MAX_SIZINGS = 10


@dataclass(frozen=True)
class Transfer:
    sent_bytes: int
    received_bytes: int
    actual_s: float
    timed: bool  # Its client stops after a time, and not after a number of bytes.

    @property
    def gbps(self) -> float:
        return 8e-9 * self.received_bytes / self.actual_s


class GoodputSession(ProgramSession):
    method = "bps"

    def __init__(self, params: dict[str, Any]) -> None:
        super().__init__(params)
        self._errands = Errands(params)
        self._errands.require("client", "goodput comes from a client on the DUT")

    @property
    def estimate_s(self) -> float:
        return self.count * (self.duration_s + 1)

    def measure(self, journal: Journal, _: ExitStack) -> list[dict[str, Any]]:
        size, transfers = FIRST_BYTES, list[Transfer]()
        while len(transfers) < self.count:
            output = self._errands.do("client", journal, seconds=self.duration_s, bytes=size)
            server = self._errands.do("reset", journal) if self._errands.has("reset") else ""
            transfer = parse_transfer(output, server, self._errands.censor)
            counts = transfer.timed or transfer.actual_s > self.duration_s / 2
            self.note(None if counts else "sizing", transfer.actual_s, transfer.sent_bytes, transfer.received_bytes)
            journal.say(f"{transfer.gbps:.3f} Gbps for {transfer.actual_s:.1f} s")
            if len(self.result["other_trials"]) > MAX_SIZINGS + self.count:
                raise BenchError("the client ends early, however much it is told to send")
            transfers += [transfer] if counts else []
            # A transfer that is over in a moment tells little of the rate.
            size = WRITE_BYTES * math.ceil(size * min(16, self.duration_s / transfer.actual_s) / WRITE_BYTES)
        self.result["forwarded"] = sum(each.received_bytes for each in transfers) // 9216  # Frames, at the least.
        figures = [figure("goodput", [each.gbps for each in transfers], "Gbps")]
        if '"UDP"' in output:
            lost = [100 * (1 - each.received_bytes / each.sent_bytes) for each in transfers]
            figures.append(figure("datagrams_lost", lost, "%"))
        return figures


def parse_transfer(client: str, server: str, censor: Callable[[str], str] = str) -> Transfer:
    """Read iperf3's JSON, or the text of VPP's own programs. Bytes that are only sent may still be in a buffer."""
    try:
        if sent := re.search(r"CLIENT RESULTS: Streamed (\d+) bytes", client):
            received, seconds = re.findall(r"SERVER RESULTS: Streamed (\d+) bytes\s+in (\S+) seconds", server)[-1]
            transfer = Transfer(int(sent[1]), int(received), _seconds(seconds), False)
        else:
            report = json.JSONDecoder().raw_decode(client[re.search(r'\{\s*"', client).start() :])[0]  # type: ignore[union-attr]
            if "error" in report:
                raise BenchError(f"iperf3 failed: {censor(str(report['error']))}")
            out, back = report["end"]["sum_sent"], report["end"]["sum_received"]
            transfer = Transfer(int(out["bytes"]), int(back["bytes"]), _seconds(back["seconds"]), True)
    except (ValueError, LookupError, TypeError, AttributeError):
        said = f"{censor(client).strip()[-400:]}\n{censor(server).strip()[-200:]}".strip()
        raise BenchError(f"the programs' output holds no result: {said or 'it is empty'}") from None
    if not transfer.received_bytes:
        raise BenchError("no data reached the server")
    return transfer


def _seconds(value: object) -> float:
    return number(value, "the time that the transfer took", low=1e-6)
