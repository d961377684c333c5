"""An alert for a run that ends before its report, as when it never gets its hosts or is killed."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ...module_utils.errors import BenchError
from ...module_utils.host.daemon import birth
from ..results.identity import Identity
from ..results.result import now
from ..run.keeper import detach
from ..run.workspace import Workspace
from .channels import Channel
from .events import FAILURE, Event

_POLL_S = 0.2


def _workspace() -> Workspace:
    return Workspace("dataplane-bench-report")


def expect_report(playbook: int, channels: Sequence[Channel], testbeds: str, heading: str, link: str) -> None:
    """Leave a process behind that sends an alert when the playbook ends, unless `report_made` is called first."""
    report_made()
    playbook_born = birth(playbook)
    if watcher := os.fork():
        _workspace().save((watcher, birth(watcher)), "watcher")
        return
    try:
        detach()
        text = f"The run that began at {now()[:16]} UTC ended before its report. Its log says why."
        event = Event(FAILURE, asdict(Identity(testbeds)), text, (now(),))
        log = None
        with suppress(OSError):  # With this open, whoever reads the playbook's output also waits for the alert.
            log = Path(f"/proc/{playbook}/fd/2").open("a", buffering=1)  # noqa: SIM115
        while playbook_born and birth(playbook) == playbook_born:
            time.sleep(_POLL_S)
        for channel in channels:
            try:
                channel.tell([event], heading, link)
            except BenchError as error:
                with suppress(OSError):
                    print(error, file=log)
    finally:
        os._exit(0)


def report_made() -> None:
    watcher, born = _workspace().load("watcher") or (0, None)
    if born and birth(watcher) == born:
        with suppress(ProcessLookupError):
            os.kill(watcher, signal.SIGKILL)
