"""Runs on disk."""

from __future__ import annotations

import hashlib
import json
import math
import os
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from ...module_utils.errors import BenchError
from .migration import upgraded
from .result import FORMAT, Result

SCHEMA = Path(__file__).with_name("result.schema.json")


def new_run_folder(results: Path) -> Path:
    """Name a run, without making anything. Names sort by time."""
    return results / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def run_folder_of(results: Path, members: list[Result]) -> Path:
    """Name a run after its first result, so that reporting it again finds the same folder."""
    started = datetime.fromisoformat(min(member["started"] for member in members))
    return results.expanduser() / f"{started:%Y%m%d-%H%M%S}-{started.microsecond // 1000:04d}"


def check_latest(results: Path) -> None:
    latest = results / "latest"
    if latest.is_dir() and not latest.is_symlink():
        raise BenchError(f"{latest} is a directory, where a link to the newest run must go; rename or remove it")


def open_run(folder: Path) -> None:
    """Make a run's folder, and point `latest` at it."""
    check_latest(folder.parent)
    link = folder.with_name(f".latest-{secrets.token_hex(4)}")
    try:
        (folder / "tests").mkdir(parents=True, exist_ok=True)
        link.symlink_to(folder.name)
        link.replace(folder.with_name("latest"))
    except OSError as error:
        raise BenchError(f"cannot write results to {folder.parent}: {error.strerror}") from None


def result_path(folder: Path, identity: dict[str, Any]) -> Path:
    def name(*keys: str) -> str:
        return re.sub(r"[^\w.-]|^\.", "_", "-".join(filter(None, (identity[key] for key in keys))))[:190]

    tag = f"-{name('tag')}" if identity.get("tag") else ""

    repeat = f"-{identity['repeat']}" if identity["repeat"] > 1 else ""
    if variant := identity.get("variant"):  # Names that differ only in punctuation must not share a file.
        repeat = f"-{name('variant')[-30:]}-{hashlib.sha256(variant.encode()).hexdigest()[:6]}{repeat}"
    return (
        folder
        / "tests"
        / name("testbed")
        / name("dut")
        / f"{name('nic', 'driver', 'frame', 'cores', 'test', 'method')}{tag}{repeat}.json"
    )


def write_atomically(path: Path, content: str | bytes) -> None:
    """A reader sees the whole file or none of it, even after a power cut."""
    partial = path.with_name(f".{secrets.token_hex(4)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(content if isinstance(content, bytes) else content.encode())
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise BenchError(f"cannot write {path}: {error.strerror}") from None


def write_result(folder: Path, result: Result) -> None:
    write_atomically(result_path(folder, result["identity"]), json.dumps(result, indent=1, allow_nan=False) + "\n")


@cache
def _validator() -> Callable[[object], object]:
    import fastjsonschema

    return fastjsonschema.compile(json.loads(SCHEMA.read_text()), use_default=False)


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not a figure")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes(), parse_constant=_no_constant)
    except (OSError, ValueError, RecursionError) as error:
        raise BenchError(f"{path} cannot be read: {error}") from None


def read_result(path: Path) -> Result:
    return checked_result(read_json(path), path)


def checked_result(result: Any, path: Path) -> Result:
    """Check what a file holds against the schema, and bring it to the present format."""
    version = result.get("format") if isinstance(result, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise BenchError(f"{path} has format {version}, and this release reads up to {FORMAT}; upgrade the collection")
    try:
        _validator()(result)
        datetime.fromisoformat(result["started"])
        datetime.fromisoformat(result["ended"])
        if not all(math.isfinite(metric[key] or 0) for metric in result["metrics"] for key in ("value", "stdev")):
            raise ValueError("a figure is infinite")
    except (ValueError, OverflowError) as fault:
        raise BenchError(f"{path} is not a result: {str(fault)[:200]}") from None
    return upgraded(result)


def read_run(folder: Path) -> tuple[list[Result], list[str]]:
    """Return a run's results in the order measured, and a message for each file that is not one."""
    if not (folder / "tests").is_dir():
        raise BenchError(f"{folder} is not a run's folder: it has no tests/")
    results, skipped = [], []
    for path in sorted(folder.glob("tests/**/*.json")):
        try:
            results.append(read_result(path))
        except BenchError as error:
            skipped.append(str(error))
    return sorted(results, key=lambda result: (result["identity"]["testbed"], result["started"])), skipped
