"""Functions that do not start give their cause, and leave nothing behind."""

import os
import signal
from pathlib import Path

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.host.daemon import Daemon
from ansible_collections.dataplane.bench.plugins.module_utils.host.shell import read, run, wait_until

from tests.support.services import controlled, spec_for

pytestmark = pytest.mark.usefixtures("network")
GUESTS = "eth-l2xcbase-eth-4vhostvr1024-2vm"
CONTAINERS = "eth-l2xcbase-eth-4memif-2dcr-testpmd"


def leftovers(folder):
    """List the processes in this network namespace or started from the folder, and its sockets and mounts."""
    lines = [read(path) for path in Path("/proc").glob("[0-9]*/cmdline")]
    processes = [line for line in lines if str(folder) in line or "/links/" in line]
    mounts = [line for line in run("mount").splitlines() if str(folder.parent) in line]
    return [*processes, *mounts, *folder.glob("links"), *folder.parent.glob("image-*")]


@pytest.mark.parametrize(
    ("test", "change", "message"),
    [
        (GUESTS, {"script": "echo no such disk; sleep 600"}, r"f1-2 \(vm\) was not ready in (?s:.*)no such disk"),
        (GUESTS, {"kernel": "/boot/vmlinuz-none"}, "kernel /boot/vmlinuz-none is missing"),
        (GUESTS, {"hugepages": True, "memory_mb": 1 << 16}, r"\(vm\) has ended. Its console log ends:\nqemu"),
        (CONTAINERS, {"engine": "no-engine"}, "the program 'no-engine' is not installed"),
        (CONTAINERS, {"image": "localhost/none:1"}, "the image localhost/none:1 is not on this host"),
        (
            CONTAINERS,
            {"script": "sleep 1; echo out of luck; exit 1"},
            r"f1-2 \(container\) has ended(?s:.*)out of luck",
        ),
    ],
)
def test_a_function_that_does_not_start(test, change, message):
    spec = spec_for(test)
    functions = spec["startup"]["functions"]
    if "script" in change:
        functions["each"][0]["script"] = f"echo {functions['ready']}; sleep 600"
        functions["each"][1] |= change
        functions["timeout_s"] = 6 if functions["emulated"] else 30
    functions |= change
    with controlled() as (control, folder):
        with pytest.raises(BenchError, match=message):
            control.apply(spec, restart=True)
        assert wait_until(lambda: not leftovers(folder), 30), leftovers(folder)


def test_containers_are_pinned_and_one_that_dies_fails_the_test():
    spec = spec_for(CONTAINERS)
    with controlled() as (control, folder):
        control.apply(spec, restart=True)
        running = [path.parent for path in Path("/proc").glob("[0-9]*/cmdline") if "socket=/links/" in read(path)]
        cpus = set(spec["startup"]["functions"]["each"][0]["cpus"])
        assert [os.sched_getaffinity(int(path.name)) for path in running] == [cpus, cpus]
        os.kill(int(running[0].name), signal.SIGKILL)
        wait_until(lambda: not all(Daemon(folder, f"function-f1-{n}").pid for n in (1, 2)), 20)
        with pytest.raises(BenchError, match=r"\(container\) has ended"):
            control.inspect(under_load=False)
    assert wait_until(lambda: not leftovers(folder), 30), leftovers(folder)
