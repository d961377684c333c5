"""Rules that hold across the collection."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.playbooks import ROOT


@pytest.mark.parametrize("role", sorted(ROOT.glob("roles/*")), ids=lambda path: path.name)
def test_a_roles_defaults_are_those_of_its_argument_spec(role):
    options = yaml.safe_load((role / "meta/argument_specs.yml").read_text())["argument_specs"]["main"].get(
        "options", {}
    )
    defaults = role / "defaults/main.yml"
    written = yaml.safe_load(defaults.read_text()) if defaults.exists() else {}
    assert written == {name: option["default"] for name, option in options.items() if "default" in option}


def test_every_module_has_a_page_in_ansible_doc():
    names = [f"dataplane.bench.{path.stem}" for path in ROOT.glob("plugins/modules/*.py")]
    argv = [Path(sys.executable).with_name("ansible-doc"), *names]
    done = subprocess.run(argv, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
    assert not done.stderr
    assert done.stdout.count("EXAMPLES:") == len(names)


def test_host_code_is_python_39_and_searches_import_no_generator():
    for path in ROOT.glob("plugins/module*/**/*.py"):
        tree = ast.parse(path.read_text(), feature_version=(3, 9))
        imported = " ".join(node.module or "" for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
        assert "plugin_utils" not in imported
        assert path.parent.name != "search" or not ("generators" in imported or "ansible" in imported)
