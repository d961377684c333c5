"""The end of a selftest: say each verdict, fail the tests that a bad one rests on, and write the summary."""

from __future__ import annotations

import itertools
from typing import Any

from ..plan.inventory import Testbed
from ..results.asked import unmeasured
from ..results.result import failed
from ..results.status import is_failure
from ..results.store import read_run, write_result
from ..selftest.privacy import HIDDEN
from ..selftest.summary import testbed_summary, write_summary
from ..selftest.verdicts import BAD, judge
from .step import Step

# How the names begin of the connection variables that say where a host is, and how to log in.
_PRIVATE_VARIABLES = (
    *("ansible_host", "ansible_user", "ansible_pass", "ansible_private_key", "ansible_become_pass"),
    *("ansible_ssh_host", "ansible_ssh_user", "ansible_ssh_pass", "ansible_ssh_private_key", "ansible_sudo_pass"),
    *("ansible_su_pass", "ansible_paramiko_host", "ansible_paramiko_user", "ansible_paramiko_pass"),
)


def conclude_selftest(step: Step) -> None:
    names = [name for name in step.run.testbeds if any(case.verdict for case in step.work.load("plan", name).cases)]
    if not names:
        return
    results, _ = read_run(step.run.folder)
    results += unmeasured(step.run.folder, results)[0]
    summaries: dict[str, Any] = {}
    private: dict[str, str] = {}
    for name in names:
        testbed = step.work.load("plan", name).testbed
        own = [result for result in results if result["identity"]["testbed"] == testbed.name]
        verdicts = judge(own)
        step.action.say("\n".join([f"{name}: selftest", *(f"  {each.grade:<12}{each}" for each in verdicts)]))
        for each in verdicts:
            if each.grade == BAD and each.result and not is_failure(each.result):
                write_result(step.run.folder, failed(each.result, str(each)))
        facts = {node.name: host.facts for node in testbed.nodes if (host := step.work.load("found", node.name))}
        summaries[name] = testbed_summary(verdicts, own, facts)
        private |= _private_texts(step, testbed)
    path = write_summary(step.run.folder, summaries, private)
    step.action.say(f"For a bug report, attach {path}. It holds no password, and no host's name or address.")


def _private_texts(step: Step, testbed: Testbed) -> dict[str, str]:
    """A host's name may be its address, so each is called after its place."""
    private = {testbed.tg.name: "the TG"}
    private |= {node.name: f"DUT {number}" for number, node in enumerate(testbed.duts, start=1)}
    for node, prefix in itertools.product(testbed.nodes, _PRIVATE_VARIABLES):
        for value in step.action.host_variables(node.name, prefix).values():
            if value and value is not True:  # ansible_host_key_checking begins alike.
                private.setdefault(str(value), HIDDEN)
    return private
