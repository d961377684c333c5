"""The queue of leases on one machine."""

import os
import subprocess
import time

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.host import leases
from ansible_collections.dataplane.bench.plugins.module_utils.host.undo import Undo

RINGS = [["a0", "a1"], ["b0", "b1"]]


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    monkeypatch.setattr(leases, "LEASES", tmp_path / "run")
    monkeypatch.setattr(leases, "LASTING_LEASES", tmp_path / "var")
    monkeypatch.setattr(time, "clock_gettime", lambda _: 1e6)


def file(run):
    return leases.lease_file(run, run == "provision")


def ask(run, rings=()):
    """Return who is in the way."""
    return [lease.holder for lease in leases.ask(file(run), leases.Lease(run, "a test", 60, list(rings))).values()]


def silence(run, seconds):
    os.utime(file(run), (time.time() - seconds,) * 2)


def test_runs_get_the_machine_in_the_order_that_they_asked():
    assert [ask("a"), ask("provision"), ask("c")] == [[], ["a"], ["a", "provision"]]
    file("a").unlink()
    assert [ask("c"), ask("provision"), ask("c")] == [["provision"], [], ["provision"]]


def test_each_functional_run_gets_its_own_ring_and_none_overtakes_a_measuring_run():
    assert [ask("a", RINGS), ask("b", RINGS), ask("c", RINGS)] == [[], [], ["a", "b"]]
    assert [row["ports"] for row in leases.listing(leases.live_leases())] == [*RINGS, []]
    assert ask("whole") == ["a", "b", "c"]
    file("a").unlink()
    file("b").unlink()
    assert [ask("c", RINGS), ask("d", RINGS)] == [[], ["c", "whole"]]


def test_a_run_that_fell_silent_loses_the_machine_and_may_not_touch_it_again(monkeypatch):
    monkeypatch.setenv(leases.LEASE_VARIABLE, str(file("a")))
    ask("a")
    silence("a", 59)
    assert ask("b") == ["a"]
    leases.confirm_own()
    leases.refuse_if_reserved()
    silence("a", 61)
    assert ask("b") == []
    with pytest.raises(BenchError, match="has lost its reservation"):
        leases.confirm_own()
    with pytest.raises(BenchError, match="is reserved: held by b for a test since "):
        leases.refuse_if_reserved()


def test_a_long_reboot_does_not_cost_provisioning_its_lease(monkeypatch):
    ask("provision")
    silence("provision", 900)
    monkeypatch.setattr(time, "clock_gettime", lambda _: 200)
    assert ask("b") == ["provision"]
    silence("provision", 61)
    assert ask("b") == []


def test_a_waiting_run_is_woken_when_a_lease_goes_or_runs_out():
    for change in (lambda: silence("a", 62), file("a").unlink):
        file("a").unlink(missing_ok=True)
        ask("a")
        condition = leases.unchanged(leases.live_leases())
        silence("a", 30)
        assert subprocess.call(["sh", "-c", condition]) == 0
        change()
        assert subprocess.call(["sh", "-c", condition]) == 1


def test_a_torn_lease_holds_nothing():
    ask("provision")
    file("provision").write_text('{"holder": "prov')
    assert ask("b") == []


def test_a_note_that_a_full_disk_cut_short_hides_no_other(tmp_path):
    undo = Undo(tmp_path, "ports")
    undo.later("touch", tmp_path / "first")
    with (tmp_path / "ports.undo").open("a") as notes:
        notes.write('\n["run", "to')
    undo.later("touch", tmp_path / "second")
    assert undo.replay()
    assert (tmp_path / "first").exists() and (tmp_path / "second").exists()
