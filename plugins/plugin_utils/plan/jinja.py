"""The Jinja of blocks and of the roles' own templates. Each text is compiled once."""

from __future__ import annotations

import base64
import hashlib
import ipaddress
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from ...module_utils.duts.ranges import seq
from ...module_utils.errors import BenchError
from ...module_utils.host.af_packet import af_packet_device
from ...module_utils.host.cores import list_text


class TemplateError(BenchError):
    """A mistake in a block, which is no reason to leave a test out quietly."""


def wireguard_keys(number: int) -> dict[str, str]:
    """Return a test key pair. Anyone can derive it, and it guards nothing."""
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

    private = hashlib.sha256(str(number).encode()).digest()
    public = X25519PrivateKey.from_private_bytes(private).public_key().public_bytes_raw()
    return {"private": base64.b64encode(private).decode(), "public": base64.b64encode(public).decode()}


def span(first: Any, count: int) -> str:
    """Write a range of numbers or addresses as the `traffic` option takes it."""
    first = ipaddress.ip_address(first) if isinstance(first, str) else first
    return str(first) if count == 1 else f"{first}-{first + count - 1}"


_ENVIRONMENT = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
_ENVIRONMENT.globals.update(
    seq=seq,
    span=span,
    offset=lambda address, steps: ipaddress.ip_address(address) + steps,
    af_packet_device=af_packet_device,
    list_text=list_text,
    wireguard_keys=wireguard_keys,
)


@contextmanager
def blaming(what: object) -> Iterator[None]:
    """Name the place of a mistake, unless its message does already."""
    try:
        yield
    except (BenchError, jinja2.TemplateError, ArithmeticError, TypeError, ValueError) as error:
        line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        raise TemplateError(f"{what}{line}: {error}" if what else error) from None


@cache
def _template(text: str) -> jinja2.Template:
    return _ENVIRONMENT.from_string(text)


@cache
def _expression(text: str) -> Callable[..., Any]:
    return _ENVIRONMENT.compile_expression(text, undefined_to_none=False)


def render(path: Path, context: dict[str, Any]) -> str:
    with blaming(path):
        return _template(path.read_text("utf-8-sig")).render(context)


def evaluate(expression: Any, context: dict[str, Any], what: str) -> Any:
    """Text is an expression, and any other value stands for itself."""
    if not isinstance(expression, str):
        return expression
    with blaming(what):
        value = _expression(expression)(context)
        return str(value) if isinstance(value, jinja2.Undefined) else value  # Which raises, naming it.
