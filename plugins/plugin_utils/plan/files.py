"""Reading the YAML that users write."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from ...module_utils.errors import BenchError
from ...module_utils.values import mapping

ROOT = Path(__file__).resolve().parents[3]


class _Loader(yaml.CSafeLoader):
    """YAML would let the later of two equal keys win in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(problem=f"the key '{name}' stands twice", problem_mark=key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)


@contextmanager
def _reading(what: object) -> Iterator[None]:
    try:
        yield
    except yaml.YAMLError as error:
        problem = " ".join(re.sub(r'in "<\w+ string>",', "at", str(error)).split())
        raise BenchError(f"{what} is not valid YAML: {problem}") from None


def parse(text: str | bytes, what: str) -> Any:
    with _reading(what):
        return yaml.load(text, _Loader)


def yaml_files(folders: Sequence[Path], pattern: str) -> list[Path]:
    return [
        path
        for folder in folders
        for path in sorted(folder.glob(f"{pattern}.*"))
        if path.suffix.lower() in (".yml", ".yaml")
    ]


def entries(path: Path) -> list[dict[str, Any]]:
    """Read a file whose documents are each one mapping, or a list of them."""
    with _reading(path):
        documents = list(yaml.load_all(path.read_bytes(), _Loader))
    return [
        mapping(entry, f"an entry of {path}")
        for content in documents
        for entry in (content if isinstance(content, list) else [content])
        if entry
    ]


def merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both else value
    return result
