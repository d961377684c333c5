"""Writes the manual's generated pages. With --check, fails if one is stale."""

import re
import sys

import yaml
from ansible_collections.dataplane.bench.plugins.doc_fragments.measuring import ModuleDocFragment
from ansible_collections.dataplane.bench.plugins.module_utils.measure.options import MODULES, TUNABLE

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


def variables(options):
    yield from ("\n| Name | Default | Meaning |", "|---|---|---|")
    for name, option in options.items():
        default = option.get("default", "")
        shown = "" if default in ("", [], {}, None) else f"`{text(str(default))}`"
        keys = f" Keys: {', '.join(f'`{key}`' for key in option['options'])}." if "options" in option else ""
        yield f"| `{name}` | {'required' if option.get('required') else shown} | {text(option['description'])}{keys} |"


def methods():
    yield "\n## Options of the methods\n"
    yield "`benchmark_options` takes these, by method. The first are for `mrr`, `ndrpdr`, `soak` and `reconf` alike."
    shared = yaml.safe_load(ModuleDocFragment.DOCUMENTATION)["options"]
    shared["max_load_pps"] |= {"required": False, "default": "the ports' limit"}
    yield from variables({name: shared[name] for name in shared if name in TUNABLE["mrr"]})
    for method, (module, _) in MODULES.items():
        source = (ROOT / f"plugins/modules/{module}.py").read_text()
        own = yaml.safe_load(re.search(r'DOCUMENTATION = r"""(.*?)"""', source, re.S)[1])["options"]
        yield f"\n### `{method}`, the module `{module}`"
        yield from variables({name: own[name] for name in own if name in TUNABLE[method]})


def roles():
    for path in sorted(ROOT.glob("roles/*/meta/argument_specs.yml")):
        spec = yaml.safe_load(path.read_text())["argument_specs"]["main"]
        yield f"\n## Role `{path.parts[-3]}`\n\n{spec['short_description']}."
        if spec.get("options"):
            yield from variables(spec["options"])


if __name__ == "__main__":
    pages = {"reference": HEAD + "\n".join([*modules(), *methods(), *roles()]) + "\n", "tests": catalogue_page.page()}
    for name, wanted in pages.items():
        page = ROOT / f"docs/{name}.md"
        if "--check" not in sys.argv:
            page.write_text(wanted)
        elif page.read_text() != wanted:
            sys.exit(f"docs/{name}.md is stale; run make docs")
