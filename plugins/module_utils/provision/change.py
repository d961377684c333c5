"""One difference between a host and what is wanted. Check mode, diffs, drift and real runs all read the same list."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ..errors import BenchError


@dataclass(frozen=True)
class Change:
    what: str
    found: str
    wanted: str
    make: Callable[[], object]
    disturbs: tuple[str, ...] = ()  # The PCI devices that it resets or takes from their driver.

    def __str__(self) -> str:
        return f"{self.what} is {self.found or 'not set'}, and was provisioned as {self.wanted or 'not set'}"


def write(path: Path, value: object) -> None:
    """Set a value in sysfs or procfs."""
    try:
        path.write_text(str(value))
    except OSError as error:
        raise BenchError(f"the kernel refused {value} for {path}: {error.strerror}") from None


def file_change(path: Path, text: str, then: Callable[[], object] = lambda: None) -> list[Change]:
    """Give a file this text, or remove it if there is none."""
    found = path.read_text() if path.exists() else ""

    def make() -> None:
        replace_file(path, text)
        then()

    return [Change(str(path), found, text, make)] if found != text else []


def replace_file(path: Path, text: str) -> None:
    try:
        if not text:
            path.unlink(missing_ok=True)
            return
        path.parent.mkdir(mode=0o755, parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.partial")
        partial.write_text(text)
        partial.chmod(0o644)
        partial.replace(path)
    except OSError as error:
        raise BenchError(f"cannot write {path}: {error.strerror}") from None


def as_diff(changes: Iterable[Change]) -> list[dict[str, str]]:
    def lines(text: str) -> str:
        return text.rstrip("\n") + "\n" if text else ""

    return [
        {"before_header": c.what, "after_header": c.what, "before": lines(c.found), "after": lines(c.wanted)}
        for c in changes
    ]
