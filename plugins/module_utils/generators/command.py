"""The command generator: any program that answers one JSON line for each trial."""

from __future__ import annotations

import json
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any

from ..errors import BenchError
from ..values import flag, integer, mapping, number
from .base import Counts, Generator, Request, Volume, Watch
from .masking import masked, secrets_in
from .traffic import Traffic

MAX_ANSWER_BYTES = 1 << 20
READ_CHARACTERS = (
    8192  # Of what the program printed. Far more than is shown, so that no secret is cut before it is masked.
)


class CommandGenerator(Generator):
    options = ("argv", "env", "stops_early", "tolerance_s", "timeout_s")
    measures_latency = False

    def __init__(self, spec: dict[str, Any], traffic: Traffic | None) -> None:
        super().__init__(spec, traffic)
        if not isinstance(spec.get("argv"), list) or not spec["argv"]:
            raise BenchError("the command generator needs argv: a list of the program and its arguments")
        self._argv = [str(word) for word in spec["argv"]]
        self._env = _environment(spec.get("env"))
        self.stops_early = flag(spec.get("stops_early", False), "generator.stops_early")
        self._tolerance_s = number(spec.get("tolerance_s", 10e-6), "generator.tolerance_s", "s", high=1)
        self._timeout_s = number(spec.get("timeout_s", 60), "generator.timeout_s", "s")
        self._name = os.path.basename(self._argv[0])
        self._process: subprocess.Popen[bytes] | None = None

    def open(self, cleanup: ExitStack) -> dict[str, Any]:
        printed = tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", newline="")  # noqa: SIM115
        self._stderr = cleanup.enter_context(printed)
        cleanup.callback(self._stop)
        return {"program": self._name}  # Its arguments may hold a password.

    def send(self, request: Request, watch: Watch) -> Counts:
        question = {"load_pps": request.load_pps, "duration_s": request.duration_s}
        if request.max_lost is not None:
            question["max_lost"] = request.max_lost
        try:
            line = self._ask(json.dumps(question), request.duration_s, watch)
        except BaseException:
            self._stop()  # The protocol has no other way to end a trial.
            raise
        try:
            answer = json.loads(line)
            offered, forwarded = (integer(answer[key], key, low=-float("inf")) for key in ("offered", "forwarded"))
            actual_s = number(answer["duration_s"], "duration_s", low=1e-9)
            sent_volume = _volume(answer, "offered_bytes", offered)
            received_volume = _volume(answer, "forwarded_bytes", forwarded)
        except (ValueError, KeyError, TypeError, BenchError):
            shown = self._masked(line[:READ_CHARACTERS]).strip()[:200]
            raise self._error(f"answered {shown!r}, not a JSON line with offered, forwarded and duration_s") from None
        return Counts(
            offered=(offered,),
            forwarded=(forwarded,),
            actual_s=actual_s,
            tolerance_s=self._tolerance_s,
            sent_volume=sent_volume,
            received_volume=received_volume,
        )

    def _ask(self, question: str, duration_s: float, watch: Watch) -> str:
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):  # Reading tells how it ended.
            process.stdin.write(question.encode() + b"\n")
        deadline, answer = time.monotonic() + duration_s + self._timeout_s, b""
        while not answer.endswith(b"\n") and len(answer) < MAX_ANSWER_BYTES:
            watch()
            if time.monotonic() > deadline:
                raise self._error(
                    f"did not answer within {self._timeout_s:g} s of the trial's end; does it flush its output?"
                )
            if select.select([process.stdout], [], [], 0.2)[0]:
                if not (chunk := process.stdout.read(65536)):
                    raise self._error("ended without an answer")
                answer += chunk
        return answer.decode(errors="replace")

    def _start(self) -> subprocess.Popen[bytes]:
        pipe, env = subprocess.PIPE, {**os.environ, **self._env}
        try:
            return subprocess.Popen(
                self._argv, bufsize=0, stdin=pipe, stdout=pipe, stderr=self._stderr, env=env, start_new_session=True
            )
        except OSError as error:
            raise BenchError(f"cannot start the generator '{self._argv[0]}': {error.strerror}") from None

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            process.stdin.close()
            for signum, patience_s in ((0, 1), (signal.SIGTERM, 2), (signal.SIGKILL, 1)):
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, signum)
                    process.wait(patience_s)

    def _masked(self, text: str) -> str:
        """A program that refuses its arguments repeats them. A script's words and a file's name are no password."""
        arguments = [word for word in self._argv[1:] if not os.path.exists(word)]
        parts = [part for word in arguments if len(word.split()) == 1 for part in secrets_in(word)]
        return masked(text, self._env, secrets=[*arguments, *parts])

    def _error(self, what: str) -> BenchError:
        self._stderr.seek(0)
        printed = self._masked(self._stderr.read()[-READ_CHARACTERS:])[-500:]
        return BenchError(f"the generator '{self._name}' {what} {printed}".strip())


def _volume(answer: dict[str, Any], key: str, frames: int) -> tuple[Volume, ...]:
    if answer.get(key) is None:
        return ()
    return (Volume(frames=frames, bytes=integer(answer[key], key)),)


def _environment(value: object) -> dict[str, str]:
    """No error here shows a name or a value: `{TOKEN=x}` is a name to YAML."""
    env = {name: str(item) for name, item in mapping(value, "generator.env").items()}
    names = [str(name) for name in value] if isinstance(value, Mapping) else []
    if any(not name or "=" in name or "\0" in name for name in names):
        raise BenchError("a name in generator.env is empty or holds '='; write each as NAME: value")
    if any("\0" in item for item in env.values()):
        raise BenchError("a value in generator.env holds a zero byte, which no environment can")
    return env
