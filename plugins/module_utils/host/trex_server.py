"""Starting and stopping a TRex server.

The server's binary is run directly, because TRex's own launcher stops firewalld and kills processes by name.
"""

from __future__ import annotations

import fcntl
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import BenchError
from .daemon import Daemon, run_folder
from .shell import read, run
from .trex_ports import take_ports
from .trex_release import check_release
from .undo import Undo

PUBLISHER_PORT, RPC_PORT = 4500, 4501
TABLE = "dataplane_bench_trex"
_PREFIX = re.compile(r"""^[\s-]*prefix\s*:\s*["']?([\w.-]+)""", re.MULTILINE)
# TRex listens on every address and asks nobody for a password.
_PRIVATE = f"""table inet {TABLE} {{
  chain input {{
    type filter hook input priority -10
    iifname != "lo" tcp dport {{ {PUBLISHER_PORT}, {RPC_PORT} }} drop
  }}
}}
"""


class TrexServer:
    def __init__(self, folder: Path) -> None:
        self._daemon = Daemon(folder, "trex")
        self._undo = Undo(folder, "trex")
        self._config = folder / "trex_cfg.yaml"
        self._started_with = folder / "trex.json"

    def is_running(self, wanted: dict[str, Any] | None = None) -> bool:
        return bool(self._daemon.pid) and (wanted is None or json.loads(read(self._started_with, "{}")) == wanted)

    def start(self, wanted: dict[str, Any]) -> None:
        """Start from `dir` with the text `config`, on the ports at `pci`, with extra `arguments`."""
        directory = wanted["dir"]
        check_release(Path(directory))
        self.stop()
        if listening := _listening():
            raise BenchError(f"TRex's control ports are owned by someone else ({listening}); stop that server first")
        try:
            card_arguments = take_ports(self._undo, wanted["pci"]) if wanted["pci"] else []
            if card_arguments:
                check_release(Path(directory), card_arguments)
            self._undo.later("nft", "delete", "table", "inet", TABLE)
            run("nft", "-f", "-", stdin=_PRIVATE)
            self._config.write_text(wanted["config"])
            argv = ["./_t-rex-64", "-i", "--cfg", self._config, "--hdrh", "--iom", 0, "--no-key", *wanted["arguments"]]
            argv += [argument for argument in card_arguments if argument not in argv]
            os.environ["LD_LIBRARY_PATH"] = directory
            self._daemon.start(argv, lambda: f":{RPC_PORT}" in _listening(), 180, cwd=directory)
        except BenchError:
            self.stop()
            raise
        self._started_with.write_text(json.dumps(wanted))

    def stop(self) -> bool:
        self._started_with.unlink(missing_ok=True)
        was_running = self._daemon.stop()
        if prefix := _PREFIX.search(read(self._config)):
            remove_hugepage_files(prefix[1])
        return self._undo.replay() or was_running


def remove_hugepage_files(prefix: str, mounts: Path = Path("/proc/mounts")) -> None:
    """Free the hugepages that TRex leaves behind, however it ended. Each file holds one."""
    folders = [line.split()[1] for line in read(mounts).splitlines() if line.split()[2] == "hugetlbfs"]
    for file in (file for folder in folders for file in Path(folder).glob(f"{prefix}map_*")):
        # DPDK locks the files that it uses, so those of another server with this prefix stay.
        with suppress(BlockingIOError, FileNotFoundError), file.open("rb") as handle:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            file.unlink()


def _listening() -> str:
    lines = run("ss", "-Hltnp", f"sport = :{PUBLISHER_PORT} or sport = :{RPC_PORT}").splitlines()
    return "; ".join(re.sub(r"^(\S+\s+){3}|\s\S+:\*", "", line).strip() for line in lines)


def running_arguments(rpc_port: int) -> list[str] | None:
    """Return the arguments of the server that listens on this port, which no request of its API reports."""
    owner = re.search(r'"_t-rex-64[^"]*",pid=(\d+)', run("ss", "-Hltnp", f"sport = :{rpc_port}"))
    if not owner:
        return None
    words = read(Path(f"/proc/{owner[1]}/cmdline")).rstrip("\0").split("\0")[1:]
    # The configuration's path says nothing of how the server runs, and differs between testbeds.
    return [word for word, before in zip(words, ["", *words]) if "--cfg" not in (word, before)]


def control_trex(params: dict[str, Any], check_mode: bool) -> dict[str, Any]:
    server = TrexServer(Path(params["run_dir"]) if check_mode else run_folder(params["run_dir"]))
    if params["state"] == "stopped":
        return {"changed": server.is_running() if check_mode else server.stop()}
    wanted = {key: params[key] for key in ("dir", "config", "pci", "arguments")}
    changed = not server.is_running(wanted)
    if changed and not check_mode:
        server.start(wanted)
    return {"changed": changed}
