"""Real DUTs, driven without Ansible and without traffic: what is read back from them, and what they leave behind."""

import json
import os
import signal
from pathlib import Path

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.host.daemon import birth, run_folder
from ansible_collections.dataplane.bench.plugins.module_utils.host.ports import claim
from ansible_collections.dataplane.bench.plugins.module_utils.host.shell import wait_until
from ansible_collections.dataplane.bench.plugins.module_utils.host.undo import Undo

from tests.support.generators import VPP_PREFIX
from tests.support.namespace import cable, sh
from tests.support.services import controlled, spec_for

pytestmark = [
    pytest.mark.usefixtures("network"),
    pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="a worker needs another CPU to be moved to"),
]
needs_vpp = pytest.mark.skipif(not VPP_PREFIX, reason="VPP_PREFIX is not set")
WORKER_NAMES = ("vpp_wk_", "pmd-c", "rte-worker", "lcore-worker", "dpdk-worker")


def link(name):
    (found,) = json.loads(sh(f"ip -json link show dev {name}"))
    return {key: found[key] for key in ("flags", "mtu", "address")}


def process_of(folder):
    return json.loads((folder / "dut.json").read_text())["process"]


def with_config(spec, **sections):
    return {**spec, "config": {**spec["config"], **sections}}


@pytest.mark.parametrize("dut", ["testpmd", "ovs", pytest.param("vpp", marks=needs_vpp)])
def test_a_worker_that_is_moved_fails_the_test_and_the_ports_are_left_as_found(dut):
    spec = spec_for("eth-l2xcbase", dut)
    before, (cpu,), main_cpu = link("p0"), spec["startup"]["workers"], spec["startup"]["main_cpu"]
    with controlled() as (control, folder):
        layout = control.apply(spec, restart=False)["layout"]
        assert layout == {"worker_cpus": [cpu], "threads": 1, "cores": 1, "main_cpu": main_cpu, "rx_queues": [1, 1]}
        assert control.inspect(under_load=False)["layout"] == layout
        threads = Path(f"/proc/{process_of(folder)}/task").iterdir()
        (worker,) = [int(each.name) for each in threads if (each / "comm").read_text().startswith(WORKER_NAMES)]
        os.sched_setaffinity(worker, {main_cpu})
        with pytest.raises(BenchError, match=f"it has 1 worker on CPU {main_cpu}, not 1 worker on CPU {cpu}"):
            control.inspect(under_load=False)
        os.sched_setaffinity(worker, {cpu, main_cpu})
        with pytest.raises(BenchError, match="is not pinned to one CPU"):
            control.inspect(under_load=False)
    assert wait_until(lambda: link("p0") == before, 5), link("p0")


def test_a_program_that_its_own_script_restarts_fails_the_test(tmp_path):
    script = tmp_path / "testpmd"
    script.write_text('#!/bin/sh\nfor attempt in 1 2; do dpdk-testpmd "$@" <&0; done\n')
    script.chmod(0o755)
    spec = spec_for("eth-l2xcbase", "testpmd")
    spec["startup"]["program"] = str(script)
    with controlled() as (control, folder):
        control.apply(spec, restart=False)
        os.kill(process_of(folder), signal.SIGKILL)
        assert wait_until(lambda: (folder / "testpmd.log").read_text().count("testpmd>") == 2, 60)
        with pytest.raises(BenchError, match="testpmd restarted during the test"):
            control.inspect(under_load=False)


def test_a_block_that_changes_the_threads_of_open_vswitch_is_refused():
    spec = with_config(spec_for("eth-l2xcbase", "ovs"), vsctl="set open_vswitch . other_config:pmd-cpu-mask=3")
    with controlled() as (control, _), pytest.raises(BenchError, match="it has 2 workers on CPUs 0-1, not 1 worker"):
        control.apply(spec, restart=False)


@pytest.mark.parametrize(("mask", "message"), [("3", "2 workers on CPUs 0-1"), ("0", "not steered to the workers")])
def test_a_block_that_steers_the_kernels_work_elsewhere_is_refused(mask, message):
    spec = spec_for("ethip4-ip4base", "linux")
    with controlled() as (control, _):
        assert control.apply(spec, restart=False)["layout"]["worker_cpus"] == spec["startup"]["workers"]
        with pytest.raises(BenchError, match=message):
            control.apply(with_config(spec, commands=f"echo {mask} > /sys/class/net/side1/queues/rx-0/rps_cpus"), False)


@pytest.mark.parametrize("ending", ["the next test", "the release"])
def test_no_program_that_a_linux_block_starts_outlives_its_test(tmp_path, ending):
    plain = spec_for("ethip4-ip4base", "linux")
    launchers = ["", "setsid env -i", "unshare --net"]
    commands = "\n".join(f"{launcher} /bin/sleep 100 & echo $! >> {tmp_path}/pids" for launcher in launchers)
    before = link("p0")
    with controlled() as (control, _):
        control.apply(with_config(plain, commands=commands), restart=False)
        pids = (tmp_path / "pids").read_text().split()
        assert [bool(birth(pid)) for pid in pids] == [True] * len(launchers)
        if ending == "the next test":
            control.apply(plain, restart=False)
        else:
            control.remove()
        assert not any(birth(pid) for pid in pids)
    assert wait_until(lambda: link("p0") == before, 5), link("p0")


@pytest.mark.parametrize("found", ["down promisc off", "up promisc on"])
def test_a_claimed_port_takes_frames_for_any_address_and_is_given_back_as_it_was(found):
    cable("p0", "far-p0", 1500)
    sh(f"ip link set dev p0 {found}")
    before, undo = link("p0"), Undo(run_folder("/run/node"), "ports")
    port = {"interface": "p0", "label": "p0", "used": True, "needs_kernel": True, "peer_talks": False}
    claim(undo, [port], mtu=9000, token="")
    assert {"UP", "PROMISC"} <= set(link("p0")["flags"])
    assert link("p0")["mtu"] == 9000
    undo.replay()
    assert link("p0") == before
