"""Running apt beside the host's own jobs, and with a repository that the host does not keep."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep

from ..errors import BenchError
from ..host.shell import read, run

LOCK_PATIENCE_S = 600
_INSTALL_PATIENCE_S = 3600
_SOURCES = Path("/etc/apt/sources.list.d")


def apt_get(*argv: object, wrapper: Sequence[str] = ()) -> None:
    """Wait for unattended-upgrades and the like. apt itself can wait for only one of its three locks."""
    command = [*wrapper, "env", "LC_ALL=C", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--yes", "--quiet", *argv]
    deadline = monotonic() + LOCK_PATIENCE_S
    while True:
        try:
            run(*command, timeout_s=_INSTALL_PATIENCE_S)
            return
        except BenchError as error:
            cause = str(error).rpartition("' failed: ")[2]
            if "Could not get lock" not in cause or monotonic() > deadline:
                raise BenchError(f"apt-get failed: {cause}") from None
        sleep(1)


def install(wanted: Sequence[str], options: Sequence[str] = (), wrapper: Sequence[str] = ()) -> None:
    """Install these versions or files, whether newer or older. The lists are refreshed only if they do not suffice."""
    argv = [*options, "install", "--reinstall", "--allow-downgrades", "--no-install-recommends", *wanted]
    argv += ["-o", "Dpkg::Options::=--force-confold"]
    try:
        apt_get(*argv, "--download-only")
    except BenchError:
        with suppress(BenchError):  # One source that is out of reach need not matter.
            apt_get(*options, "update")
    apt_get(*argv, wrapper=wrapper)


class Repository:
    """A repository that only our own commands see. Its settings are in `folder`, so they go when that does."""

    def __init__(self, folder: Path, *, url: str, suite: str, key: bytes, login: tuple[str, str] | None) -> None:
        self._folder, self._url = folder, url
        folder.mkdir(mode=0o755)
        key_file = folder / ("key.asc" if key.lstrip().startswith(b"-----") else "key.gpg")
        key_file.write_bytes(key)
        key_file.chmod(0o644)  # apt verifies as an unprivileged user.
        self._list = folder / "dataplane-bench.list"
        self._list.write_text(f"deb [signed-by={key_file}] {url} {suite} main\n")
        self._common = ["-o", "APT::Get::List-Cleanup=false"]  # The lists of the host's own sources stay.
        if login:
            (folder / "auth.conf").touch(mode=0o600)
            (folder / "auth.conf").write_text(f"machine {url} login {login[0]} password {login[1]}\n")
            self._common += ["-o", f"Dir::Etc::netrc={folder}/auth.conf"]

    def versions(self, packages: Sequence[str]) -> dict[str, list[str]]:
        """Return what it offers of each package, the newest first."""
        alone = [*self._common, "-o", f"Dir::Etc::SourceList={self._list}", "-o", "Dir::Etc::SourceParts=/dev/null"]
        apt_get(*alone, "update", "-o", "APT::Update::Error-Mode=any")
        offered: dict[str, list[str]] = {}
        listing = run("apt-cache", *alone, "madison", *packages)
        for package, version in re.findall(r"^ *(\S+) \| +(\S+) \|", listing, re.MULTILINE):
            offered.setdefault(package, []).append(version)
        return offered

    def beside_the_hosts_own(self) -> list[str]:
        """Return the options that add it to the host's sources. apt refuses one source twice with two keys."""
        parts = self._folder / "sources.list.d"
        parts.mkdir()
        for file in (*_SOURCES.glob("*"), self._list):
            if file == self._list or self._url not in read(file):
                (parts / file.name).symlink_to(file)
        return [*self._common, "-o", f"Dir::Etc::SourceParts={parts}"]
