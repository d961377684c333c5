"""What a generator's own programs keep in a node's folder."""

from __future__ import annotations

import shutil
from pathlib import Path

from .daemon import Daemon
from .undo import Undo

SLOTS = ("generator0", "generator1")


def clear_slot(node: Path, slot: str) -> bool:
    """End a program and give its ports back. Say whether there was anything to do."""
    changed = Daemon(node, slot).stop() | Undo(node, slot).replay()
    shutil.rmtree(node / slot, ignore_errors=True)
    return changed


def clear_generator(node: Path) -> bool:
    return bool(sum(clear_slot(node, slot) for slot in SLOTS))
