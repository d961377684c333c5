"""What the report and the trending page share: templates, and packing scripts and data into one offline file."""

from __future__ import annotations

import base64
import hashlib
import importlib.util
import json
import zlib
from collections.abc import Iterable
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from ...module_utils.errors import BenchError
from ..plan.files import ROOT
from .cells import as_markdown, markdown

_ROLE = ROOT / "roles/report"
_PACK = 40


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ROLE / "templates"),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(markdown=markdown, as_markdown=as_markdown)
    return templates


def fill_template(name: str, context: dict[str, Any]) -> str:
    return _templates().get_template(f"{name}.j2").render(context)


def make_page(name: str, context: dict[str, Any], details: Iterable[object]) -> str:
    """Details are packed apart, and unpacked only when shown, so that a page of thousands of tests opens at once."""
    plotly = importlib.util.find_spec("plotly")
    if not plotly or not plotly.origin:
        raise BenchError("a report's graphs need the Python package plotly; install requirements.txt")
    own = "\n".join((_ROLE / "files" / f"{part}.js").read_text("utf-8") for part in ("page", name))
    scripts = [own, Path(plotly.origin).with_name("package_data").joinpath("plotly.min.js").read_text("utf-8")]
    remaining, packs = iter(details), []
    while pack := list(islice(remaining, _PACK)):
        packs.append(_base64(zlib.compress(json.dumps(pack, separators=(",", ":")).encode(), 1)))
    parts = {
        "style": Markup((_ROLE / "files/page.css").read_text("utf-8")),
        "scripts": list(map(Markup, scripts)),
        # The browser runs these scripts and no other, and fetches nothing.
        "hashes": " ".join(f"'sha256-{_base64(hashlib.sha256(script.encode()).digest())}'" for script in scripts),
        "packs": packs,
        "pack_size": _PACK,
    }
    return fill_template(f"{name}.html", {**context, **parts})


def _base64(data: bytes) -> Markup:
    return Markup(base64.b64encode(data).decode())
