"""Machines made of namespaces, each with a management link and a real SSH server. Use it in a private network."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from ansible_collections.dataplane.bench.plugins.module_utils.host.shell import wait_until
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.inventory import parse_testbed
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.lab import Lab

from tests.support.namespace import sh
from tests.support.playbooks import ROOT, Outcome, command

USER, PASSWORD = "labuser", "c0rrect-horse-Battery"
LIGHT = {"trial_count": 2, "trial_duration": 0.3, "warmup_s": 0, "min_load_pps": 500, "max_load_pps": 2000}
LIGHT |= {"late_wait_s": 0.5}


def ports(*links, **more):
    return {link: {"interface": link, "nic": "veth", "link": link, **more} for link in links}


class SshLab:
    """`machines` gives each one's links, which also name its ports. The first gets a TG's ports."""

    def __init__(self, folder, machines):
        self.folder, self.machines = folder, machines
        self.addresses = {name: f"198.19.{100 + index}.2" for index, name in enumerate(machines)}
        self.lab, self.runs = Lab(folder / "lab.json"), []
        self.env = {
            "ANSIBLE_NOCOLOR": "1",
            "ANSIBLE_SSH_CONTROL_PATH_DIR": tempfile.mkdtemp(dir="/run"),
            "ANSIBLE_LOCAL_TEMP": str(folder / "disk/tmp"),
            "ANSIBLE_REMOTE_TEMP": "/dev/shm/ansible-$USER",
        }
        self.results = folder / "disk/results"

    def build(self):
        def variables(name, _):
            role = "tg" if name == next(iter(self.machines)) else "dut"
            return {"testbed_role": role, "testbed_ports": ports(*self.machines[name])}

        until = ["tail", f"--pid={os.getpid()}", "-f", "/dev/null"]
        self.lab.build(parse_testbed("lab", list(self.machines), variables), None, 1500, until)
        self._write_files()
        for name, address in self.addresses.items():
            sh(f"ip link add {name} up type veth peer mgmt netns {self.pid(name)}")
            sh(f"ip address add {address[:-1]}1/24 dev {name}")
            self.sh(
                name,
                f"ip address add {address}/24 dev mgmt; ip link set mgmt up; ip route add default via {address[:-1]}1;"
                " mount -o remount,size=32m /run; mount -t tmpfs -o mode=755 tmpfs /var/lib;"
                f" for file in passwd shadow sudoers; do mount --bind {self.folder}/$file /etc/$file; done",
            )
            self.start_sshd(name)

    def _write_files(self):
        folder = self.folder
        sh(f"mkdir {folder}/disk; mount -t tmpfs -o size=64m tmpfs {folder}/disk")
        sh(f"for key in host_key user_key; do ssh-keygen -q -t ed25519 -N '' -f {folder}/$key; done")
        accounts = "root:x:0:0::/dev/shm:/bin/sh\nsshd:x:101:65534::/run/sshd:/bin/false\n"
        (folder / "passwd").write_text(f"{accounts}{USER}:x:4242:65534::/dev/shm:/bin/sh\n")
        hashed = sh(f"openssl passwd -6 {PASSWORD}").strip()
        (folder / "shadow").write_text(f"root:*:20000::::::\n{USER}:{hashed}:20000::::::\n")
        (folder / "sudoers").write_text(f"Defaults !fqdn\n{USER} ALL=(ALL) ALL\n")
        (folder / "sudoers").chmod(0o440)
        (folder / "sshd_config").write_text(
            f"HostKey {folder}/host_key\nAuthorizedKeysFile {folder}/user_key.pub\nStrictModes no\nUsePAM no\n"
            "MaxStartups 100\nPidFile none\nSubsystem sftp internal-sftp\nSetEnv PATH=/usr/sbin:/usr/bin:/sbin:/bin\n"
        )
        (folder / "ssh_config").write_text(
            f"IdentityFile {folder}/user_key\nUserKnownHostsFile /dev/null\nStrictHostKeyChecking no\nLogLevel ERROR\n"
        )

    def cable(self, link, one, other):
        """Add a plain cable, on which either end can be a DUT."""
        sh(f"ip link add {link} netns {self.pid(one)} type veth peer {link} netns {self.pid(other)}")
        for name in (one, other):
            self.sh(name, f"ip link set {link} up")

    def start_sshd(self, name):
        self.sh(name, f"mkdir -p /run/sshd; /usr/sbin/sshd -f {self.folder}/sshd_config")
        assert wait_until(lambda: ":22 " in self.sh(name, "ss -ltn"), 30)

    def remove(self):
        for run in self.runs:
            run.kill_controller()
        self.lab.remove()
        for pid in self.controller_processes():
            kill(pid)
        sh(f"umount -l {self.folder}/disk")

    def pid(self, name):
        return self.lab.state["nodes"][name]["pid"]

    def sh(self, name, script):
        return sh(shlex.join([*self.lab.enter(name), "sh", "-ec", script]))

    def file(self, name, path):
        return Path(f"/proc/{self.pid(name)}/root{path}")

    def processes(self, name):
        """Return the command lines on a machine, by process id, apart from its first process and that one's child."""
        own = os.readlink(f"/proc/{self.pid(name)}/ns/pid")
        found = _processes(lambda path: os.readlink(path / "ns/pid") == own)
        return {pid: line for pid, line in found.items() if pid != self.pid(name) and line != "cat"}

    def controller_processes(self, mark=None):
        """Return all that this lab's playbooks started on the controller, detached or not."""
        mark = f"LAB_RUN={mark or self.folder}".encode()
        return _processes(lambda path: mark in (path / "environ").read_bytes())

    def frames_sent(self):
        table = Path(f"/proc/{self.pid(next(iter(self.machines)))}/net/dev").read_text()
        return sum(int(row.split()[9]) for row in re.findall(r"cable\d+:(.*)", table))

    def leases(self, name):
        folders = (self.file(name, "/run/dataplane-bench/.leases"), self.file(name, "/var/lib/dataplane-bench/leases"))
        found = []
        for file in (file for folder in folders for file in folder.glob("*.json")):
            with suppress(FileNotFoundError):
                found.append(json.loads(file.read_text()))
        return found

    def leftovers(self):
        """List whatever a run has left running, reserved or changed."""
        found = []
        for name, links in self.machines.items():
            found += [line for line in self.processes(name).values() if not line.startswith("sshd")]
            found += self.leases(name) + self.sh(name, "ip netns list").splitlines()
            for pattern in ("*/*.undo", "*/*.pid", "*/dut.json", "*/lease", "*/worker-*"):
                found += self.file(name, "/run/dataplane-bench").glob(pattern)
            up = self.sh(name, "ip -brief link show up")
            found += [f"{name} lacks {link}" for link in links if f"{link}@" not in up]
        return found

    def host(self, machine, role, *links, **more):
        return {
            "ansible_host": self.addresses[machine],
            "testbed_role": role,
            "testbed_cpus": self.lab.state["nodes"][machine]["cpus"],
            "testbed_ports": ports(*(links or self.machines[machine]), **more),
        }

    def describe(self, testbeds, **variables):
        """Write the inventory, from each testbed's hosts."""
        usual = {
            "ansible_user": "root",
            "ansible_ssh_common_args": f"-F {self.folder}/ssh_config",
            "ansible_python_interpreter": sys.executable,
            "testbed_generator": "builtin",
            "testbed_dut": "linux",
        }
        groups = {name: {"vars": usual | variables, "hosts": hosts} for name, hosts in testbeds.items()}
        (self.folder / "inventory.json").write_text(json.dumps(groups))

    def start(self, testbed, *args, playbook="benchmark.yml", env=None, **variables):
        argv = command(playbook, self.results, "-i", self.folder / "inventory.json", "-l", testbed, *args, **variables)
        self.runs.append(Playbook(self, argv, env or {}, variables.get("benchmark_results_dir", self.results)))
        return self.runs[-1]

    def run(self, testbed, *args, **options):
        return self.start(testbed, *args, **options).finish()


