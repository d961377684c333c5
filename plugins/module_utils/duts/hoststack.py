"""Programs on VPP's own TCP, UDP and QUIC stack: those that ship with it, and others through its preload library."""

from __future__ import annotations

import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import BenchError
from ..host.daemon import Daemon
from ..host.nginx import nginx_argv
from ..host.shell import filled, in_libraries, wait_until

STREAM_FIFO_BYTES, HTTP_FIFO_BYTES = 4_000_000, 16384
MAX_HTTP_CONNECTIONS = 4000  # The preload library has 4,096 descriptors.
_VCL = """vcl {{
  app-socket-api {folder}/app_ns_sockets/default
  segment-size {segment}
  add-segment-size {segment}
  rx-fifo-size {fifo}
  tx-fifo-size {fifo}
  event-queue-size 100000
  use-mq-eventfd
}}
"""


class HostStack:
    def __init__(self, folder: Path, startup: dict[str, Any]) -> None:
        self._folder, self._prefix, self._startup = folder, Path(startup["prefix"]), startup
        self.server = Daemon(folder, "server")

    def write_page(self, body_bytes: int) -> None:
        (self._folder / "www").mkdir(exist_ok=True)
        (self._folder / "www/index.html").write_text("x" * body_bytes)

    def serve(self, line: str, show: Callable[[str], str]) -> str:
        """Have a server running, and return what it has said since the last call. `nginx` alone serves the page."""
        words, fifo = shlex.split(line), STREAM_FIFO_BYTES
        if "--one-off" in words and not wait_until(lambda: not self.server.pid, 5):
            self.server.stop()
        said = self.server.tail(400).replace("\0", "")
        if self.server.pid:  # VPP 26.06 may crash when a server ends while its connections close.
            self.server.log.write_text("")
            return said
        wait_until(lambda: "LISTEN" not in show("show session verbose"), 5)
        if words == ["nginx"]:
            size, fifo = (self._folder / "www/index.html").stat().st_size, HTTP_FIFO_BYTES
            words = nginx_argv(self._folder, [self._startup["spare_cpu"]], "80", size, MAX_HTTP_CONNECTIONS // 2)
        self.server.start(self._argv(words, fifo), lambda: "LISTEN" in show("show session verbose"), 30)
        return said

    def run(self, line: str, values: dict[str, Any]) -> str:
        """Run a client, with `{seconds}` and `{bytes}` filled in, and return all that it said."""
        words, timeout_s = shlex.split(filled(line, values)), 20 * values["seconds"] + 30
        argv, pipe = self._argv(words, STREAM_FIFO_BYTES), subprocess.PIPE
        try:
            done = subprocess.run(
                argv, input=b"", stdout=pipe, stderr=subprocess.STDOUT, timeout=timeout_s, check=False
            )
        except subprocess.TimeoutExpired as error:
            said = (error.stdout or b"").decode(errors="replace")[-500:]
            raise BenchError(f"{words[0]} did not end in {timeout_s} s; is its server down? {said}") from None
        return done.stdout.decode(errors="replace")[-60000:]

    def _argv(self, words: list[str], fifo: int) -> list[str]:
        config = self._folder / "vcl.conf"
        config.write_text(_VCL.format(folder=self._folder, segment=1 << 30, fifo=fifo))
        found = in_libraries(self._prefix, "libvcl_ldpreload.so*")
        if not found:
            raise BenchError(f"{self._prefix} has no libvcl_ldpreload.so, which is part of VPP")
        own = self._prefix / "bin" / words[0]
        program = ["stdbuf", "-oL", str(own)] if words[0].startswith("vcl_") else [f"LD_PRELOAD={found[0]}", words[0]]
        settings = [f"VCL_CONFIG={config}", f"LD_LIBRARY_PATH={found[0].parent}"]
        return ["taskset", "-c", str(self._startup["spare_cpu"]), "env", *settings, *program, *words[1:]]
