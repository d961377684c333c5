"""Running programs on a lab host."""

from __future__ import annotations

import re
import shlex
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from ..errors import BenchError


def run(
    *argv: object,
    stdin: str | None = None,
    check: bool = True,
    timeout_s: float = 600,
    called: str | None = None,
    censor: Callable[[str], str] = str,
) -> str:
    """Return a program's output. An error quotes its words, unless it is `called` something, and what it said."""
    words = [str(word) for word in argv]
    name = called or f"'{shlex.join(words)[:200]}'"
    try:
        done = subprocess.run(
            words, input=stdin or "", capture_output=True, errors="replace", text=True, timeout=timeout_s, check=False
        )
    except (FileNotFoundError, PermissionError) as error:
        program = f"the program of {called}" if called else f"the program '{words[0]}'"
        fault = "is not installed" if isinstance(error, FileNotFoundError) else "is not executable"
        raise BenchError(f"{program} {fault}") from None
    except subprocess.TimeoutExpired:
        raise BenchError(f"{name} did not end in {timeout_s:g} s") from None
    if check and done.returncode:
        raise BenchError(f"{name} failed: {censor(done.stderr or done.stdout).strip()[-1000:]}")
    return done.stdout


def read(path: Path, default: str = "") -> str:
    """Read a file of sysfs or procfs, which may be absent or refuse to answer."""
    try:
        return path.read_text().strip()
    except OSError:
        return default


def in_libraries(prefix: Path, pattern: str) -> list[Path]:
    """Search an installed tree's library folder, which distributions name in several ways."""
    return [path for at in ("lib*", "lib/*") for path in prefix.glob(f"{at}/{pattern}")]


def wait_until(condition: Callable[[], object], timeout_s: float, every_s: float = 0.02) -> bool:
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(every_s)
    return True


def filled(text: str, values: Mapping[str, object]) -> str:
    """Put each value in place of its name in braces, and leave other braces alone."""
    return re.sub(r"\{(\w+)\}", lambda match: str(values.get(match[1], match[0])), text)
