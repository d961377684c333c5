"""Functions in QEMU guests, which boot the host's kernel into a small image in memory."""

from __future__ import annotations

import os
import platform
import re
import shutil
from contextlib import suppress
from pathlib import Path

from ..errors import BenchError
from ..host.shell import run, wait_until
from .base import Function, Runtime, threads_of
from .image import copy_into

FIRST_SLOT = 6
USUAL_QEMU, RED_HAT_QEMU = "qemu-system-x86_64", Path("/usr/libexec/qemu-kvm")
_INIT = """#!/bin/sh
export PATH=/bin
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
mkdir /dev/shm /dev/hugepages; mount -t hugetlbfs pages /dev/hugepages
{modules}
[ -d /sys/bus/pci/drivers/uio_pci_generic ] && for ids in '1af4 1000' '1af4 1041'; do
    echo $ids > /sys/bus/pci/drivers/uio_pci_generic/new_id
done
sh "$@"
sleep 1 # For the console to drain.
echo b > /proc/sysrq-trigger
"""


def qemu_program(wanted: str) -> str:
    """Red Hat and its relatives keep QEMU off the path, under another name."""
    if wanted == USUAL_QEMU and not shutil.which(wanted) and RED_HAT_QEMU.exists():
        return str(RED_HAT_QEMU)
    return wanted


class Guests(Runtime):
    def prepare(self) -> None:
        super().prepare()
        version = self._kernel().name.removeprefix("vmlinuz-")
        root = self.build_root(("mount", "mkdir", "insmod", "ip"))
        drivers = ("virtio_pci", "virtio_net") if self.spec["program"] == "iperf3" else ("uio_pci_generic",)
        needed = run("modprobe", "--set-version", version, "--show-depends", "--all", *drivers)
        modules = list(dict.fromkeys(re.findall(r"^insmod (\S+)", needed, re.MULTILINE)))
        for module in modules:
            copy_into(root, Path(module))
        for function in self.functions:
            (root / f"links/{function['name']}.sh").write_text(function["script"])
        (root / "init").write_text(_INIT.format(modules="\n".join(f"insmod {module}" for module in modules)))
        (root / "init").chmod(0o755)
        names = "\n".join(str(path.relative_to(root)) for path in [root, *sorted(root.rglob("*"))])
        run("cpio", "--create", "--format=newc", "--directory", root, "-O", self.scratch / "initrd", stdin=names)

    def _kernel(self) -> Path:
        """Take the one named, else the running one, else the newest."""
        installed = sorted(Path("/boot").glob("vmlinuz-[0-9]*"), key=lambda path: path.stat().st_mtime)
        running = [path for path in installed if path.name == f"vmlinuz-{platform.release()}"]
        kernel = Path(self.spec["kernel"] or (running or installed or [Path("/boot/vmlinuz-VERSION")])[-1])
        if not kernel.is_file():
            raise BenchError(f"the guests' kernel {kernel} is missing; install one, or set functions_kernel")
        return kernel

    def command(self, function: Function) -> list[object]:
        spec, vcpus = self.spec, len(function["cpus"])
        memory = f"memory-backend-memfd,id=ram,size={spec['memory_mb']}M,share=on"
        if spec["hugepages"]:
            memory += f",hugetlb=on,hugetlbsize={spec['page_mb']}M,prealloc=on,policy=bind,host-nodes={spec['numa']}"
        boot = f"console=ttyS0 quiet panic=-1 mitigations=off hugepages={spec['pages_mb'] // 2}"
        boot += f" isolcpus=1-{vcpus - 1} nohz_full=1-{vcpus - 1} rcu_nocbs=1-{vcpus - 1}" * bool(spec["pages_mb"])
        boot += " no_timer_check" * spec["emulated"]
        words: list[object] = [
            qemu_program(spec["qemu"]),
            "-name",
            f"{self.label(function)},debug-threads=on",
            "-nodefaults",
        ]
        words += ["-machine", "q35,memory-backend=ram", "-object", memory, "-m", spec["memory_mb"], "-smp", vcpus]
        words += ["-accel", "tcg", "-cpu", "max"] if spec["emulated"] else ["-accel", "kvm", "-cpu", "host,+invtsc"]
        words += ["-display", "none", "-serial", "stdio", "-no-reboot", "-kernel", self._kernel()]
        script = " ".join([f"/links/{function['name']}.sh", *map(str, range(vcpus))])
        words += ["-initrd", self.scratch / "initrd", "-append", f"{boot} -- {script}"]
        for index, end in enumerate(function["ends"]):
            words += self._port(index, end["link"], end["mac"])
        return words

    def _port(self, index: int, link: int, mac: str) -> list[object]:
        spec, offloads = self.spec, "on" if self.spec["gso"] else "off"
        device = f"virtio-net-pci,netdev=net{index},mac={mac},addr={FIRST_SLOT + index},romfile=,mq=on"
        vectors = 0 if spec["emulated"] else 2 * spec["queues"] + 2  # Without KVM, QEMU 7.2 crashes on MSI-X.
        device += f",vectors={vectors},rx_queue_size={spec['ring']},tx_queue_size={spec['ring']}"
        features = ("csum", "guest_csum", "gso", "host_tso4", "guest_tso4", "host_tso6", "guest_tso6")
        device += "".join(f",{feature}={offloads}" for feature in features)
        device += ",host_ecn=off,guest_ecn=off,host_ufo=off,guest_ufo=off"
        return [
            *("-chardev", f"socket,id=link{index},path={self.links}/{link}.sock" + ",server=on" * spec["listens"]),
            *("-netdev", f"vhost-user,id=net{index},chardev=link{index},queues={spec['queues']},vhostforce=on"),
            *("-device", device),
        ]

    def launch(self) -> None:
        super().launch()
        if not self.spec["shared_cpus"]:  # Nothing would move them onto isolated CPUs, where they boot side by side.
            self._pin()

    def settle(self) -> None:
        self._pin()

    def _pin(self) -> None:
        """Put each vCPU on its CPU, and QEMU's other threads beside the first."""
        for function in self.functions:
            daemon, cpus = self.daemon(function), function["cpus"]
            last = f"CPU {len(cpus) - 1}/"
            wait_until(lambda: not daemon.pid or last in "".join(threads_of(daemon.pid).values()), 60)  # noqa: B023
            for thread, name in threads_of(daemon.pid).items():
                vcpu = re.match(r"CPU (\d+)/", name)
                with suppress(ProcessLookupError):
                    os.sched_setaffinity(thread, [cpus[int(vcpu[1]) if vcpu else 0]])
