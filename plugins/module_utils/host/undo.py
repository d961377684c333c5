"""Changes that last for one run. Each is noted before it is made, so a later run can undo it too."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import pci
from .cards import family_of
from .daemon import RUN_ROOT
from .nic_facts import device_id, nic_facts
from .nic_needs import unpack_firmware
from .shell import read, run

NUMA_NODES = Path("/sys/devices/system/node")


def borrowed_devices() -> set[str]:
    """List the PCI devices whose driver a run has changed, and will change back."""
    return {step[1] for file in RUN_ROOT.glob("*/*.undo") for step in _steps(file) if step[0] == "bind"}


def _steps(file: Path) -> list[list[str]]:
    steps = []
    for line in read(file).splitlines():
        with suppress(ValueError):  # A full disk cut the note short, so its change was never made.
            steps.append(json.loads(line))
    return steps


def _shrink(pool: Path, pages: int) -> None:
    """Never grow it: the pages that were noted may have been those of another run on this host."""
    if int(read(pool, "0")) > pages:
        pool.write_text(str(pages))


class Undo:
    def __init__(self, folder: Path, name: str) -> None:
        self._file = folder / f"{name}.undo"

    def later(self, *argv: object) -> None:
        self._note("run", *map(str, argv))

    def write(self, path: Path, value: object) -> None:
        self.write_later(path, read(path))
        path.write_text(str(value))

    def write_later(self, path: Path, value: object) -> None:
        self._note("write", str(path), str(value))

    def keep_hugepage_pools(self) -> None:
        """VPP adds pages to any node's pool that it finds short, and never takes them out again."""
        for pool in sorted(NUMA_NODES.glob("node*/hugepages/*/nr_hugepages")):
            self._note("shrink", str(pool), read(pool))

    def take_port(self, port: dict[str, Any], driver: str) -> str | None:
        """Give a port to the kernel or to vfio. Return its interface, if it has one now."""
        address = port.get("pci")
        if not address:
            return str(port["interface"])
        if family_of(driver=pci.driver_of(address)).bifurcated:
            driver = pci.KERNEL
        if driver == pci.VFIO:
            unpack_firmware(Path("/"), device_id(address), self.later)
        if not pci.is_bound(address, driver):
            if driver == pci.VFIO:
                pci.check_vfio(address, nic_facts())
            self._note(
                "bind", address, pci.KERNEL if pci.is_bound(address, pci.KERNEL) else pci.driver_of(address) or "none"
            )
            pci.bind(address, driver)
        return pci.kernel_interface(address) if driver == pci.KERNEL else None

    def replay(self) -> bool:
        """Undo all, the latest first, and say whether there was anything."""
        steps = _steps(self._file)
        for kind, *args in reversed(steps):
            if kind == "bind":
                pci.bind(*args)
            elif kind == "run":
                run(*args, check=False)
            elif kind == "shrink":
                _shrink(Path(args[0]), int(args[1]))
            else:
                with suppress(OSError):  # The file went with its device.
                    Path(args[0]).write_text(args[1])
        self._file.unlink(missing_ok=True)
        return bool(steps)

    def _note(self, *step: str) -> None:
        with self._file.open("a") as file:
            file.write("\n" + json.dumps(step))
