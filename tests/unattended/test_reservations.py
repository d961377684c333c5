"""Runs that want the same machines, over SSH. COMPETING_RUNS=20 is the long form."""

import itertools
import os
import random
import time

from ansible_collections.dataplane.bench.plugins.module_utils.host.shell import wait_until

from tests.support.ssh_lab import LIGHT, ssh_lab, two_servers

COMPETING_RUNS = int(os.environ.get("COMPETING_RUNS", "3"))
BRIEF = {"benchmark_tests": "ethip4-ip4base", "benchmark_methods": "mrr", "benchmark_options": {"mrr": LIGHT}}
ENDLESS = BRIEF | {"benchmark_options": {"mrr": LIGHT | {"trial_count": 3000}}}


def test_a_live_run_keeps_its_machines_past_its_lease_and_a_dead_one_loses_them(network, tmp_path):
    with two_servers(tmp_path, reservation_lease=9) as lab:
        first = lab.start("pair", **ENDLESS, reservation_holder="Night job")
        assert first.await_text("trial "), first.output
        held = time.monotonic()
        listed = lab.start("pair", playbook="playbooks/reservations.yml")
        provisioning = lab.start("pair", playbook="playbooks/provision.yml")
        assert listed.finish().output.count("held by Night job for the run ") == 2
        time.sleep(max(0, held + 9 - time.monotonic()))
        for refused in (lab.run("pair", **BRIEF, benchmark_results_dir=str(tmp_path / "other")), provisioning.finish()):
            assert refused.code != 0
            assert refused.output.count("is reserved: held by Night job for the run ") == 1, refused.output
        assert not (tmp_path / "other").exists()

        first.kill_controller()
        assert lab.leftovers()
        second = lab.run("pair,2n-veth", "-i", "inventories/local", **BRIEF)
        assert second.code == 0, second.output
        assert "pair-dut: cleared up what an earlier run left of pair-dut" in second.output
        assert not lab.leftovers()


def test_runs_on_two_testbeds_that_share_machines_take_turns(network, tmp_path):
    """Each testbed's TG is the other's DUT, so taking the TG first would deadlock."""
    with ssh_lab(tmp_path, one=("a0", "a1"), two=("a0", "a1")) as lab:
        lab.cable("b0", "one", "two")
        lab.cable("b1", "one", "two")
        a = {"a-tg": lab.host("one", "tg", "a0", "a1"), "a-dut": lab.host("two", "dut", "a0", "a1")}
        b = {"b-tg": lab.host("two", "tg", "b0", "b1"), "b-dut": lab.host("one", "dut", "b0", "b1")}
        lab.describe({"a": a, "b": b}, reservation_wait="forever")
        together = lab.start("a,b", **BRIEF)
        chance, runs = random.Random(1), []
        for index in range(COMPETING_RUNS):
            runs.append(lab.start("ab"[index % 2], **BRIEF, benchmark_results_dir=str(tmp_path / f"results{index}")))
            time.sleep(chance.uniform(0, 0.3))
        outcomes = [run.finish() for run in runs]
        assert [outcome.output for outcome in outcomes if outcome.code] == []
        spans = sorted((outcome.results[0]["started"], outcome.results[0]["ended"]) for outcome in outcomes)
        assert all(ended < started for (_, ended), (started, _) in itertools.pairwise(spans))
        assert sum("waiting, as it is " in outcome.output for outcome in outcomes) >= COMPETING_RUNS - 2
        assert "are one machine, so " in together.finish().output
        assert wait_until(lambda: not lab.leftovers(), 5), lab.leftovers()
