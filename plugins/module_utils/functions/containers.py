"""Functions in containers, which have no network but their links."""

from __future__ import annotations

from ..errors import BenchError
from ..host.cores import list_text
from ..host.shell import run, wait_until
from .base import Function, Runtime
from .image import located

_LXC = """lxc.rootfs.path = dir:{root}
lxc.net.0.type = empty
lxc.environment = PATH=/bin
lxc.mount.auto = proc:mixed sys:ro
lxc.mount.entry = {links} links none bind 0 0
lxc.mount.entry = tmpfs run tmpfs defaults 0 0
lxc.mount.entry = tmpfs dev/shm tmpfs create=dir 0 0
lxc.apparmor.profile = unchanged
"""


def _script(function: Function) -> list[object]:
    return [f"/links/{function['name']}.sh", *function["cpus"]]


class Containers(Runtime):
    """Docker or Podman. With no image named, Podman runs straight from the folder, and stores nothing."""

    @property
    def _engine(self) -> list[object]:
        if self.spec["engine"] == "docker" or self.spec["image"]:
            return [self.spec["engine"]]
        store = [f"--{name}={self.scratch}/.{name}" for name in ("root", "runroot", "tmpdir")]
        settings = ["--storage-driver=vfs", "--cgroup-manager=cgroupfs", "--events-backend=none", "--runtime=runc"]
        return ["podman", *store, *settings]

    @property
    def _image(self) -> list[object]:
        if self.spec["image"] or self.spec["engine"] == "docker":
            return [self.spec["image"] or f"localhost/{self.label({'name': 'image'})}"]
        return ["--rootfs", self.scratch / "root"]

    def prepare(self) -> None:
        located(self.spec["engine"])  # Before anything is noted that only it could undo.
        super().prepare()
        if self.spec["image"]:
            try:
                run(*self._engine, "image", "inspect", "--", *self._image)
            except BenchError as error:
                raise BenchError(f"the image {self.spec['image']} is not on this host; pull it. {error}") from None
            return
        root = self.build_root()
        if self.spec["engine"] == "docker":
            run("tar", "--create", "--file", self.scratch / "root.tar", "--directory", root, ".")
            self.undo.later("docker", "image", "rm", *self._image)
            run("docker", "import", self.scratch / "root.tar", *self._image)
        else:  # Containers that start together would race to make the store.
            run(*self._engine, "ps")

    def command(self, function: Function) -> list[object]:
        words = [*self._engine, "run", "--rm", "--name", self.label(function), "--pull=never", "--stop-timeout=0"]
        words += ["--network=none", "--read-only", "--tmpfs=/run", f"--volume={self.links}:/links"]
        words += [f"--cpuset-cpus={list_text(set(function['cpus']))}", "--cap-add=IPC_LOCK", "--cap-add=SYS_NICE"]
        words += ["--security-opt=label=disable", "--entrypoint=sh"]
        words += ["--ulimit=nofile=4096", "--ulimit=nproc=4096"]  # The defaults may be more than we may grant.
        return [*words, *self._image, *_script(function)]

    def end(self, function: Function) -> None:
        """A container outlives its client, and cannot be removed while it is being made.

        Podman 4.3 removes none of several if one is gone already, so each has a command of its own.
        """

        def removed() -> bool:
            run(*self._engine, "rm", "--force", self.label(function), check=False)
            return wait_until(lambda: not self.daemon(function).pid, 0.5)

        if self.daemon(function).log.exists():
            wait_until(removed, 60)
        super().end(function)


class LxcContainers(Runtime):
    def prepare(self) -> None:
        super().prepare()
        (self.scratch / "lxc.conf").write_text(_LXC.format(root=self.build_root(), links=self.links))

    def command(self, function: Function) -> list[object]:
        where = ["--lxcpath", self.scratch, "--rcfile", self.scratch / "lxc.conf", "--name", self.label(function)]
        pinned = ["taskset", "--cpu-list", list_text(set(function["cpus"]))]
        return [*pinned, "lxc-execute", *where, "--", "/bin/sh", *_script(function)]


class Namespaces(Runtime):
    """The host's own programs, each behind a tap interface of the vswitch."""

    def command(self, function: Function) -> list[object]:
        pinned = ["taskset", "--cpu-list", list_text(set(function["cpus"][1:]))]
        return [*pinned, "unshare", "--net", "sh", self.links / f"{function['name']}.sh"]

    def launch(self) -> None:
        super().launch()
        for function in self.functions:
            daemon = self.daemon(function)
            wait_until(lambda: "waiting for its link" in daemon.tail(), 10)  # noqa: B023
            run("ip", "link", "set", f"dpb-link{function['ends'][0]['link']}", "netns", daemon.pid, "name", "eth0")
