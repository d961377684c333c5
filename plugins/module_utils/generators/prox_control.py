"""PROX's control socket. Only a question gets an answer, and a command that fails says nothing."""

from __future__ import annotations

import socket
from contextlib import ExitStack

from ..errors import BenchError
from ..values import integer

PORT = 8474


def parse_address(value: object) -> str | tuple[str, int]:
    """Read the path of a socket, `host` or `host:port`."""
    text = str(value).strip()
    if text.startswith("/"):
        return text
    host, _, port = text.rpartition(":") if ":" in text.rpartition("]")[2] else (text, "", PORT)
    if not host:
        raise BenchError(f"generator.address must be a host, host:port or the path of a socket, not '{value}'")
    return host.strip("[]"), integer(port, "the port of generator.address", low=1, high=65535)


class ProxControl:
    def __init__(self, address: str | tuple[str, int], cleanup: ExitStack) -> None:
        try:
            if isinstance(address, str):
                self._socket = cleanup.enter_context(socket.socket(socket.AF_UNIX))
                self._socket.settimeout(30)
                self._socket.connect(address)
            else:
                self._socket = cleanup.enter_context(socket.create_connection(address, 30))
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except OSError as error:
            raise BenchError(f"cannot connect to PROX at {address}: {error}") from None
        self._answers = cleanup.enter_context(self._socket.makefile("r", errors="replace"))
        self._unread = 0

    def ask(self, commands: list[str], lines: int) -> list[str]:
        """Send commands together, so that their answers are of one moment."""
        try:
            self._read()  # An exchange that a signal cut short must not answer this one.
            self._socket.sendall("".join(f"{command}\n" for command in commands).encode())
            self._unread = lines
            return self._read()
        except OSError as error:
            self._unread = 0
            raise BenchError(f"PROX does not answer: {error}") from None

    def _read(self) -> list[str]:
        lines = []
        while self._unread:
            line = self._answers.readline()
            self._unread -= 1
            if not line:
                raise ConnectionResetError("it has closed the connection")
            lines.append(line.strip())
        return lines

    def tell(self, commands: list[str]) -> None:
        self.ask(commands, 0)

    def do(self, commands: list[str]) -> None:
        """Return once these and all earlier commands have been obeyed."""
        self.ask([*commands, "version"], 1)
