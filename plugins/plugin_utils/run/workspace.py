"""What a run's tasks hand to one another. It lives in Ansible's private temporary folder, and goes with it."""

from __future__ import annotations

import os
import pickle
import shutil
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ansible import constants


class Workspace:
    """Files, not facts, so that a task's cost does not grow with the size of the run."""

    def __init__(self, name: str = "dataplane-bench") -> None:
        self.folder = Path(constants.DEFAULT_LOCAL_TMP, name)

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(mode=0o700, parents=True)

    def path(self, *key: object) -> Path:
        return self.folder / quote(" ".join(map(str, key)), safe="")

    def save(self, value: object, *key: object) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        partial = self.folder / f".{os.getpid()}"
        partial.write_bytes(pickle.dumps(value))
        partial.replace(self.path(*key))

    def load(self, *key: object) -> Any:
        return pickle.loads(self.path(*key).read_bytes()) if self.path(*key).exists() else None
