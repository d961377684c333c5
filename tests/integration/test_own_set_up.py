"""A user's own ansible.cfg, shell and playbook must not change what is measured or kept."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.generators import PYTHONPATH
from tests.support.playbooks import ONE_SHORT_TRIAL, ROOT, benchmark, play_tasks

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
        shell = script(tmp_path / "shell", 'printf "3 updates found today, 1 missing font\\n0"; exec /bin/sh "$@"')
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


def test_every_call_of_a_module_is_reported_once(tmp_path, own_configuration):
    own_configuration()
    direction = {"src_ip": "198.18.0.2", "dst_ip": "198.19.0.2"}
    vxlan = {"src_ip": "198.18.0.2", "dst_ip": "198.18.0.1", "vni": 1, "inner_mac": "02:00:00:00:00:01"}
    options = {"generator": GENERATOR, "max_load_pps": "1 Mpps", "trial_count": 1}
    looped = {
        "name": "Switch",
        "dataplane.bench.mrr_burst": {**options, "traffic": {"directions": ["{{ item }}"]}},
        "loop": [direction | {"vxlan": vxlan}, direction | {"vlans": [10]}, direction | {"vlans": [10]}],
    }
    dead = {**options, "generator": {"type": "command", "argv": ["false"]}}
    ignored = {"name": "Dead", "dataplane.bench.mrr_burst": dead, "ignore_errors": True}
    report = {"ansible.builtin.include_role": {"name": "dataplane.bench.report"}}
    play_tasks(tmp_path, [{**ignored, "name": "Yesterday", "dataplane.bench.mrr_burst": options}])

    outcome = play_tasks(tmp_path, [looped, ignored, report])
    assert "1 of 4 tests failed" in outcome.output, outcome.output
    names = [tuple(result["identity"][key] for key in ("test", "tag", "repeat")) for result in outcome.results]
    assert names == [("Switch", "1", 1), ("Switch", "2", 1), ("Switch", "2", 2), ("Dead", "", 1)]
    wire_bytes = [gbps["value"] * 1e9 / 8 / pps["value"] for pps, gbps in (r["metrics"] for r in outcome.results[:3])]
    assert wire_bytes == pytest.approx([134, 88, 88])


def test_an_embedded_run_installs_outside_its_lab_and_fails_only_what_lacks_something(tmp_path, own_configuration):
    own_configuration(
        strategy="free", any_errors_fatal=True, hash_behaviour="merge", private_role_vars=True, forks=1, task_timeout=1
    )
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
