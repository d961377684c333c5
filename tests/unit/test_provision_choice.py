"""Which hosts the provisioning playbooks may touch. Only their first task runs here, and it contacts nothing."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]


def lab(name="lab", dut=None, **shared):
    def host(role, bus, address):
        ports = {f"p{n}": {"pci": f"0000:{bus}:00.{n}", "nic": "x710", "link": f"l{n}"} for n in (0, 1)}
        return {"testbed_role": role, "testbed_ports": ports, "ansible_host": address}

    hosts = {f"{name}_tg": host("tg", 18, "198.18.0.1"), f"{name}_dut": host("dut", "3b", "198.18.0.2") | (dut or {})}
    return {name: {"vars": shared, "hosts": hosts}}


@pytest.fixture
def choose(tmp_path):
    def run(inventory, playbook="provision"):
        (play,) = yaml.safe_load((ROOT / f"playbooks/{playbook}.yml").read_text())
        first = {**play["pre_tasks"][0], "register": "chosen"}
        save = {"copy": {"dest": str(tmp_path / "chosen"), "content": "{{ chosen.nics | to_json }}"}}
        tasks = [first, {**save, "run_once": True, "delegate_to": "localhost"}]
        (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
        (tmp_path / "lab.json").write_text(json.dumps(inventory))
        argv = [Path(sys.executable).with_name("ansible-playbook"), "-i", tmp_path / "lab.json", tmp_path / "play.yml"]
        env = {**os.environ, "ANSIBLE_CONFIG": str(ROOT / "ansible.cfg")}
        done = subprocess.run(argv, env=env, input="", capture_output=True, text=True, timeout=120, check=False)
        return done.stdout + done.stderr if done.returncode else json.loads((tmp_path / "chosen").read_text())

    return run


@pytest.mark.parametrize(
    ("inventory", "cause"),
    [
        (lab() | lab("other"), "choose a testbed with -l"),
        (lab(dut={"ansible_host": "fill-me-in.invalid"}), "lab_dut has no address yet"),
        (lab(testbed_embedded=True), "has no server of its own"),
        (lab(benchmark_rehearse=True), "has no rehearsal"),
        (
            lab(dut={"ansible_host": "198.18.0.1", "vfio_devices": ["3b:00.0"]}),
            "one machine, but differ in vfio_devices",
        ),
        (lab(vfio_devices=["18:00.0"], sriov_devices=[{"pci": "18:00.0"}]), "in both sriov_devices and vfio_devices"),
    ],
)
def test_a_doubtful_inventory_is_refused(choose, inventory, cause):
    assert cause in choose(inventory)


@pytest.mark.parametrize("playbook", ["provision", "calibrate"])
def test_an_external_dut_is_left_alone(choose, playbook):
    inventory = lab(testbed_dut="external", dut={"ansible_host": "switch.invalid"})
    assert choose(inventory, playbook) == {"lab_tg": ["0000:18:00.0", "0000:18:00.1"]}


def test_a_machine_with_two_names_is_chosen_once_with_all_its_ports(choose):
    chosen = choose(lab(dut={"ansible_host": "198.18.0.1"}))
    assert chosen == {"lab_tg": ["0000:18:00.0", "0000:18:00.1", "0000:3b:00.0", "0000:3b:00.1"]}
