"""The page that lists every test and block."""

from ansible_collections.dataplane.bench.plugins.module_utils.duts.registry import KINDS
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.catalogue import load_catalogue
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.obstacles import is_for

HEAD = """# Tests and blocks

`make docs` generates this page from `catalogue/`. `--check` says which tests a testbed can run, and why not the others.
"""


def remarks(test):
    if test.successor:
        return f"{test.note}. Its successor is `{test.successor}`"
    return ". ".join(filter(None, (test.methods and f"For {', '.join(test.methods)} only", test.note)))


def lines():
    catalogue = load_catalogue()
    yield from ("## Blocks\n", "| Block | DUTs | Meaning | Parameters | Left out if |", "|---|---|---|---|---|")
    for name, block in sorted(catalogue.blocks.items()):
        parameters = [
            f"`{key}`: {' / '.join(value) if isinstance(value, list) else str(value).lower()}"
            for key, value in block.parameters.items()
        ]
        cells = ", ".join(sorted(block.templates & KINDS.keys())), block.description, "; ".join(parameters)
        yield f"| `{name}` | {' | '.join(cells)} | {'; '.join(block.left_out)} |"
    yield "\n## Tags\n"
    yield ", ".join(sorted({tag for test in catalogue.tests.values() for tag in test.tags}))
    yield from ("\n## Tests\n", "| Test | Blocks | Remarks |", "|---|---|---|")
    for name, test in catalogue.tests.items():
        only = "" if is_for(test, "linux") else f" on {', '.join(test.duts)}"
        yield f"| `{name}` | {', '.join(use.block.name for use in test.blocks)}{only} | {remarks(test)} |"


def page():
    return "\n".join([HEAD, *lines()]) + "\n"
