"""Whether an unpacked TRex can run on this host."""

from __future__ import annotations

import platform
import re
import subprocess
from collections.abc import Collection
from pathlib import Path

from ..errors import BenchError

SERVER = "_t-rex-64"
_ELF_MACHINES = {62: "x86_64", 183: "aarch64", 21: "ppc64le"}
_RDMA_LIBRARIES = re.compile(r"libibverbs|libmlx[45]|libmana")


def check_release(directory: Path, arguments: Collection[str] = ()) -> None:
    """Refuse a server that is for another CPU or lacks a library. An argument such as `--mlx5-so` loads one more."""
    server = directory / SERVER
    if not server.is_file():
        raise BenchError(f"{directory} holds no {SERVER}, so it is not a TRex release; check trex_dir or trex_tarball")
    with server.open("rb") as file:
        header = file.read(20)
    if not header.startswith(b"\x7fELF"):  # A wrapper of the user's own.
        return
    built_for = _ELF_MACHINES.get(int.from_bytes(header[18:20], "little"), "another CPU")
    if built_for != platform.machine():
        raise BenchError(
            f"this TRex is built for {built_for}, and the host is {platform.machine()}; build TRex on such a host"
            " and set trex_dir or trex_tarball, or choose another generator"
        )
    _check_libraries(directory, server)
    for driver in re.findall(r"--(\w+)-so\b", " ".join(arguments)):
        name = f"lib{driver}-64.so"
        places = (directory, directory / "so", directory / "so" / built_for)
        plugin = next((place / name for place in places if (place / name).is_file()), None)
        if not plugin:
            raise BenchError(f"the TRex in {directory} has no {name}, so it cannot drive this card; use a full release")
        _check_libraries(directory, plugin)


def _check_libraries(directory: Path, binary: Path) -> None:
    """Ask the loader, from where the server will be started, since it finds its own libraries by relative paths."""
    environment = {"PATH": "/usr/bin:/bin", "LD_LIBRARY_PATH": f"{directory}:so:so/{platform.machine()}"}
    done = subprocess.run(["ldd", binary], cwd=directory, env=environment, capture_output=True, text=True, check=False)
    answer = done.stdout + done.stderr
    lacking = re.findall(r"(\S+) => not found", answer)
    lacking += [
        f"{version} in {library}" for library, version in re.findall(r"(\S+): version `(\S+)' not found", answer)
    ]
    if not lacking:
        return
    if _RDMA_LIBRARIES.search(" ".join(lacking)):
        remedy = "install a newer rdma-core, from a later release of the distribution or from NVIDIA's DOCA-OFED"
    else:
        remedy = "install that, or use a later release of the distribution"
    raise BenchError(
        f"TRex's {binary.name} needs {', '.join(sorted(set(lacking)))}, which this host lacks; {remedy},"
        " or build TRex on this host and set trex_dir"
    )
