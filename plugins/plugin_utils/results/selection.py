"""A set of results as users name it: folders, globs of them, and conditions such as `dut=vpp`."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from ...module_utils import values
from ...module_utils.errors import BenchError
from .identity import TEST_KEYS, physical_cores
from .result import Result

KEYS = (*TEST_KEYS, "build", "variant")
PREVIOUS = "previous"
MAX_RESULTS = 100_000


@dataclass(frozen=True)
class Selection:
    variable: str
    folders: list[Path]
    conditions: dict[str, list[str]]
    previous: bool

    def __bool__(self) -> bool:
        return bool(self.folders or self.conditions or self.previous)

    def admits(self, result: Result) -> bool:
        def meets(key: str, pattern: str) -> bool:
            value = result["identity"].get(key, "").lower()
            forms = (value, physical_cores(value), physical_cores(value)[:-1]) if key == "cores" else (value,)
            return any(fnmatchcase(form, pattern.lower()) for form in forms)

        return all(any(meets(key, pattern) for pattern in patterns) for key, patterns in self.conditions.items())

    def among(self, results: Sequence[Result]) -> list[Result]:
        if not (chosen := list(filter(self.admits, results))):
            seen = {
                key: sorted({result["identity"].get(key, "") for result in results})[:10] for key in self.conditions
            }
            hints = "".join(f"; {key} is one of: {', '.join(names)}" for key, names in seen.items())
            raise BenchError(f"no result matches {self.variable}{hints}")
        return chosen

    def check_size(self) -> None:
        files = (path for folder in self.folders for path in folder.glob("tests/**/*.json"))
        if next(islice(files, MAX_RESULTS, None), None):
            raise BenchError(f"the runs of {self.variable} hold over {MAX_RESULTS:,} results; choose fewer")

    def as_list(self) -> list[str]:
        conditions = [f"{key}={pattern}" for key, patterns in self.conditions.items() for pattern in patterns]
        return [*map(str, self.folders), *conditions, *([PREVIOUS] if self.previous else [])]


def parse_selection(given: object, variable: str) -> Selection:
    folders: list[Path] = []
    conditions: dict[str, list[str]] = {}
    previous = False
    if isinstance(given, str):
        given = [given] if os.path.isdir(given) else re.split(r"[,;\n]", given)
    items = [text for each in values.listed(given) for text in _item(each) if text]
    for item in items:
        key, equals, pattern = (part.strip() for part in item.partition("="))
        if equals and key.isidentifier() and not Path(item).is_dir():
            conditions.setdefault(values.choice(key, f"key in {variable}", KEYS), []).append(pattern)
        elif item.lower() == PREVIOUS and variable == "report_baseline":
            previous = True
        else:
            folders += _runs(Path(item).expanduser(), variable)
    return Selection(variable, sorted(set(folders)), conditions, previous)


def _item(given: object) -> list[str]:
    if isinstance(given, dict):
        return [f"{key}={each}" for key, value in given.items() for each in values.listed(value)]
    return [str(given).strip()]


def _runs(pattern: Path, variable: str) -> list[Path]:
    """Links are followed now, since `latest` moves when a run starts. A folder of runs stands for them all."""
    matches = [pattern] if pattern.exists() else list(map(Path, glob.glob(str(pattern))))
    found = [run for path in matches for run in ([path] if _is_run(path) else filter(_is_run, path.glob("*")))]
    if not found:
        raise BenchError(f"{pattern}, of {variable}, is not a run's folder: it has no tests/")
    return [run.resolve() for run in found]


def _is_run(path: Path) -> bool:
    return (path / "tests").is_dir()


def earlier_runs(run: Path) -> list[Path]:
    """Return the runs beside this one that came before it, newest first."""
    return sorted((path for path in run.parent.glob("[0-9]*") if path.name < run.name and _is_run(path)), reverse=True)
