"""What programs that switch frames say, or show, of the ports that they join."""

from __future__ import annotations

import json
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .shell import read, run


@dataclass(frozen=True)
class OvsPort:
    bridge: str
    patch_peer: str | None
    remote_ip: str | None
    pci: str | None


def ovs_ports() -> dict[str, OvsPort]:
    """Return each interface of the host's own Open vSwitch, by name. There are none if it is not running."""
    if not shutil.which("ovs-vsctl"):
        return {}
    queries = (
        "--columns=name,ports list Bridge",
        "--columns=_uuid,interfaces list Port",
        "--columns=_uuid,name,options list Interface",
    )
    answer = run("ovs-vsctl", "--timeout=5", "--format=json", "--", *" -- ".join(queries).split(), check=False)
    if not answer:
        return {}
    bridges, ports, interfaces = (json.loads(table)["data"] for table in answer.splitlines())
    members = {uuid: _uuids(listed) for (_, uuid), listed in ports}
    bridge_of = {member: name for name, listed in bridges for port in _uuids(listed) for member in members[port]}
    found = {}
    for (_, uuid), name, (_, pairs) in interfaces:
        options = dict(pairs)
        pci = re.match(r"([0-9a-f]{4}:)?([0-9a-f]{2}:[0-9a-f]{2}\.\d)", options.get("dpdk-devargs", "").lower())
        found[name] = OvsPort(
            bridge=bridge_of[uuid],
            patch_peer=options.get("peer"),
            remote_ip=options.get("remote_ip"),
            pci=(pci[1] or "0000:") + pci[2] if pci else None,
        )
    return found


def _uuids(value: list[Any]) -> list[str]:
    """OVSDB writes a set of one as that one."""
    kind, content = value
    return [uuid for _, uuid in content] if kind == "set" else [content]


def packet_socket_indexes(tap: str) -> set[int]:
    """Return the interfaces on which the program behind a tap has packet sockets, as VPP and testpmd do."""
    rows = [line.split() for line in read(Path("/proc/thread-self/net/packet")).splitlines()[1:]]
    index_of = {f"socket:[{row[-1]}]": int(row[4]) for row in rows}
    indexes = set()
    for process in Path("/proc").glob("[0-9]*") if index_of else ():
        files = open_files(process)
        tuns = [number for number, target in files.items() if target == "/dev/net/tun"]
        if any(f"iff:\t{tap}" in read(process / "fdinfo" / number).splitlines() for number in tuns):
            indexes |= {index_of[target] for target in files.values() if target in index_of}
    return indexes


def open_files(process: Path) -> dict[str, str]:
    """Return what each descriptor refers to, given a process's directory in /proc."""
    files = {}
    with suppress(OSError):  # It ended meanwhile.
        for descriptor in (process / "fd").iterdir():
            with suppress(OSError):
                files[descriptor.name] = str(descriptor.readlink())
    return files
