"""Reading a host's network namespaces: their links and routes, and how they name one another."""

from __future__ import annotations

import ctypes
import json
import os
import re
import socket
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from .shell import run

Answer = TypeVar("Answer")
_LIBC = ctypes.CDLL(None, use_errno=True)
_CLONE_NEWNET = 0x40000000
_RTM_NEWNSID, _RTM_GETNSID, _NLM_F_REQUEST, _NETNSA_FD = 88, 90, 1, 3
# A netlink header, the address family, and one attribute that holds a number.
_NSID_MESSAGE = struct.Struct("=IHHII4xHHi")


class Namespace:
    """One namespace, held open. The caller's own has no `home`."""

    def __init__(self, descriptor: int, home: Namespace | None = None) -> None:
        self._descriptor, self._home = descriptor, home

    def ip(self, *argv: object) -> list[dict[str, Any]]:
        """Ask `ip`. A table or route that does not exist is an empty answer."""
        answer = self.run("ip", "-j", *argv).strip()
        return list(json.loads(answer)) if answer.endswith("]") else []

    def run(self, *argv: object) -> str:
        return self._inside(lambda: run(*argv, check=False))

    @cached_property
    def links(self) -> dict[str, dict[str, Any]]:
        """Each link by name, as `ip address` shows it."""
        shown = self._inside(lambda: run("ip", "-j", "address", "show"))
        return {link["ifname"]: link for link in json.loads(shown)}

    @cached_property
    def details(self) -> dict[str, list[str]]:
        """What `ip -d link` says of each link, a line an item. Some releases write broken JSON for tunnels."""
        shown = re.findall(r"^\d+: ([^:@]+)(.*)$", self.run("ip", "-o", "-d", "link", "show"), re.MULTILINE)
        return {name: [line.strip() for line in text.split("\\")] for name, text in shown}

    def id_of(self, other: Namespace) -> int | None:
        """Return the number by which links here refer to another namespace. `ip` maps only those with names."""

        def ask() -> bytes:
            request = (_NSID_MESSAGE.size, _RTM_GETNSID, _NLM_F_REQUEST, 0, 0, 8, _NETNSA_FD, other._descriptor)
            with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as sock:
                sock.send(_NSID_MESSAGE.pack(*request))
                return sock.recv(4096)

        _, kind, *_, number = _NSID_MESSAGE.unpack_from(self._inside(ask))
        return number if kind == _RTM_NEWNSID and number >= 0 else None

    def can_be_entered(self) -> bool:
        try:
            return self._inside(lambda: True)
        except PermissionError:
            return False

    def _inside(self, work: Callable[[], Answer]) -> Answer:
        if self._home is None:
            return work()
        self._home._enter()  # Never leave without the right to come back.
        self._enter()
        try:
            return work()
        finally:
            self._home._enter()

    def _enter(self) -> None:
        if _LIBC.setns(self._descriptor, _CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), "cannot enter a network namespace")


@contextmanager
def open_namespaces() -> Iterator[list[Namespace]]:
    """Give the caller's own namespace, and then each other that a process or a name keeps alive."""
    with ExitStack() as cleanup:

        def hold(path: Path) -> int:
            return cleanup.enter_context(path.open("rb")).fileno()

        own = Path("/proc/thread-self/ns/net")
        home = Namespace(hold(own))
        found = {os.stat(own).st_ino: home}
        device = os.stat(own).st_dev
        named = [*Path("/run/netns").glob("*"), *Path("/run/docker/netns").glob("*")]
        for path in (*named, *(process / "ns/net" for process in Path("/proc").glob("[0-9]*"))):
            with suppress(OSError):  # The process has ended, or is not ours to look at.
                status = os.stat(path)
                if status.st_dev == device and status.st_ino not in found:
                    found[status.st_ino] = Namespace(hold(path), home)
        yield [namespace for namespace in found.values() if namespace.can_be_entered()]
