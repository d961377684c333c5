"""Ansible's usual output, without the tasks that did nothing."""

from __future__ import annotations

DOCUMENTATION = r"""
name: progress
type: stdout
short_description: Show progress, changes and failures only
description:
  - Leaves out the tasks that were skipped or changed nothing, and gives a failure as its message alone.
  - With C(-v) it is Ansible's default output.
author: The dataplane.bench authors
extends_documentation_fragment:
  - ansible.builtin.default_callback
  - ansible.builtin.result_format_callback
"""

from typing import Any

from ansible.plugins.callback import default

_HIDDEN = ("display_ok_hosts", "display_skipped_hosts")
# These say what they did themselves, or did nothing.
_SILENT = ("dataplane.bench.netns_lab", "dataplane.bench.report", "include_role", "include_tasks")


class CallbackModule(default.CallbackModule):
    CALLBACK_NAME = "dataplane.bench.progress"

    def __init__(self) -> None:
        super().__init__()
        self._quiet = not self._display.verbosity
        self._showing = False

    def get_option(self, k: str, hostvars: Any = None) -> Any:
        return self._showing if self._quiet and k in _HIDDEN else super().get_option(k)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._play = play
        if not self._quiet:
            super().v2_playbook_on_play_start(play)

    def v2_playbook_on_include(self, included_file: Any) -> None:
        if not self._quiet:
            super().v2_playbook_on_include(included_file)

    def v2_playbook_on_no_hosts_matched(self) -> None:
        if not self._quiet or "!all" not in self._play.hosts:  # That play chose to have none.
            super().v2_playbook_on_no_hosts_matched()

    def v2_playbook_on_no_hosts_remaining(self) -> None:
        """The failure that caused it has just been shown."""

    def v2_runner_on_ok(self, result: Any) -> None:
        if not self._quiet or not result.task.action.endswith(_SILENT):
            self._showing = result.task.action.endswith("debug")
            super().v2_runner_on_ok(result)
            self._showing = False

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self._showing = result.task.action.endswith("debug")
        super().v2_runner_item_on_ok(result)
        self._showing = False

    def v2_runner_item_on_failed(self, result: Any) -> None:
        if self._quiet and result.task.action == "dataplane.bench.reservation":
            self.v2_runner_on_failed(result)
        else:
            super().v2_runner_item_on_failed(result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        message = result.result.get("msg")
        if not self._quiet or not message or result.result.keys() & {"results", "stderr", "module_stderr"}:
            super().v2_runner_on_failed(result, ignore_errors)
            return
        where = "" if result.task.run_once or result.host.name in str(message) else f"{result.host.name}: "
        self._display.display(f"{'Ignored' if ignore_errors else 'ERROR'}: {where}{message}", color="red")
