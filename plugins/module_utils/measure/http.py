"""The method `http`: connections and requests a second, as wrk's clients see them."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

from ..errors import BenchError
from ..generators.wrk import ERRORS, Burst, NoAnswerError, Wrk
from ..values import choice, integer, listed, number, rate_text
from .meter import InterruptedTrialError, turn
from .programs import ProgramSession, figure
from .worker import Journal

MODES = {"cps": "packets_closing", "rps": "packets_keepalive"}
"""With a connection for each request, and with connections that stay open. Each has a name for its frame rate."""
BUSY = 0.9


class HttpSession(ProgramSession):
    method = "http"

    def __init__(self, params: dict[str, Any]) -> None:
        super().__init__(params)
        connections = integer(params["connections"], "connections", low=1, high=60000)
        ports = integer(params["client_ports"], "client_ports", low=2, high=64512)
        self._warmup_s = integer(params["warmup_s"], "warmup_s", "s", high=600)
        self._tolerated = number(params["failure_ratio"], "failure_ratio", "ratio", high=0.5)
        self._wrk = Wrk(params["generator"], params.get("traffic"), connections, ports)
        self._modes = parse_modes((params.get("traffic") or {}).get("http"), "traffic.http") or tuple(MODES)
        self._turn_lock = params.get("turn_lock")
        self.parameters |= {"connections": connections, "client_ports": ports, "warmup_s": self._warmup_s}

    @property
    def estimate_s(self) -> float:
        return len(self._modes) * self.count * self.duration_s + self._warmup_s

    def measure(self, journal: Journal, cleanup: ExitStack) -> list[dict[str, Any]]:
        self.result["generator"] = self._wrk.open(cleanup)
        try:
            self._wrk.probe()
        except NoAnswerError:
            self.result["dead_path"] = True
            raise
        if self._warmup_s:
            self._trial(journal, self._modes[0], self._warmup_s, "warm-up")
        figures = []
        for mode in self._modes:
            figures += _figures(mode, [self._trial(journal, mode, self.duration_s) for _ in range(self.count)])
        self._wrk.probe()  # A server that hung in the last trial would have cost it no error.
        return figures

    def _trial(self, journal: Journal, mode: str, duration_s: int, purpose: str | None = None) -> Burst:
        while True:
            try:
                with turn(self._turn_lock, alone=True):
                    burst = self._wrk.burst(mode == "cps", duration_s, journal.watch)
                break
            except InterruptedTrialError:
                journal.await_return()
        good, failures = _good(burst), _failures(burst)
        failed = sum(failures.values())
        self.note(purpose, burst.actual_s, good + failed, good, duration_s=duration_s, mode=mode, errors=burst.errors)
        self.result["forwarded"] += good
        journal.say(f"{purpose or mode}: {rate_text(good / burst.actual_s).replace('pps', mode)}, {failed:,} failed")
        if not good or (failed > self._tolerated * (good + failed) and not purpose):
            causes = ", ".join(f"{count:,} {what}" for what, count in failures.items() if count) or "none was answered"
            raise BenchError(
                f"{failed:,} of {good + failed:,} requests failed ({causes}); the server may have gone down,"
                " or the DUT's connection table may be full"
            )
        if mode == "cps" and burst.opened < 0.99 * good:
            raise BenchError(
                f"{good:,} requests took only {burst.opened:,} connections; the server ignores 'Connection: close'"
            )
        return burst


def parse_modes(value: object, what: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(choice(mode, f"mode in {what}", MODES) for mode in listed(value)))


def _good(burst: Burst) -> int:
    return max(0, burst.replies - burst.errors["status"] - burst.errors["timeout"])


def _failures(burst: Burst) -> dict[str, int]:
    """wrk's connect errors are left out: they are its own host's, which had no port or file to give it."""
    failures = {what: burst.errors[name] for name, what in ERRORS.items() if name != "connect"}
    return {**failures, "attempts to connect with no answer": burst.unanswered}


def _figures(mode: str, bursts: list[Burst]) -> list[dict[str, Any]]:
    limit = "generator" if any(burst.errors["connect"] or burst.busy > BUSY for burst in bursts) else None
    latencies = {name: [burst.latency_us[name] for burst in bursts] for name in bursts[0].latency_us}
    latencies["max"] = [max(latencies["max"])]
    return [
        figure(mode, [_good(burst) / burst.actual_s for burst in bursts], mode, limit),
        figure(MODES[mode], [burst.frames / burst.actual_s for burst in bursts], "pps", limit),
        figure("failures", [sum(sum(_failures(burst).values()) for burst in bursts)], "requests", mode=mode),
        *(figure(f"latency_{name}", each, "us", load=mode) for name, each in latencies.items()),
    ]
