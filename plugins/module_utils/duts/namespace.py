"""The network namespace of the Linux DUT, and the programs that run in it."""

from __future__ import annotations

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from ..errors import BenchError
from ..host.shell import read, run, wait_until

_MARK = "DATAPLANE_BENCH_NAMESPACE"
_SCRIPT_TIMEOUT_S = 600


class Namespace:
    def __init__(self, folder: Path) -> None:
        self.name = f"dataplane-{folder.name}"
        self.prefix = ("ip", "netns", "exec", self.name)
        self._folder, self._log = folder, folder / "commands.log"

    def exists(self) -> bool:
        return Path("/run/netns", self.name).exists()

    def run(self, *argv: object, stdin: str | None = None) -> str:
        return run(*self.prefix, *argv, stdin=stdin)

    def run_script(self, script: str) -> None:
        """Run a block's shell commands. They write to a file, since a program left running would hold a pipe open."""
        with self._log.open("w") as output:
            try:
                done = subprocess.run(
                    [*self.prefix, "sh", "-e"],
                    input=script.encode(),
                    stdout=output,
                    stderr=output,
                    env={**os.environ, _MARK: self._mark},
                    start_new_session=True,
                    timeout=_SCRIPT_TIMEOUT_S,
                    check=False,
                )
            except subprocess.TimeoutExpired:
                raise BenchError(f"a block's commands did not end in {_SCRIPT_TIMEOUT_S} s") from None
        if done.returncode:
            raise BenchError(f"a block's commands failed: {read(self._log)[-1000:]}")

    def end_programs(self) -> None:
        """End all that a block's commands left running. One may start another meanwhile, so look until none is left."""

        def none_left() -> bool:
            programs = self._programs()
            for pid in programs:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            return not programs

        if self._log.exists() and not wait_until(none_left, 10):
            raise BenchError(f"processes {sorted(self._programs())}, which a block started, do not end")
        self._log.unlink(missing_ok=True)

    @property
    def _mark(self) -> str:
        """Embedded labs give their nodes the same names, but each has a /run of its own."""
        status = self._folder.stat()
        return f"{self.name}:{status.st_dev}:{status.st_ino}"

    def _programs(self) -> set[int]:
        """A program is ours if it is in the namespace, or has our mark. It can leave the one or clear the other."""
        pids = set(map(int, run("ip", "netns", "pids", self.name, check=False).split()))
        mark = f"{_MARK}={self._mark}".encode()
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):  # It ended meanwhile.
                if mark in (process / "environ").read_bytes().split(b"\0"):
                    pids.add(int(process.name))
        return pids
