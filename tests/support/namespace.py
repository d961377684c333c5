"""A network namespace for the test's own thread, so that generators can be driven directly."""

import ctypes
import os
import subprocess
from contextlib import contextmanager

CLONE_NEWNS, CLONE_NEWNET = 0x20000, 0x40000000
_libc = ctypes.CDLL(None, use_errno=True)


def sh(script):
    return subprocess.run(["sh", "-ec", script], check=True, stdout=subprocess.PIPE, text=True).stdout


@contextmanager
def private_network():
    """Enter a namespace with no route out, and its own /sys and /run. It needs root."""
    cwd, cpus, niceness = os.getcwd(), os.sched_getaffinity(0), os.nice(0)
    with open("/proc/thread-self/ns/net") as net, open("/proc/thread-self/ns/mnt") as mounts:
        if _libc.unshare(CLONE_NEWNS | CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), "unshare")
        try:
            sh("mount --make-rprivate /; mount --rbind /sys/fs/cgroup /run; mount -t sysfs sysfs /sys")
            sh("mount --move /run /sys/fs/cgroup; mount -t tmpfs tmpfs /run; ip link set lo up")
            sh("sysctl -q net.ipv6.conf.default.disable_ipv6=1")
            yield
        finally:
            assert not _libc.setns(net.fileno(), 0) and not _libc.setns(mounts.fileno(), 0)
            os.chdir(cwd)
            os.sched_setaffinity(0, cpus)
            os.setpriority(os.PRIO_PROCESS, 0, niceness)


def cable(one, other, mtu=9216):
    sh(f"ip link add {one} mtu {mtu} up type veth peer {other} mtu {mtu}; ip link set {other} up")
