"""A measurement as a detached process, followed through a folder of files.

journal    JSON lines of progress, then the result. Locked until the result is there.
heartbeat  Touched by each poll. Locked for as long as the worker lives.
answer     The controller's to an errand. The journal is unlocked until it is there.
stop       Asks the worker to end.
"""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import BenchError
from ..host.daemon import RUN_DIR_VARIABLE, WORKER, Daemon, stop_worker
from ..host.leases import own_lease
from .meter import InterruptedTrialError, Pending

SILENCE_S = 10.0
PATIENCE_S = 300.0


class Journal:
    def __init__(self, run_dir: str | None = None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=f"{WORKER}-" if run_dir else "dataplane-bench-", dir=run_dir))
        self._lease = own_lease()
        self._file = (self.folder / "journal").open("w", buffering=1)
        self._heartbeat = (self.folder / "heartbeat").open("w")
        for file in (self._file, self._heartbeat):
            fcntl.flock(file, fcntl.LOCK_EX)

    def say(self, text: str) -> None:
        self._file.write(json.dumps({"progress": text}) + "\n")

    def ask(self, errand: str, values: dict[str, int]) -> Pending:
        answer = self.folder / "answer"
        answer.unlink(missing_ok=True)
        self._file.write(json.dumps({"errand": errand, "values": values}) + "\n")
        fcntl.flock(self._file, fcntl.LOCK_UN)  # Which ends the controller's poll.

        def pending() -> str | None:
            if not answer.exists():
                return None
            fcntl.flock(self._file, fcntl.LOCK_EX)
            given = json.loads(answer.read_text())
            if "error" in given:
                raise BenchError(given["error"])
            return str(given["output"])

        return pending

    def finish(self, result: dict[str, Any]) -> None:
        """Publish the result. Only the first call counts."""
        if not self._file.closed:
            self._file.write(json.dumps({"result": result}, allow_nan=False) + "\n")
            self._file.close()

    def watch(self) -> None:
        if self._silence_s() > SILENCE_S:
            raise InterruptedTrialError

    def await_return(self) -> None:
        if self._file.closed:
            raise SystemExit
        self.say("the controller fell silent; traffic is stopped and this trial will be repeated")
        while (silence_s := self._silence_s()) > SILENCE_S:
            if silence_s > PATIENCE_S:
                shutil.rmtree(self.folder)
                raise SystemExit
            time.sleep(0.1)

    def _silence_s(self) -> float:
        if (self.folder / "stop").exists() or not self.folder.exists() or (self._lease and not self._lease.exists()):
            raise SystemExit
        return time.time() - os.fstat(self._heartbeat.fileno()).st_mtime


def detach(work: Callable[[Journal], None]) -> str:
    """Start the work in a session of its own, and return its folder."""
    run_dir = os.environ.get(RUN_DIR_VARIABLE)
    if run_dir:  # The controller may not have heard that an earlier one started.
        stop_worker(Path(run_dir))
    journal = Journal(run_dir)
    if pid := os.fork():
        if run_dir:
            Daemon(Path(run_dir), WORKER).adopt(pid)
        return str(journal.folder)
    try:
        os.setsid()
        for stream in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Unwinding stops the traffic.
        work(journal)
    except Exception as error:
        cause = str(error) if isinstance(error, BenchError) else traceback.format_exc(limit=-3)
        journal.finish({"failed": True, "msg": cause})
    finally:
        os._exit(0)
