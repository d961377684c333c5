"""What can go wrong in the night. Each fault strikes on entry, and is repaired on exit."""

import signal
import time
from contextlib import contextmanager, suppress

from tests.support.namespace import sh
from tests.support.ssh_lab import kill


@contextmanager
def ctrl_c(_lab, run):
    run.process.send_signal(signal.SIGINT)
    yield


@contextmanager
def killed_playbook(_lab, run):
    run.process.kill()
    yield


@contextmanager
def dead_controller(_lab, run):
    run.kill_controller()
    yield


@contextmanager
def dropped_ssh(lab, _run):
    for name in lab.machines:
        for pid, line in lab.processes(name).items():
            if line.startswith("sshd") and "[listener]" not in line:
                kill(pid)
    yield


@contextmanager
def outage(lab, _run):
    """Frames between the controller and the TG vanish, and neither end is told."""
    chain = "type filter hook ingress device {} priority 0; ip protocol tcp drop"
    rule = "nft 'table netdev outage {{ chain c {{ " + chain + "; }}; }}'"
    sh(rule.format("tg"))
    lab.sh("tg", rule.format("mgmt"))
    try:
        yield
    finally:
        sh("nft delete table netdev outage")
        lab.sh("tg", "nft delete table netdev outage")


@contextmanager
def crashed_dut(lab, _run):
    for pid, line in lab.processes("dut").items():
        if "dpdk-testpmd " in line or "bin/vpp " in line:
            kill(pid)
    # The kernel cannot be killed, so it stops forwarding instead.
    lab.sh("dut", "ip -n dataplane-pair-dut link set side0 down 2>/dev/null || true")
    yield


@contextmanager
def crashed_generator(lab, _run):
    for pid, line in lab.processes("tg").items():
        if "python" in line:
            kill(pid)
    yield


@contextmanager
def restarted_tg(lab, _run):
    while found := lab.processes("tg"):
        for pid in found:
            kill(pid)
        time.sleep(0.05)
    lab.sh("tg", "rm -rf /run/*")
    time.sleep(2)
    lab.start_sshd("tg")
    yield


@contextmanager
def _full(file):
    with suppress(OSError), file.open("wb", 0) as filler:
        while filler.write(bytes(65536)):
            pass
    try:
        yield
    finally:
        file.unlink(missing_ok=True)


def full_controller(lab, _run):
    return _full(lab.folder / "disk/filler")


def full_tg(lab, _run):
    return _full(lab.file("tg", "/run/filler"))


def full_dut(lab, _run):
    return _full(lab.file("dut", "/run/filler"))


FAULTS = (
    ctrl_c,
    killed_playbook,
    dead_controller,
    dropped_ssh,
    outage,
    crashed_dut,
    crashed_generator,
    restarted_tg,
    full_controller,
    full_tg,
    full_dut,
)
