"""What a run was begun with, so that a resumed run can repeat it and refuse anything else.

The `benchmark_` variables are kept as they are. Of all else, which may hold passwords, only digests are kept.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...module_utils.errors import BenchError
from ...module_utils.values import listed
from ..plan.blocks import Block
from ..plan.plan import Plan
from ..results.identity import digest
from ..results.store import write_atomically

COMMANDS = "dut_commands in benchmark_options"


@dataclass(frozen=True)
class Request:
    settings: dict[str, Any]  # The `benchmark_` variables, without their prefix.
    digests: dict[str, str]  # Of the roles' variables, by name.
    # Digests of the inventory and of the catalogue, by what they are of. The first release kept none.
    inventory: dict[str, str] = field(default_factory=dict)
    catalogue: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, file: Path) -> Request:
        try:
            stored = json.loads(file.read_bytes())
            return cls(**{key: dict(value) for key, value in stored.items()})
        except (ValueError, TypeError, AttributeError):
            raise BenchError(f"{file} is damaged, so this run cannot be resumed") from None

    def write(self, file: Path) -> None:
        stored = {**asdict(self), "settings": without_commands(self.settings)}
        write_atomically(file, json.dumps(stored, indent=1) + "\n")

    def changed_variables(self, first: Request) -> list[str]:
        """Name the variables that differ from those at first. A `benchmark_` variable need not be given again."""
        before, now = without_commands(first.settings), without_commands(self.settings)
        changed = [f"benchmark_{key}" for key, value in now.items() if _words(value) != _words(before.get(key))]
        changed += differing(first.digests, self.digests)
        return changed + (differing(first.inventory, self.inventory) if first.inventory else [])


def request_file(folder: Path, testbed: str) -> Path:
    return folder / "requests" / f"{quote(testbed, safe='')}.json"


def differing(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    return [name for name in {**old, **new} if old.get(name) != new.get(name)]


def salted(salt: str, value: object) -> str:
    return hashlib.sha256(f"{salt} {value}".encode()).hexdigest()[:8]


def secret_digest(salt: str, value: object) -> str:
    """Return a digest that is too slow to make for a password to be found by guessing."""
    text = json.dumps(value, sort_keys=True)
    return hashlib.scrypt(text.encode(), salt=salt.encode(), n=2**14, r=8, p=1, dklen=8).hex()


def commands_in(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `dut_commands` of each method that has any."""
    options = settings.get("options")
    by_method = options.items() if isinstance(options, dict) else ()
    return {method: own["dut_commands"] for method, own in by_method if isinstance(own, dict) and "dut_commands" in own}


def without_commands(settings: dict[str, Any]) -> dict[str, Any]:
    if not (commands := commands_in(settings)):
        return settings
    options = dict(settings["options"])
    for method in commands:
        options[method] = {name: value for name, value in options[method].items() if name != "dut_commands"}
    return {**settings, "options": options}


def catalogue_digests(plan: Plan) -> dict[str, str]:
    """Return a digest of each planned test with its blocks, and one of the list of tests with their options."""
    tests = {case.test.name: case.test for case in plan.cases}
    templates: dict[Path, str] = {}
    found = {f"the catalogue's test {name}": digest(_content(test, templates)) for name, test in tests.items()}
    return {**found, "the list of tests that the job and the catalogue give": digest(plan.listing())}


def _content(value: object, templates: dict[Path, str]) -> object:
    """Describe part of a test by what it holds. Where its files are is no part of it, since a checkout may move."""
    if isinstance(value, Block):
        if value.file not in templates:
            files = [value.file, *sorted(value.file.parent.glob("*.j2"))]
            templates[value.file] = digest({file.name: file.read_bytes() for file in files})
        return templates[value.file]
    if is_dataclass(value):
        return {each.name: _content(getattr(value, each.name), templates) for each in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _content(item, templates) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    if isinstance(value, list | tuple):
        return [_content(item, templates) for item in value]
    return str(value)


def _words(value: object) -> list[str]:
    """Make `-e benchmark_frames=64,imix` equal to the same list in YAML."""
    return [json.dumps(value, sort_keys=True)] if isinstance(value, dict) else [str(word) for word in listed(value)]
