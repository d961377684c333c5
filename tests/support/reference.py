"""Writes the manual's generated pages. With --check, fails if one is stale."""

import re
import sys

import yaml

from tests.support import catalogue_page
from tests.support.playbooks import ROOT

HEAD = """# Reference

`make docs` generates this page. For a module, run `ansible-doc dataplane.bench.NAME`.
"""


def text(description):
    joined = " ".join(description) if isinstance(description, list) else description
    return re.sub(r"\b[CMOV]\(([^)]*)\)", r"`\1`", " ".join(joined.split())).replace("|", r"\|")


def modules():
    yield from ("\n## Modules\n", "| Module | Purpose |", "|---|---|")
    for path in sorted(ROOT.glob("plugins/modules/*.py")):
        yield f"| `{path.stem}` | {re.search(r'^short_description: (.*)', path.read_text(), re.M)[1]} |"


def roles():
    for path in sorted(ROOT.glob("roles/*/meta/argument_specs.yml")):
        spec = yaml.safe_load(path.read_text())["argument_specs"]["main"]
        yield f"\n## Role `{path.parts[-3]}`\n\n{spec['short_description']}."
        if spec.get("options"):
            yield from ("\n| Variable | Default | Meaning |", "|---|---|---|")
        for name, option in spec.get("options", {}).items():
            default = option.get("default", "")
            shown = (
                "required"
                if option.get("required")
                else f"`{text(str(default))}`"
                if default not in ("", [], {}, None)
                else ""
            )
            keys = f" Keys: {', '.join(f'`{key}`' for key in option['options'])}." if "options" in option else ""
            yield f"| `{name}` | {shown} | {text(option['description'])}{keys} |"


if __name__ == "__main__":
    pages = {"reference": HEAD + "\n".join([*modules(), *roles()]) + "\n", "tests": catalogue_page.page()}
    for name, wanted in pages.items():
        page = ROOT / f"docs/{name}.md"
        if "--check" not in sys.argv:
            page.write_text(wanted)
        elif page.read_text() != wanted:
            sys.exit(f"docs/{name}.md is stale; run make docs")
