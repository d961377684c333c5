"""Numbers in an inventory that YAML reads as octal. Only the file itself shows that `vlan: 010` was not 8."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from ...module_utils.errors import BenchError

_SUFFIXES = ("", ".yml", ".yaml")


def refuse_octal_numbers(inventory: Path) -> None:
    """Look at the `testbed_` variables in this file, and in `host_vars` and `group_vars` beside it."""
    beside = [path for folder in ("host_vars", "group_vars") for path in (inventory.parent / folder).rglob("*")]
    for path in (inventory, *sorted(beside)):
        if not path.is_file() or path.suffix not in _SUFFIXES:
            continue
        try:
            document = yaml.compose(path.read_bytes(), yaml.SafeLoader)
        except (yaml.YAMLError, OSError):  # An INI file or a script, or another group's private file.
            continue
        for key, node in _testbed_values(document, key="", inside=False):
            is_octal = node.tag.endswith(":int") and re.fullmatch(r"0[0-7]+", node.value)
            if is_octal and int(node.value, 8) != int(node.value) and key != "link":
                raise BenchError(
                    f"{path}, line {node.start_mark.line + 1}: YAML reads {key}: {node.value} as the octal number"
                    f" {int(node.value, 8)}; put it in quotes"
                )


def _testbed_values(node: yaml.Node | None, key: str, inside: bool) -> Iterator[tuple[str, yaml.ScalarNode]]:
    if isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            yield from _testbed_values(value, str(name.value), inside or str(name.value).startswith("testbed_"))
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _testbed_values(item, key, inside)
    elif isinstance(node, yaml.ScalarNode) and inside:
        yield key, node
