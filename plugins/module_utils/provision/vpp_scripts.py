"""Keeping the scripts of VPP's packages from changing the host.

Left alone, they stop a running VPP, apply every sysctl file and so reset the hugepages, and start a service that takes
each NIC that is down. On an upgrade or removal they also unbind every device from vfio and uio.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import BenchError
from ..host.shell import read, run

PROGRAM = Path("/usr/bin/vpp")
SYSCTL_FILE = Path("/etc/sysctl.d/80-vpp.conf")
SYSCTL_SET_ASIDE = SYSCTL_FILE.with_name("80-vpp.conf.disabled")
_STARTS_AT_BOOT = Path("/etc/systemd/system/multi-user.target.wants/vpp.service")
_DRIVERS = Path("/sys/bus/pci/drivers")
_UNBOUND_DRIVERS = ("vfio-pci", "uio_pci_generic", "igb_uio")


def refuse_if_running() -> None:
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # It has ended, or there is no VPP yet.
            if (process / "exe").samefile(PROGRAM):
                raise BenchError(
                    f"VPP is running here as process {process.name} ({read(process / 'comm')}), and changing its"
                    " packages would stop it; stop it first, or set vpp_prefix to a build of your own"
                )


@contextmanager
def contained(*, is_rpm: bool) -> Iterator[list[str]]:
    """Give the words to put before a package manager's command, and afterwards undo what they could not prevent."""
    had_sysctl_file, was_enabled = SYSCTL_FILE.exists(), _STARTS_AT_BOOT.is_symlink()
    try:
        yield [*_in_own_mounts(is_rpm), "env", "VPP_INSTALL_SKIP_SYSCTL=1", "SYSTEMD_OFFLINE=1"]
    finally:
        if SYSCTL_FILE.exists() and not had_sysctl_file:
            SYSCTL_FILE.replace(SYSCTL_SET_ASIDE)
        if not was_enabled:
            _STARTS_AT_BOOT.unlink(missing_ok=True)
        if Path("/run/systemd/system").is_dir():
            run("systemctl", "daemon-reload")


def _in_own_mounts(is_rpm: bool) -> list[str]:
    """Show the scripts drivers that have no devices."""
    folders = [_DRIVERS / name for name in _UNBOUND_DRIVERS if (_DRIVERS / name).is_dir()]
    mounts = [f"mount -t tmpfs none {shlex.quote(str(folder))}" for folder in folders]
    if is_rpm:  # Its script has no switch for the sysctls.
        mounts.append("mount --bind -o ro /proc/sys /proc/sys")
    if not mounts:
        return []
    return ["unshare", "--mount", "--propagation=private", "sh", "-ec", "; ".join([*mounts, 'exec "$@"']), "sh"]