class Playbook:
    def __init__(self, lab, argv, env, results):
        self._lab, self._results = lab, Path(results)
        self._log = lab.folder / f"run{len(lab.runs)}.log"
        env = {**os.environ, **lab.env, **env, "LAB_RUN": str(self._log)}
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                argv, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )

    @property
    def output(self):
        return self._log.read_text()

    @property
    def ended(self):
        return self.process.poll() is not None

    def await_text(self, text, count=1):
        wait_until(lambda: self.ended or self.output.count(text) >= count, 600, 0.05)
        return self.output.count(text) >= count

    def finish(self):
        return Outcome(self.process.wait(3600), self.output, self._results / "latest")

    def kill_controller(self):
        """End everything at once, as a power cut or the end of a container does."""
        while found := self._lab.controller_processes(self._log):
            for signum in (signal.SIGSTOP, signal.SIGKILL):
                for pid in found:
                    kill(pid, signum)
        self.process.wait()


def kill(pid, signum=signal.SIGKILL):
    with suppress(ProcessLookupError):
        os.kill(pid, signum)


def _processes(wanted):
    found = {}
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if wanted(path) and (line := (path / "cmdline").read_text().replace("\0", " ").strip()):
                found[int(path.name)] = line
    return found


@contextmanager
def ssh_lab(folder, **machines):
    lab = SshLab(folder, machines)
    lab.build()
    try:
        yield lab
    finally:
        lab.remove()


@contextmanager
def two_servers(folder, **variables):
    with ssh_lab(folder, tg=("west", "east"), dut=("west", "east")) as lab:
        lab.describe({"pair": {"pair-tg": lab.host("tg", "tg"), "pair-dut": lab.host("dut", "dut")}}, **variables)
        yield lab
