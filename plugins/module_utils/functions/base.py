"""What every runtime does: start a test's functions side by side, watch them, and remove them."""

from __future__ import annotations

import os
import re
import shutil
import time
import zlib
from abc import ABC, abstractmethod
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import BenchError
from ..host.daemon import Daemon, run_folder
from ..host.shell import read, run, wait_until
from ..host.undo import Undo
from .image import build_root

Function = dict[str, Any]
LOG_LINES = 30


class Runtime(ABC):
    """`spec` comes from the plan. A function's script takes its CPUs as arguments, the main thread's first."""

    def __init__(self, folder: Path, spec: dict[str, Any]) -> None:
        self.folder, self.spec = folder, spec
        self.functions: list[Function] = spec["each"]
        self.links = folder / "links"  # Sockets and scripts, which functions see as /links.
        self.scratch = folder.with_name(f"image-{zlib.crc32(bytes(folder)):08x}")  # Podman takes no long path.
        self.undo = Undo(folder, "functions")

    @abstractmethod
    def command(self, function: Function) -> list[object]:
        """Return the words that run a function in the foreground."""

    def prepare(self) -> None:
        """Make the image. The vswitch may not be running yet."""
        run_folder(self.links)
        for function in self.functions:
            (self.links / f"{function['name']}.sh").write_text(function["script"])

    def build_root(self, tools: Collection[str] = ()) -> Path:
        self.undo.later("umount", "--lazy", run_folder(self.scratch))
        run("mount", "-t", "tmpfs", "-o", "mode=700", "tmpfs", self.scratch)  # Nothing may be run from /run itself.
        build_root(self.scratch / "root", self.spec["program"], self.spec["path"], tools)
        return self.scratch / "root"

    def start(self, vswitch: int | None, workers: list[int]) -> float:
        """Return the seconds until all were forwarding. The vswitch has its links by now."""
        started, timeout_s = time.monotonic(), self.spec["timeout_s"] * (5 if self.spec["emulated"] else 1)
        self.launch()
        wait_until(lambda: not self._unready() or self.ended(), timeout_s, 0.05)
        self.check()
        if late := self._unready():
            raise self._failure(late[0], f"was not ready in {timeout_s:g} s")
        self.settle()
        if self.spec["cfsrr1"]:
            _make_realtime(vswitch, workers)
            for function in self.functions:
                _make_realtime(self.daemon(function).pid, function["cpus"][1:])
        return round(time.monotonic() - started, 2)

    def launch(self) -> None:
        for function in self.functions:  # Otherwise they would all start on the few CPUs that are not isolated.
            apart = [] if self.spec["shared_cpus"] else ["taskset", "--cpu-list", function["cpus"][0]]
            self.daemon(function).launch([*apart, *self.command(function)])

    def settle(self) -> None:  # noqa: B027
        """Do what must wait until the functions are ready."""

    def ended(self) -> list[tuple[Function, str]]:
        """List the functions that are gone, each with what became of it."""
        return [(function, "has ended") for function in self.functions if not self.daemon(function).pid]

    def check(self) -> None:
        for function, fate in self.ended():
            raise self._failure(function, fate)

    def end(self, function: Function) -> None:
        self.daemon(function).stop()

    def stop(self) -> None:
        with ThreadPoolExecutor(len(self.functions)) as pool:
            list(pool.map(self.end, self.functions))
        self.undo.replay()
        for file in self.folder.glob("function-*"):
            file.unlink()
        for folder in (self.links, self.scratch):
            shutil.rmtree(folder, ignore_errors=True)

    def ask(self, line: str, timeout_s: float) -> str:
        """Have the first function run a command, and return what it printed. Its script must end in a shell."""
        first = self.functions[0]
        seen = len(self.log(first))
        self.daemon(first).tell(f"{line}; echo done with $?")
        if not wait_until(lambda: re.search(r"done with \d", self.log(first)[seen:]), timeout_s, 0.05):
            self.check()
            raise self._failure(first, f"did not end '{line}' in {timeout_s:g} s")
        return self.log(first)[seen:].replace(line, "")

    def daemon(self, function: Function) -> Daemon:
        return Daemon(self.folder, f"function-{function['name']}")

    def label(self, function: Function) -> str:
        """Return a name that is the function's own on the whole machine."""
        return re.sub(r"[^a-z0-9]+", "-", f"dpb-{self.folder.name[-40:]}-{function['name']}".lower())

    def log(self, function: Function) -> str:
        return self.daemon(function).tail(1 << 30)

    def _unready(self) -> list[Function]:
        return [function for function in self.functions if self.spec["ready"] not in self.log(function)]

    def _failure(self, function: Function, fate: str) -> BenchError:
        tail = "\n".join([line for line in self.log(function).splitlines() if line.strip()][-LOG_LINES:])
        log = f"Its console log ends:\n{tail}" if tail else "Its console log is empty"
        return BenchError(f"the function {function['name']} ({self.spec['runtime']}) {fate}. {log}")


def threads_of(pid: int | None) -> dict[int, str]:
    return {int(task.name): read(task / "comm") for task in Path(f"/proc/{pid}/task").glob("*")}


def _make_realtime(pid: int | None, cpus: Collection[int]) -> None:
    """Give the threads that are pinned to these CPUs the policy that CSIT calls cfsrr1."""
    for thread in threads_of(pid):
        with suppress(ProcessLookupError):
            if os.sched_getaffinity(thread) <= set(cpus):
                os.sched_setscheduler(thread, os.SCHED_RR, os.sched_param(1))
