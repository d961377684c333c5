"""The playbooks and modules that no other benchmark times, on a small input and on one ten times as large."""

import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.tables import show
from tests.support import made_up
from tests.support.devices import make_device
from tests.support.generators import PYTHONPATH
from tests.support.playbooks import play, play_tasks

PIPELINED = {"ansible_pipelining": True}
SIMULATED = {
    "generator": {
        "type": "command",
        "argv": [sys.executable, "-m", "tests.support.simulated_generator", "hard", "1"],
        "env": {"PYTHONPATH": PYTHONPATH},
    },
    "max_load_pps": make_device("hard", 1).max_load_pps,
}


def timed(run, *args, **variables):
    started = time.perf_counter()
    outcome = run(*args, **variables)
    assert outcome.code == 0, outcome.output
    return time.perf_counter() - started


def call_s(folder, module, args):
    """Take the difference of two plays, which leaves out Ansible's start and the packing of the module."""
    once, six = (timed(play_tasks, folder, [{module: args}] * count, **PIPELINED) for count in (1, 6))
    return f"{(six - once) / 5:.2f}"


def modules(folder):
    """A simulated device answers at once, so all of the time is overhead."""
    goal = {"name": "pdr", "loss_ratio": 0.005, "exceed_ratio": 0.5, "final_trial_duration": 1, "relative_width": 0.005}
    yield ["ansible.builtin.ping", "", call_s(folder, "ansible.builtin.ping", {}), ""]
    yield ["host_facts", "", call_s(folder, "dataplane.bench.host_facts", {}), ""]
    for name, size, args in (
        ("mrr_burst", "10 trials", lambda times: {"trial_count": 10 * times}),
        ("mlrsearch", "21 s a bound", lambda times: {"goals": [{**goal, "duration_sum": 21 * times}]}),
        ("plrsearch", "30 minutes", lambda times: {"duration": 1800 * times}),
    ):
        yield [name, size, *(call_s(folder, f"dataplane.bench.{name}", SIMULATED | args(times)) for times in (1, 10))]


def conversions(folder, count):
    results = [made_up.result(test="ethip4-ip4base", frame=str(64 + n), dut="vpp") for n in range(count)]
    run, out = made_up.write_run(folder / f"run{count}", results), folder / f"csit{count}"
    yield timed(play, "playbooks/csit_export.yml", folder, csit_run=str(run), csit_dir=str(out))
    yield timed(play, "playbooks/csit_import.yml", folder / f"imported{count}", csit_dir=str(out))


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        show("Seconds for one more call of a module", ["Module", "Input", "s", "Ten times the input"], modules(folder))
        rows = [["An empty play", "", f"{timed(play_tasks, folder, []):.1f}", ""]]
        for playbook, *times in zip(
            ("csit_export", "csit_import"), *(conversions(folder, n) for n in (500, 5000)), strict=True
        ):
            rows.append([playbook, "500 results", *(f"{each:.1f}" for each in times)])
        show("Seconds for a playbook", ["Playbook", "Input", "s", "Ten times the input"], rows)


if __name__ == "__main__":
    main()
