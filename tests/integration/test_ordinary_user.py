"""The embedded lab needs no root."""

import ctypes
import multiprocessing
import os
import tempfile
from pathlib import Path

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.host.shell import run
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.lab import Lab

from tests.support.labs import plan_for

NOBODY, PR_SET_DUMPABLE = 65534, 4


def ports_as_nobody(testbed):
    os.chdir("/")
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 1)
    os.environ["PATH"], tempfile.tempdir = os.defpath, "/tmp"
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(Path(folder, "lab.json"))
        lab.build(testbed, None, 1500, ["sleep", "60"])
        try:
            return run(*lab.enter("2n-veth-dut1"), "ls", "/sys/class/net").split()
        finally:
            lab.remove()


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests are an ordinary user's already")
def test_a_user_without_root_builds_the_lab():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert {"p0", "p1"} <= set(pool.apply(ports_as_nobody, [plan_for("2n-veth").testbed]))
