"""Faults at random moments. FAULT_ROUNDS=18 is the long form, and FAULT_SEED picks other moments."""

import os
import random
import time

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.host.shell import wait_until
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.store import read_result

from tests.support import faults
from tests.support.generators import TREX_DIR, VPP_PREFIX
from tests.support.ssh_lab import LIGHT, two_servers

SEED, ROUNDS, FAULTS_A_ROUND = int(os.environ.get("FAULT_SEED", "1")), int(os.environ.get("FAULT_ROUNDS", "1")), 3
STOP_S = 15
PROCESS_DUT = "vpp" if VPP_PREFIX else "testpmd"
RUN = {
    "benchmark_tests": "eth-l2xcbase",
    "benchmark_dut": f"linux,{PROCESS_DUT}",
    "benchmark_frames": "64,128",
    "benchmark_methods": "mrr",
    "benchmark_options": {"mrr": LIGHT},
    "vpp_prefix": VPP_PREFIX or "",
    "reservation_lease": 12,
}
EVERY_TASK = {"ANSIBLE_STDOUT_CALLBACK": "default"}


def finished(lab):
    """Return the bytes of each good result. Reading fails on any that is not whole."""
    files = lab.results.glob("[0-9]*/tests/**/*.json")
    return {path: path.read_bytes() for path in files if read_result(path)["status"] != "failed"}


def assert_silent(lab):
    sent = lab.frames_sent()
    time.sleep(1)
    assert lab.frames_sent() == sent


def resume(lab):
    return {"benchmark_resume": bool(list(lab.results.glob("*/requests/*.json")))}


@pytest.mark.parametrize("number", range(ROUNDS))
def test_a_run_that_is_struck_again_and_again_loses_nothing_and_leaves_nothing(network, tmp_path, number):
    deck = random.Random(SEED).sample(faults.FAULTS, len(faults.FAULTS))
    chance, kept = random.Random(f"{SEED} {number}"), {}
    with two_servers(tmp_path) as lab:
        for turn in range(number * FAULTS_A_ROUND, (number + 1) * FAULTS_A_ROUND):
            fault = deck[turn % len(deck)]
            if len(kept) == 4:  # It outlasted the last fault, so the next needs a new run.
                lab.results.rename(lab.results.with_name(f"results{turn}"))
                kept = {}
            run = lab.start("pair", env=EVERY_TASK, **RUN, **resume(lab))
            early = chance.random() < 0.3
            moment = (
                ("TASK [", chance.randint(4, 30)) if early else (": Apply ", chance.randint(1, min(2, 4 - len(kept))))
            )
            assert run.await_text(*moment), run.output
            time.sleep(chance.uniform(0, 1 if early else 2.5))
            assert not run.ended, run.output
            print(f"{fault.__name__} after {moment}, with {len(finished(lab))} results")
            kept |= finished(lab)
            with fault(lab, run):
                if fault is faults.outage:
                    time.sleep(STOP_S + 30 * (number % 2))  # The longer one outlasts SSH itself.
                    assert_silent(lab)
                else:
                    run.finish()
            outcome = run.finish()
            if fault in (faults.outage, faults.dropped_ssh) and not early:
                assert outcome.code == 0, outcome.output
            assert kept.items() <= finished(lab).items()
            kept = finished(lab)

        outcome = lab.run("pair", **RUN, **resume(lab))
        assert outcome.code == 0, outcome.output
        assert outcome.output.count("] 64B-") + outcome.output.count("] 128B-") == 4 - len(kept)
        assert kept.items() <= finished(lab).items()
        assert len(finished(lab)) == len(outcome.results) == 4
        assert all(trial["forwarded"] == trial["offered"] > 0 for each in outcome.results for trial in each["trials"])
        assert not list(lab.results.glob("**/*.partial"))
        assert wait_until(lambda: not lab.leftovers(), 5), lab.leftovers()
        keepers = [line for line in lab.controller_processes().values() if "ansible-playbook" in line]
        assert not keepers


STOPPING = [faults.killed_playbook, faults.crashed_dut]
if ROUNDS > 1:
    STOPPING += [faults.ctrl_c, faults.dead_controller, faults.outage, faults.crashed_generator]


@pytest.mark.parametrize("generator", ["builtin", *["trex"] * bool(TREX_DIR)])
@pytest.mark.parametrize("fault", STOPPING, ids=lambda fault: fault.__name__)
def test_traffic_stops_within_15_s_in_the_middle_of_a_long_trial(network, tmp_path, fault, generator):
    long = {
        "benchmark_dut": "linux",
        "benchmark_frames": 64,
        "benchmark_options": {"mrr": LIGHT | {"trial_duration": 90}},
    }
    with two_servers(tmp_path) as lab:
        run = lab.start(
            "pair", **RUN | long | {"reservation_lease": 180}, benchmark_generator=generator, trex_dir=TREX_DIR or ""
        )
        assert wait_until(lambda: run.ended or lab.frames_sent() > 3000, 300) and not run.ended, run.output
        struck = changed = time.monotonic()
        with fault(lab, run):
            while time.monotonic() - changed < 3:
                sent = lab.frames_sent()
                time.sleep(0.1)
                changed = changed if sent == lab.frames_sent() else time.monotonic()
                assert changed - struck < STOP_S
        print(f"{fault.__name__}, {generator}: traffic stopped after {changed - struck:.1f} s")
