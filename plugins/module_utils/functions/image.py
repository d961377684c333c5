"""A function's root folder, made of the host's own programs, so that both run one version."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import BenchError
from ..host.shell import in_libraries, run

_TOOLS = ("sh", "grep", "sleep", "seq", "stdbuf")
_DPDK_DRIVERS = ("mempool_ring", "net_memif", "net_virtio", "net_iavf", "net_ixgbe", "net_e1000", "net_mlx5")
_VPP_PLUGINS = ("memif", "dpdk")


def build_root(root: Path, name: str, path: str, tools: Iterable[str] = ()) -> None:
    """Copy a program and all that it loads. A script finds it on its PATH, under its usual name."""
    program = located(path)
    named = {
        "dpdk-testpmd" if name == "testpmd" else name: program,
        **{tool: located(tool) for tool in (*_TOOLS, *tools)},
    }
    if name == "vpp":
        named["vppctl"] = program.with_name("vppctl")
    # A copied VPP tree would find its libraries where it was built.
    own = ":".join(str(lib.parent) for lib in in_libraries(program.parents[1], "libvnet.so*")) if name == "vpp" else ""
    buffering = Path(run("stdbuf", "-oL", "printenv", "LD_PRELOAD").split(":")[-1].strip())
    files = {*named.values(), *_plugins(name, program), buffering}
    for folder in ("bin", "dev", "proc", "sys", "run", "tmp", "links", "sbin", "var"):
        (root / folder).mkdir(parents=True)
    (root / "var/run").symlink_to("../run")
    for file in {*files, *_libraries(files, own), Path("/etc/ld.so.cache")}:
        copy_into(root, file)
    for alias, file in named.items():
        if file != Path("/bin", alias):
            (root / "bin" / alias).symlink_to(file)


def copy_into(root: Path, file: Path) -> None:
    target = root / file.relative_to("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, target)


def located(program: str) -> Path:
    if not (found := shutil.which(program)):
        raise BenchError(f"the program '{program}' is not installed")
    return Path(found).resolve()


def _libraries(files: Iterable[Path], search: str = "") -> set[Path]:
    listed = run("env", f"LD_LIBRARY_PATH={search}", "ldd", *files, check=False)  # It fails on a static program.
    return set(map(Path, re.findall(r"(/\S+) \(0x", listed)))


def _plugins(name: str, program: Path) -> Iterator[Path]:
    """List what a program loads by itself. DPDK loads every driver that it finds, so few make a quick start."""
    wanted = _VPP_PLUGINS if name == "vpp" else ()
    plugins = [
        path for plugin in wanted for path in in_libraries(program.parents[1], f"vpp_plugins/{plugin}_plugin.so")
    ]
    yield from plugins
    for eal in (path for path in _libraries([program, *plugins]) if path.name.startswith("librte_eal")):
        for driver in _DPDK_DRIVERS:
            for folder in ("dpdk/pmds-*", "dpdk-pmds"):
                found = eal.resolve().parent.glob(f"{folder}/librte_{driver}.so*")
                yield from sorted(found, key=lambda path: len(path.name))[-1:]
