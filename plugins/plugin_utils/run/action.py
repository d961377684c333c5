"""What this collection's action plugins share."""

from __future__ import annotations

import json
import multiprocessing
import os
import shlex
import sys
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils.errors import BenchError, os_cause
from ...module_utils.measure.options import BASE
from ...module_utils.measure.worker import PATIENCE_S

POLL_S = 2
OUTAGE_S = PATIENCE_S / 2
# Without this, a command waits for hours on a host that has lost its power. Options that the user gave come first.
_KEEP_ALIVE = "-o ServerAliveInterval=10"
# A login's own files may print before and after a command, as a greeting in ~/.bashrc does.
_OUTPUT_BEGINS, _OUTPUT_ENDS = "dataplane-bench-output:", ":dataplane-bench-output"
T = TypeVar("T")
Errand = Callable[[dict[str, Any], Callable[[], object]], dict[str, str]]
"""Does what a worker asked for, calling the heartbeat meanwhile, and returns the answer."""


class UnreachableError(BenchError):
    """A host did not answer."""


def cause_of(error: Exception) -> str:
    """Put any error into words for a result. One that nobody foresaw says where it was raised."""
    if isinstance(error, BenchError):
        return str(error)
    if isinstance(error, OSError):
        return f"on the controller: {os_cause(error)}"
    if isinstance(error, AnsibleError):
        return str(error.message)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"an unexpected {type(error).__name__} at {os.path.basename(place.filename)}:{place.lineno}: {error}"


def playbook_pid() -> int:
    """Actions run in a child of ansible-playbook."""
    parent = multiprocessing.parent_process()
    return parent.pid if parent and parent.pid else os.getppid()


