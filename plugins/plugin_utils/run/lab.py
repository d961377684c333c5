"""The embedded lab: a testbed's nodes as namespaces on the controller, and its links as veth pairs.

Each node has its own network, mounts and processes. Its first process reads a pipe that one keeper
holds open for as long as the playbook runs. When the keeper ends, for any reason, the kernel removes
every node with all that runs in it.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...module_utils.errors import BenchError
from ...module_utils.host.cores import cpus_of, whole_cores
from ...module_utils.host.cpu_facts import cpu_threads
from ...module_utils.host.daemon import birth, run_folder
from ...module_utils.host.shell import run, wait_until
from ..plan.inventory import Testbed

_BOOT = """set -e
mount --no-mtab --rbind /sys/fs/cgroup /dev/shm
mount -t sysfs sysfs /sys
mount --no-mtab --move /dev/shm /sys/fs/cgroup
mount -t tmpfs -o mode=755 tmpfs /run
mount -t tmpfs tmpfs /dev/shm
sysctl -qe net.ipv6.conf.default.disable_ipv6=1 net.ipv6.conf.all.forwarding=0 net.ipv4.ip_forward=0
ip link set lo up
echo ready
exec >/dev/null 2>&1
cat
exit
"""


def search_path() -> str:
    """An ordinary user's PATH lacks the network tools, which may also be beside our Python."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin", os.path.dirname(sys.executable)])


