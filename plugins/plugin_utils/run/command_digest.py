"""The arguments and environment of a `command` generator move its figures, and may hold a password."""

from __future__ import annotations

from typing import Any

from ...module_utils.values import mapping
from ..results.identity import Result
from .request import secret_digest

_SALT = "command generator"  # The same in every run, so that their digests can be compared.


def with_command_digest(result: Result, generator: dict[str, Any] | None) -> Result:
    """Add a digest of them to the result's identity, if such a generator was started."""
    if not generator or result.get("generator", {}).get("type") != "command":
        return result
    argv = [str(word) for word in generator["argv"]]
    env = {name: str(value) for name, value in mapping(generator.get("env"), "generator.env").items()}
    return {**result, "generator": {**result["generator"], "command_digest": secret_digest(_SALT, [argv, env])}}