def plain(value: Any) -> Any:
    """Copy a value out of Ansible's lazy and tagged types."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return value + 0
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return str(value).encode(errors="surrogateescape").decode(errors="surrogateescape")


class BenchAction(ActionBase):
    """Turns a `BenchError` into a failed task with that one message."""

    _supports_check_mode = True
    outage_s = 0.0
    """How long a module's call is repeated while its host is out of reach."""
    gave_up = False

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        self.host: str = plain(self.task_vars["inventory_hostname"])
        self.check_mode = bool(self._task.check_mode)
        self.target: str = plain(self._task.delegate_to) or self.host
        self.environment: dict[str, str] = {}
        if self._connection.transport == "ssh":
            given = self._connection.get_option("ssh_extra_args") or ""
            self._connection.set_option("ssh_extra_args", f"{given.removesuffix(_KEEP_ALIVE)} {_KEEP_ALIVE}")
        try:
            result: dict[str, Any] = {"changed": False, **(self.perform(plain(self._task.args)) or {})}
            if self._discovered_interpreter_key:  # Or every later task would look for it again.
                result.setdefault("ansible_facts", {})[self._discovered_interpreter_key] = self._discovered_interpreter
            return result
        except (BenchError, OSError) as error:
            return {"changed": False, "failed": True, "msg": cause_of(error)}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    def perform(self, args: dict[str, Any]) -> dict[str, Any] | None:
        raise NotImplementedError

    def options(self, spec: dict[str, Any]) -> dict[str, Any]:
        """Validate the arguments of an action that has no module behind it."""
        return dict(plain(self.validate_argument_spec(spec)[1]))

    def variables(self, prefix: str) -> dict[str, Any]:
        """Return this task's variables that start with a prefix."""
        return {
            name: plain(self._templar.template(self.task_vars[name]))
            for name in self.task_vars
            if name.startswith(prefix)
        }

    def variable(self, name: str) -> Any:
        return self.variables(name).get(name)

    def host_variables(self, host: str, prefix: str) -> dict[str, Any]:
        found = self.task_vars["hostvars"][host]
        return {plain(name): plain(found[name]) for name in found if name.startswith(prefix)}

    def unfilled_variables(self, host: str) -> dict[str, Any]:
        """Return a host's variables with their templates as they were written."""
        return dict(self.task_vars["hostvars"].raw_get(host))

    def fact(self, name: str, default: Any = None) -> Any:
        return plain(self.task_vars.get("ansible_facts", {}).get(name, default))

    @staticmethod
    def say(text: str) -> None:
        Display().display(text)

    def module(self, name: str, args: dict[str, Any], python: str | None = None) -> dict[str, Any]:
        """Run one of our modules. A host that cannot be reached is an ordinary failure, so that the run goes on."""
        variables = {**self.task_vars, "ansible_python_interpreter": python} if python else self.task_vars
        where, usual = self.target, self._task.environment
        self._task.environment = [*(usual or []), self.environment]
        try:
            result = self._persist(
                lambda: self._execute_module(f"dataplane.bench.{name}", dict(args), task_vars=variables), self.outage_s
            )
        finally:
            self._task.environment = usual
        if result.get("failed"):
            message = f"{result.get('msg')} {result.get('module_stderr', '')[-500:]}".strip()
            raise BenchError(message if message.startswith(where) else f"{where}: {message}")
        return dict(
            plain({key: value for key, value in result.items() if not key.startswith("_") and key != "invocation"})
        )

    def shell(self, command: str, outage_s: float = 0.0) -> dict[str, Any]:
        """Run a command in `sh`, whatever the user's shell. The reply's `stdout` is the command's own output alone."""
        marked = f"printf {_OUTPUT_BEGINS}; ({command}); status=$?; printf {_OUTPUT_ENDS}; exit $status"
        reply = self._persist(lambda: self._low_level_execute_command(marked, executable="/bin/sh"), outage_s)
        output = reply["stdout"].rpartition(_OUTPUT_BEGINS)[2].partition(_OUTPUT_ENDS)[0]
        return {"rc": reply["rc"], "stdout": output, "stderr": reply["stderr"]}

    def _persist(self, call: Callable[[], T], outage_s: float) -> T:
        deadline, told = time.monotonic() + outage_s, False
        while True:
            try:
                return call()
            except AnsibleConnectionFailure as error:
                if time.monotonic() >= deadline or self.is_orphan:
                    self.gave_up = True
                    raise UnreachableError(f"{self.target} cannot be reached: {error.message.strip()}") from None
                if not told:
                    self.say(f"    {self.target} is out of reach; trying for {outage_s:.0f} s")
                told = True
                time.sleep(1)

    @property
    def is_orphan(self) -> bool:
        """A task's process has a session of its own, and outlives a playbook that is killed."""
        return os.getppid() != playbook_pid()

    @property
    def tg_python(self) -> str | None:
        """Return the Python that has our libraries, where that is known."""
        local = self._connection.transport == "local" and "ansible_python_interpreter" not in self.task_vars
        return self.variable("tg_python_interpreter") or (sys.executable if local else None)

    def start_measuring(self, module: str, args: dict[str, Any]) -> dict[str, Any]:
        """Start a measuring module. Options that may hold secrets travel unlogged."""
        for name in ("generator", "dut_commands"):
            if isinstance(args.get(name), dict) and f"sealed_{name}" in BASE:
                args = {**args, name: {}, f"sealed_{name}": json.dumps(args[name])}
        return self.module(module, args, self.tg_python)

    def follow(self, worker: str, label: str, do_errand: Errand | None = None) -> dict[str, Any]:
        """Print a detached worker's progress until its result is there. Each poll is also its heartbeat."""
        folder, offset = shlex.quote(worker), 0
        while True:
            if self.is_orphan:
                self.dismiss(worker)
                os._exit(1)
            reply = self.shell(
                f"cd {folder} && touch heartbeat && {{ flock -w {POLL_S} journal true;"
                f" flock -n heartbeat true; echo $?; tail -c +{offset + 1} journal; }}",
                OUTAGE_S,
            )
            if reply["rc"]:
                raise BenchError(
                    f"{self.host}: the measurement is gone; did the host restart? {reply['stderr'].strip()}"
                )
            alive, *lines, _ = reply["stdout"].replace("\r", "").lstrip().split("\n")
            offset += sum(len(line) + 1 for line in lines)
            entries = [json.loads(line) for line in lines]
            self._show_progress(label, [entry["progress"] for entry in entries if "progress" in entry])
            if entries and "result" in entries[-1]:
                return dict(entries[-1]["result"])
            for errand in (entry for entry in entries if "errand" in entry and do_errand):
                answer = do_errand(errand, lambda: self.shell(f"touch {folder}/heartbeat", OUTAGE_S))  # type: ignore[misc]
                text = shlex.quote(json.dumps(answer))
                self.shell(f"cd {folder} && printf %s {text} > answer.new && mv answer.new answer", OUTAGE_S)
            if alive == "0":
                raise BenchError(
                    f"{self.host}: the measurement ended without a result; was it killed, or is the disk full?"
                )

    def _show_progress(self, label: str, lines: Sequence[str]) -> None:
        if not Display().verbosity:  # A measurement ends with a proof, which would hide its last trial.
            lines = ([line for line in lines if not line.startswith("proof")] or lines)[-1:]
        for line in lines:
            self.say(f"    {label}{line}")

    def dismiss(self, worker: str) -> None:
        """Stop a worker's traffic, wait until it has ended, and remove its folder."""
        folder = shlex.quote(worker)
        stop, heartbeat = os.path.join(folder, "stop"), os.path.join(folder, "heartbeat")
        try:
            self.shell(f"touch {stop} && flock -w 20 {heartbeat} true; rm -rf {folder}")
        except UnreachableError:
            self.say(f"{self.host} cannot be reached; its traffic stops by itself")
