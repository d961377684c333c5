"""A user's own ansible.cfg, shell and playbook must not change what is measured or kept."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.generators import PYTHONPATH
from tests.support.playbooks import ONE_SHORT_TRIAL, ROOT, benchmark

GENERATOR = {
    "type": "command",
    "argv": [sys.executable, "-m", "tests.support.simulated_generator", "hard", "1"],
    "env": {"PYTHONPATH": PYTHONPATH},
}


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def own_configuration(tmp_path, monkeypatch):
    def configure(**settings):
        shell = script(tmp_path / "shell", 'printf "Welcome\\n0"; exec /bin/sh "$@"')
        settings |= {
            "collections_path": ROOT / "collections",
            "executable": shell,
            "fact_caching": "jsonfile",
            "fact_caching_connection": tmp_path / "facts",
        }
        lines = ["[defaults]", *(f"{name} = {value}" for name, value in settings.items())]
        (tmp_path / "ansible.cfg").write_text("\n".join(lines))
        monkeypatch.setenv("ANSIBLE_CONFIG", str(tmp_path / "ansible.cfg"))

    return configure


def test_an_embedded_run_installs_outside_its_lab_and_fails_only_what_lacks_something(tmp_path, own_configuration):
    own_configuration(strategy="free", any_errors_fatal=True, hash_behaviour="merge", private_role_vars=True, forks=1)
    seen = tmp_path / "seen.json"
    results = tmp_path / "results"
    script(
        tmp_path / "vpp/bin/vpp",
        f"""echo "[\\"$(readlink /proc/self/ns/net)\\", $(grep -c not_run {results}/latest/results.csv)]" > {seen}
        exit 1""",
    )
    variables = {"benchmark_tests": "ethip4-ip4base", "benchmark_dut": "vpp,linux", "vpp_prefix": f"{tmp_path}/vpp"}
    outcome = benchmark(results, "2n-veth", "-i", ROOT / "inventories/local", **variables, **ONE_SHORT_TRIAL)

    by_dut = {result["identity"]["dut"]: result for result in outcome.results}
    assert by_dut["linux"]["metrics"], outcome.output
    assert "set vpp_prefix" in by_dut["vpp"]["message"]
    namespace, tests_in_the_early_report = json.loads(seen.read_text())
    assert namespace == os.readlink(Path("/proc/self/ns/net"))
    assert tests_in_the_early_report == 2
