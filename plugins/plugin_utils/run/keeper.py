"""The process on the controller that renews one lease for as long as the playbook lives, and then gives it back."""

from __future__ import annotations

import os
import shlex
import signal
import time
from contextlib import suppress
from dataclasses import dataclass

from ansible.utils.display import Display

from ...module_utils.host.daemon import birth
from ...module_utils.host.shell import wait_until
from .action import BenchAction, playbook_pid

RENEW_S = 10.0


@dataclass(frozen=True)
class Keeper:
    file: str
    pid: int
    born: str | None

    @classmethod
    def start(cls, action: BenchAction, file: str, lease_s: float) -> Keeper:
        """Fork, so that the keeper reaches the host just as the task does: by its password, jump host and become."""
        playbook = playbook_pid()
        if pid := os.fork():
            return cls(file, pid, birth(pid))
        try:
            detach()
            born = birth(playbook)
            while not wait_until(lambda: not born or birth(playbook) != born, min(RENEW_S, lease_s / 6), 0.2):
                with suppress(Exception):  # An outage may pass before the lease runs out.
                    action.shell(f"touch -c {shlex.quote(file)}")
            signal.alarm(60)
            time.sleep(0.2)  # Until a task's last command has been interrupted.
            action.shell(f"rm -f {shlex.quote(file)}")
        finally:
            os._exit(0)

    def stop(self) -> None:
        if self.born and birth(self.pid) == self.born:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)


def detach() -> None:
    os.setsid()
    Display().verbosity = 0  # Nobody reads what it says.
    for signum in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
        signal.signal(signum, signal.SIG_DFL)
    # Whoever waits for the playbook's pipes to close must not wait for this. Their numbers stay taken.
    nothing = os.open(os.devnull, os.O_RDWR)
    for name in os.listdir("/dev/fd"):
        os.dup2(nothing, int(name))
