"""Running Ansible as a user does, and reading what it leaves."""

import csv
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ANSIBLE_PLAYBOOK = str(Path(sys.executable).with_name("ansible-playbook"))
ONE_SHORT_TRIAL = {
    "benchmark_methods": "mrr",
    "benchmark_options": {"mrr": {"trial_count": 1, "trial_duration": 0.3, "warmup_s": 0}},
}


@dataclass
class Outcome:
    code: int
    output: str
    folder: Path

    @property
    def results(self):
        found = [json.loads(path.read_text()) for path in self.folder.glob("tests/**/*.json")]
        return sorted(found, key=lambda result: result["started"])

    @property
    def rows(self):
        return list(csv.DictReader((self.folder / "results.csv").read_text().splitlines(keepends=True)))

    def rates(self):
        return [(row["testbed"], row["metric"], float(row["value"])) for row in self.rows if row["unit"] == "pps"]


def command(playbook, folder, *args, **variables):
    variables = {"benchmark_results_dir": str(folder), **variables}
    return [ANSIBLE_PLAYBOOK, str(playbook), *map(str, args), "-e", json.dumps(variables)]


def play(playbook, folder, *args, prefix=(), timeout_s=900, **variables):
    argv = [*prefix, *command(playbook, folder, *args, **variables)]
    env = {**os.environ, "ANSIBLE_NOCOLOR": "1"}
    done = subprocess.run(
        argv,
        cwd=ROOT,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout_s,
        check=False,
    )
    return Outcome(done.returncode, done.stdout + done.stderr, Path(folder) / "latest")


def benchmark(folder, testbed, *args, **variables):
    return play("benchmark.yml", folder, "-l", testbed, *args, **variables)


def play_tasks(folder, tasks, *args, hosts="localhost", **options):
    path = Path(folder) / "play.json"
    path.write_text(json.dumps([{"hosts": hosts, "gather_facts": False, "tasks": tasks}]))
    return play(path, Path(folder) / "results", *args, **options)


def network_namespaces():
    found = set()
    for path in Path("/proc").glob("[0-9]*/ns/net"):
        try:
            found.add(os.readlink(path))
        except OSError:
            continue
    return found
