"""The collection as users get it: installed outside the checkout, and run from another folder."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.playbooks import ONE_SHORT_TRIAL, ROOT, Outcome

BIN, NEWEST_PYTHON = Path(sys.executable).parent, os.environ.get("NEWEST_PYTHON")
BRIEF = json.dumps(ONE_SHORT_TRIAL | {"benchmark_tests": "ethip4-ip4base"})


def call(folder, *argv, check=True):
    env = {key: value for key, value in os.environ.items() if not key.startswith(("ANSIBLE_", "PYTHONPATH"))}
    env |= {"ANSIBLE_HOME": str(folder / "home"), "ANSIBLE_NOCOLOR": "1"}
    done = subprocess.run(argv, cwd=folder, env=env, input="", capture_output=True, text=True, check=False)
    assert not (check and done.returncode), done.stdout + done.stderr
    return Outcome(done.returncode, done.stdout + done.stderr, folder / "results/latest")


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A tarball, and a git URL of the files as they are now."""
    folder = tmp_path_factory.mktemp("sources")
    call(folder, BIN / "ansible-galaxy", "collection", "build", ROOT)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", f"--git-dir={folder}/repository"]
    call(folder, "git", "init", "--bare", "repository")
    call(folder, *git, f"--work-tree={ROOT}", "add", ROOT)
    call(folder, *git, f"--work-tree={ROOT}", "commit", "--message=All")
    return {"tarball": next(folder.glob("*.tar.gz")), "git": f"git+file://{folder}/repository"}


def installed(folder, programs, source):
    call(folder, programs / "ansible-galaxy", "collection", "install", source)
    return folder / "home/collections/ansible_collections/dataplane/bench"


def assert_measured(outcome, testbed):
    assert [(name, metric, value > 0) for name, metric, value in outcome.rates()] == [(testbed, "mrr", True)]
    assert (outcome.folder / "report.html").exists()
    assert "DEPRECATION" not in outcome.output


def test_from_the_tarball_it_runs_with_no_inventory(tmp_path, sources):
    collection = installed(tmp_path, BIN, sources["tarball"])
    assert not {"tests", "collections", ".venv", "results"} & {path.name for path in collection.iterdir()}
    playbook = (BIN / "ansible-playbook", "dataplane.bench.benchmark", "-e", BRIEF)
    assert "there is no inventory to find my-lab in" in call(tmp_path, *playbook, "-l", "my-lab", check=False).output
    assert_measured(call(tmp_path, *playbook), "2n-veth")


def test_from_git_it_runs_a_shipped_inventory(tmp_path, sources):
    inventory = installed(tmp_path, BIN, sources["git"]) / "inventories/local"
    argv = (BIN / "ansible-playbook", "dataplane.bench.benchmark", "-i", inventory, "-l", "3n-veth", "-e", BRIEF)
    assert_measured(call(tmp_path, *argv), "3n-veth")


@pytest.mark.skipif(not NEWEST_PYTHON, reason="set NEWEST_PYTHON to a Python that the newest ansible-core runs on")
def test_it_runs_on_the_newest_ansible_with_only_its_own_requirements(tmp_path, sources):
    collection, programs = installed(tmp_path, BIN, sources["tarball"]), tmp_path / "venv/bin"
    call(tmp_path, NEWEST_PYTHON, "-m", "venv", "venv")
    call(tmp_path, programs / "pip", "install", "--no-compile", "--requirement", collection / "requirements.txt")
    assert "core 2.19" not in call(tmp_path, programs / "ansible", "--version").output
    assert_measured(call(tmp_path, programs / "ansible-playbook", "dataplane.bench.benchmark", "-e", BRIEF), "2n-veth")


def test_ansible_builder_accepts_the_execution_environment(tmp_path):
    call(
        tmp_path,
        BIN / "ansible-builder",
        "create",
        "--output-filename=Containerfile",
        "--file",
        ROOT / "execution-environment.yml",
    )
    assert "ansible-core>=2.19" in (tmp_path / "context/Containerfile").read_text()
    assert (tmp_path / "context/_build/requirements.txt").read_text() == (ROOT / "requirements.txt").read_text()