class Lab:
    def __init__(self, state_file: Path) -> None:
        self._file = state_file
        self.state: dict[str, Any] = json.loads(state_file.read_text()) if state_file.exists() else {}

    @property
    def is_up(self) -> bool:
        return bool(self.state) and all(map(_lives, (self.state["keeper"], *self.state["nodes"].values())))

    def enter(self, node: str) -> list[str]:
        """Return the words that run a command in a node."""
        # A recycled process id would put the command on this machine's own network.
        if not self.is_up or node not in self.state["nodes"]:
            raise BenchError(f"{node}: its embedded lab is not running")
        return _enter(self.state["nodes"][node]["pid"])

    def build(
        self, testbed: Testbed, limit_pps: int | None, mtu: int, until: list[str], share: tuple[int, int] = (0, 1)
    ) -> None:
        """Build the lab, to last until the command `until` ends. `share` picks its part of the CPUs."""
        os.environ["PATH"] = search_path()
        read_end, write_end = os.pipe()
        keeper = _spawn(until, stdin=subprocess.DEVNULL, stdout=write_end, stderr=subprocess.DEVNULL)
        os.close(write_end)
        self.state = {"keeper": _handle(keeper.pid), "nodes": {}, "limit_pps": limit_pps, "mtu": mtu}
        try:
            for node, cpus in zip(testbed.nodes, _share_cpus(len(testbed.nodes), *share), strict=True):
                self.state["nodes"][node.name] = {**_handle(self._boot(read_end)), "cpus": list(node.cpus) or cpus}
            self._wire(testbed, limit_pps, mtu)
            self.state["turn_lock"] = _turn_lock(self.state["nodes"][testbed.tg.name]["cpus"][0])
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.write_text(json.dumps(self.state))
        except BaseException:
            self.remove()
            raise
        finally:
            os.close(read_end)

    def remove(self) -> bool:
        was_up = bool(self.state) and _lives(self.state["keeper"])
        if was_up:
            with suppress(ProcessLookupError):
                os.killpg(self.state["keeper"]["pid"], signal.SIGTERM)
            wait_until(lambda: not any(map(_lives, self.state["nodes"].values())), 30)
        self._file.unlink(missing_ok=True)
        return was_up

    def _boot(self, lifeline: int) -> int:
        """Start a node, and return the id of its first process."""
        user: list[str] = []
        if os.geteuid() and self.state["nodes"]:  # A veth can only join namespaces that have one owner.
            user = [
                "nsenter",
                "--user",
                "--preserve-credentials",
                f"--target={next(iter(self.state['nodes'].values()))['pid']}",
            ]
        elif os.geteuid():
            user = ["unshare", "--user", "--map-root-user"]
        argv = [
            *user,
            "unshare",
            "--net",
            "--mount",
            "--ipc",
            "--pid",
            "--fork",
            "--kill-child",
            "--mount-proc",
            "sh",
            "-c",
            _BOOT,
        ]
        process = _spawn(argv, stdin=lifeline, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert process.stdout
        said = []
        for line in process.stdout:  # A shell may first warn of something harmless, such as a missing locale.
            if line.strip() == b"ready":
                break
            said.append(line.decode(errors="replace").strip())
        else:
            raise BenchError(
                f"cannot make the lab's namespaces ({' '.join(said)});"
                " run as root, or allow unprivileged user namespaces"
            )
        return int(run("pgrep", "--parent", process.pid))

    def _wire(self, testbed: Testbed, limit_pps: int | None, mtu: int) -> None:
        tg, scripts = testbed.tg.name, {node.name: ["set -e"] for node in testbed.nodes}
        ends = {port: f"cable{i}" for i, port in enumerate(testbed.tg.ports)}
        for near, far in testbed.links.values():
            names = [ends.get(port, port.interface) for port in (near, far)]
            # The node's own ids cannot name another node's process, so its namespace is opened from outside.
            with open(f"/proc/{self.state['nodes'][far.host]['pid']}/ns/net") as namespace:
                argv = f"ip link add {names[0]} mtu {mtu} type veth peer {names[1]} mtu {mtu}".split()
                subprocess.run([*self.enter(near.host), *argv, "netns", "/proc/self/fd/0"], stdin=namespace, check=True)
            for port, name in zip((near, far), names, strict=True):
                # Without segmentation offload, the peer can receive in a thread of its own.
                # And a DUT in user space would pass on checksums that a veth had left unfinished.
                scripts[port.host] += [f"ip link set {name} up", f"ethtool -K {name} tso off tx off"]
        for index, (port, cable) in enumerate(ends.items()):
            limit = limit_pps if testbed.peer(port).host != tg else None
            scripts[tg] += _tg_port(str(port.interface), cable, f"spare{index}", mtu, limit)
        for node, lines in scripts.items():
            run(*self.enter(node), "sh", stdin="\n".join(lines))


def _tg_port(port: str, cable: str, spare: str, mtu: int, limit_pps: int | None) -> list[str]:
    """Return the commands that make a TG's port, and join it to its cable.

    A veth holds its sender back, which a cable never does. So the port only mirrors its frames onto
    the cable, and is handed all that comes back. A DUT that is too slow then loses frames.
    """
    every_frame = "u32 match u32 0 0 action mirred"
    commands, onward = [], cable
    if limit_pps:
        onward = f"to-{cable}"
        commands += _policer(onward, cable, mtu, limit_pps)
    return [
        *commands,
        f"ip link add {port} mtu {mtu} up type veth peer {spare} mtu {mtu}",
        f"ip link set {spare} up",
        *(f"tc qdisc add dev {name} clsact" for name in (port, cable)),
        f"tc filter add dev {port} egress {every_frame} egress mirror dev {onward} trap",
        f"tc filter add dev {cable} ingress {every_frame} ingress redirect dev {port}",
    ]


def _policer(inlet: str, cable: str, mtu: int, limit_pps: int) -> list[str]:
    """Return the commands that pass frames from `inlet` to the cable, up to half of the limit.

    A shaper's timers would slow the generator. The frames cross a veth, since a mirror straight to an
    interface's ingress cuts a tagged frame's header in the wrong place.
    """
    policer = f"{inlet}-in"
    rules = f"limit rate over {limit_pps // 2}/second burst {max(5, limit_pps // 100)} packets drop; fwd to {cable}"
    chain = f'chain {cable} {{ type filter hook ingress device "{policer}" priority 0; {rules}; }}'
    return [
        f"ip link add {inlet} mtu {mtu} up type veth peer {policer} mtu {mtu}",
        f"ip link set {policer} up",
        f"nft 'table netdev policer {{ {chain}; }}'",
    ]


def _enter(pid: int) -> list[str]:
    user = ["--user", "--preserve-credentials"] if os.geteuid() else []
    return ["nsenter", f"--target={pid}", *user, "--net", "--mount", "--ipc", "--pid", "--wd"]


def _spawn(argv: list[str], **streams: Any) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(argv, start_new_session=True, **streams)
    except FileNotFoundError:
        raise BenchError(f"the embedded lab needs the program '{argv[0]}'") from None


def _handle(pid: int) -> dict[str, Any]:
    return {"pid": pid, "born": birth(pid)}


def _lives(handle: dict[str, Any]) -> bool:
    return handle["born"] is not None and birth(handle["pid"]) == handle["born"]


def _share_cpus(nodes: int, index: int, labs: int) -> list[list[int]]:
    """Give the TG one core and share the rest among the DUTs. Nodes share cores only if there are too few."""
    allowed = os.sched_getaffinity(0)
    cores = whole_cores([thread for thread in cpu_threads(Path("/")) if thread["id"] in allowed])
    if (each := len(cores) // labs) >= nodes:
        cores = cores[index * each : (index + 1) * each]
    rest = cores[1:] or cores
    size = len(rest) // max(1, nodes - 1)
    return [cpus_of(cores[:1]), *(cpus_of(rest[i * size : (i + 1) * size] or rest) for i in range(nodes - 1))]


def _turn_lock(cpu: int) -> str:
    """Labs whose generators share a CPU, in this run or another, take turns with heavy trials."""
    lock = run_folder(f"{tempfile.gettempdir()}/dataplane-bench-labs-{os.geteuid()}") / f"cpu{cpu}"
    lock.touch()
    return str(lock)
