"""The service that restores a host at boot, by running a copy of the code that provisioned it."""

from __future__ import annotations

import ast
import hashlib
import inspect
import json
import shutil
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from ..host.shell import read, run
from . import restore
from .change import Change, file_change, replace_file
from .state import PARTS, ROOT, state_file

UNIT = "dataplane-bench-restore.service"
_CODE = "usr/local/lib/dataplane-bench"
_PACKAGE = "dataplane_bench"
# Nothing waits for it but the end of the boot, so a fault here cannot keep SSH from starting.
_UNIT_TEXT = """\
# Written by dataplane.bench.
[Unit]
Description=Restore the tuning, VFs and vfio bindings of a dataplane.bench host
After=network.target systemd-sysctl.service systemd-udev-trigger.service

[Service]
Type=oneshot
RemainAfterExit=yes
TimeoutStartSec=540
WorkingDirectory=/{code}
ExecStart={python} -B -m {package}.provision.restore

[Install]
WantedBy=multi-user.target
"""


def remember(part: str, state: dict[str, Any]) -> list[Change]:
    """Store a part's state, or forget it if it is empty. The service stays for as long as any part does."""
    changes = file_change(state_file(part), json.dumps(state, indent=1, sort_keys=True) + "\n" if state else "")
    needed = bool(state) or any(state_file(other).exists() for other in PARTS if other != part)
    units, code = ROOT / "etc/systemd/system", ROOT / _CODE
    sources = _sources() if needed else {}
    digest = hashlib.sha256(json.dumps(sources, sort_keys=True).encode()).hexdigest()[:12] if needed else ""

    def copy() -> None:
        shutil.rmtree(code, ignore_errors=True)
        for name, text in sources.items():
            replace_file(code / _PACKAGE / name, text)
        replace_file(code / "version", digest)

    if read(code / "version") != digest:
        changes.append(Change(f"the version of {code}", read(code / "version"), digest, copy))
    enabled = (units / "multi-user.target.wants" / UNIT).is_symlink()
    if enabled and not needed:
        changes.append(Change(UNIT, "enabled", "disabled", lambda: run("systemctl", "disable", "--now", UNIT)))
    # A system's own Python outlives a virtual environment, and a minor upgrade.
    text = _UNIT_TEXT.format(code=_CODE, package=_PACKAGE, python=_python()) if needed else ""
    changes += file_change(units / UNIT, text)
    if needed and not enabled:
        changes.append(Change(UNIT, "disabled", "enabled", lambda: run("systemctl", "enable", UNIT)))
    return changes


def _python() -> str:
    stock = Path("/usr/bin/python3")
    return str(stock) if stock.resolve() == Path(sys.executable).resolve() else sys.executable


def _sources() -> dict[str, str]:
    """Collect `restore` and all that it imports from this collection."""
    prefix = restore.__name__.removesuffix("provision.restore")
    found: dict[str, str] = {}

    def visit(module: ModuleType) -> None:
        name = module.__name__.removeprefix(prefix).replace(".", "/") + ".py"
        if not module.__name__.startswith(prefix) or name in found:
            return
        found[name] = inspect.getsource(module)
        package = module.__name__.split(".")
        for node in ast.walk(ast.parse(found[name])):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = ".".join(filter(None, (*package[: -node.level], node.module)))
                for alias in node.names:
                    visit(sys.modules.get(f"{base}.{alias.name}") or sys.modules[base])

    visit(restore)
    return found
