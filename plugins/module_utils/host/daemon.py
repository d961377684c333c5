"""The one launcher for the long-lived processes of a run. It needs no systemd."""

from __future__ import annotations

import fcntl
import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import BenchError
from .shell import read, wait_until

RUN_ROOT = Path("/run/dataplane-bench")
RUN_DIR_VARIABLE = "DATAPLANE_BENCH_RUN_DIR"
"""In a module's environment, the folder of the node that it works for."""
WORKER = "worker"


def run_folder(path: str | Path) -> Path:
    """Make a folder that no other user can read or replace."""
    folder = Path(path)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise BenchError(f"{folder} must belong to this user alone, with mode 0700")
    return folder


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        fcntl.flock(handle, fcntl.LOCK_UN)  # A child that was forked meanwhile would keep it.
        os.close(handle)


def stop_worker(folder: Path) -> bool:
    """End a node's measurement, and remove its journal."""
    was_running = Daemon(folder, WORKER).stop()
    for journal in folder.glob(f"{WORKER}-*"):
        shutil.rmtree(journal, ignore_errors=True)
    return was_running


def birth(pid: int | str) -> str | None:
    """Return a live process's start time, which tells it from a later one with its id."""
    fields = read(Path(f"/proc/{pid}/stat")).rpartition(")")[2].split()
    if not fields or (fields[0] == "Z" and fields[17] == "1"):  # Other threads may still hold its ports.
        return None
    return fields[19]


class Daemon:
    def __init__(self, folder: Path, name: str) -> None:
        self.name, self.log = name, folder / f"{name}.log"
        self._record, self._input = folder / f"{name}.pid", folder / f"{name}.in"

    @property
    def pid(self) -> int | None:
        pid, _, born = read(self._record).partition(" ")
        return int(pid) if born and birth(pid) == born else None

    @property
    def crashed(self) -> bool:
        """Say whether it ended without being stopped. One that is dying gets a moment to write its backtrace."""
        return self._record.exists() and wait_until(lambda: not self.pid, 0.5)

    def start(
        self, argv: Sequence[object], ready: Callable[[], object], timeout_s: float, cwd: str | None = None
    ) -> None:
        """Replace any earlier process of this name, and wait until the new one is ready."""
        process = self.launch(argv, cwd)
        in_time = wait_until(lambda: process.poll() is not None or ready(), timeout_s)
        if process.poll() is not None or not in_time:
            what = "ended while starting" if in_time else f"was not ready in {timeout_s:g} s"
            self.stop()
            raise BenchError(f"{self.name} {what}. Its log ends:\n{self.tail()}")

    def launch(self, argv: Sequence[object], cwd: str | None = None) -> subprocess.Popen[bytes]:
        self.stop()
        words = [str(word) for word in argv]
        self._input.unlink(missing_ok=True)
        os.mkfifo(self._input)
        # Opened for writing too, so that the process never reads an end of file.
        with self.log.open("w") as log, self._input.open("r+b", 0) as stdin:
            try:
                process = subprocess.Popen(words, 0, None, stdin, log, log, cwd=cwd, start_new_session=True)
            except OSError as error:
                raise BenchError(f"cannot start {words[0]}: {error.strerror}") from None
        self.adopt(process.pid)
        return process

    def adopt(self, pid: int) -> None:
        """Note a new process, or end it: on a full disk nobody could find it again."""
        try:
            self._record.write_text(f"{pid} {birth(pid)}")
        except OSError:
            os.kill(pid, signal.SIGKILL)
            raise

    def stop(self, signum: int = signal.SIGTERM) -> bool:
        """End the process and its group, and say whether it was running."""
        pid = self.pid
        if pid:
            for each, patience_s in ((signum, 10), (signal.SIGKILL, 30)):
                with suppress(ProcessLookupError):
                    os.killpg(pid, each)
                wait_until(lambda: not self.pid, patience_s, 0.005)
        self._record.unlink(missing_ok=True)
        return bool(pid)

    def tell(self, line: str) -> None:
        """Type a line on the process's standard input."""
        with self._input.open("r+b", 0) as stdin:
            stdin.write(line.encode() + b"\n")

    def tail(self, lines: int = 20) -> str:
        return "\n".join(self.log.read_text(errors="replace").splitlines()[-lines:]) if self.log.exists() else ""
