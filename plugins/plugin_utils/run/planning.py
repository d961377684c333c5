"""The steps before any host is contacted."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...module_utils.errors import BenchError
from ...module_utils.values import integer
from ..awx.job import JOB_VARIABLE, refuse_a_slice, refuse_passing_storage
from ..plan.describe import describe
from ..plan.inventory import find_testbeds, parse_testbed
from ..plan.plan import Plan, make_plan
from ..plan.preview import preview
from ..plan.settings import given, parse_settings
from ..plan.spelling import check_known, check_spelling
from ..results.store import check_latest, new_run_folder
from . import resuming
from .action import BenchAction, plain
from .needs import needs_of_host, own_directories
from .sharing import find_shares
from .step import Run, Step


def chosen_testbeds(action: BenchAction) -> dict[str, list[str]]:
    """Return the testbeds that the play's hosts make up. Several must have been asked for."""
    playing = set(action.task_vars["ansible_play_hosts_all"])
    if JOB_VARIABLE in action.task_vars:
        refuse_a_slice(plain(action.task_vars["ansible_play_hosts_all"]), action.host_variables)
    for host in sorted(playing):  # First, since a slip in testbed_role would leave a host out of its testbed.
        check_spelling(action.task_vars["hostvars"][host])
    testbeds = find_testbeds(plain(action.task_vars["groups"]), action.host_variables)
    chosen = {name: hosts for name, hosts in testbeds.items() if playing & set(hosts)}
    if not chosen:
        raise BenchError(
            "none of these hosts is in a testbed; a testbed is a group whose hosts have testbed_role and testbed_ports"
        )
    if len(chosen) > 1 and not action.task_vars.get("ansible_limit"):
        raise BenchError(f"choose a testbed with -l: {', '.join(chosen)}")
    for name, hosts in chosen.items():
        if missing := set(hosts) - playing:
            raise BenchError(
                f"the limit leaves {min(missing)} out of the testbed {name}; use -l {name}, and no job slicing"
            )
        for host in hosts:
            check_known(action.unfilled_variables(host))
    return chosen


def unfilled(action: BenchAction, hosts: list[str]) -> str | None:
    """Say which file to edit, if a host still has the address that it was shipped with."""
    for host in hosts:
        if str(action.host_variables(host, "ansible_host").get("ansible_host", "")).endswith(".invalid"):
            return (
                f"{host} has no address yet;"
                f" set its ansible_host in {action.host_variables(host, 'inventory_file')['inventory_file']}"
            )
    return None


def choose(step: Step) -> None:
    step.work.clear()
    asked, testbeds = given(step.action.variables("benchmark_")), chosen_testbeds(step.action)
    results = Path(str(asked.get("results_dir", "results"))).expanduser().absolute()
    check_latest(results)
    folder = resuming.folder_to_resume(asked.get("resume"), results, testbeds) or new_run_folder(results)
    if JOB_VARIABLE in step.action.task_vars and not step.action.check_mode:
        refuse_passing_storage(folder)
    step.work.save(Run(folder, testbeds), "run")


def plan(step: Step) -> None:
    hosts = step.run.testbeds.get(step.testbed or "", [])
    if hosts[:1] != [step.host]:
        return
    testbed = parse_testbed(str(step.testbed), hosts, step.action.host_variables)
    settings = parse_settings(resuming.settings_variables(step))
    shares = find_shares(testbed, settings)
    made = shares.plan(0) if shares else make_plan(testbed, settings)
    limit = step.action.variable("netns_lab_limit_pps")
    if limit not in (None, "") and integer(limit, "netns_lab_limit_pps", "pps") and not made.testbed.embedded:
        raise BenchError(f"netns_lab_limit_pps is for embedded labs, and {step.testbed} is a real one")
    problem = None if made.testbed.embedded else unfilled(step.action, _contacted(made))
    if problem and not step.action.check_mode:
        raise BenchError(f"{problem}. To try it on this machine instead, add -e benchmark_rehearse=true")
    resuming.check_catalogue(step, made)
    step.work.save(made, "plan", step.testbed)
    step.work.save(shares, "shares", step.testbed)
    done = resuming.finished(step.run.folder, made)[0]
    for index in done:
        step.work.save(True, "recorded", step.testbed, index)
    missing = [case for index, case in enumerate(made.cases) if index not in done]
    step.work.save(not missing, "complete", step.testbed)
    lines = [
        done and f"{step.testbed}: resuming {step.run.folder}, which has {len(done)} of {len(made.cases)} results",
        missing and describe(replace(made, cases=missing), step.action.check_mode),
        shares and f"  it takes one of {len(shares.rings)} rings of VFs, and shares the machine with other such runs",
        problem and f"  before a real run: {problem}",
        step.action.check_mode and step.action._task.diff and preview(missing),
    ]
    step.action.say("\n".join(str(line) for line in lines if line))


def assign(step: Step) -> dict[str, Any]:
    """Tell a host its part in the run."""
    if not step.testbed or step.action.check_mode:
        return {"takes_part": False, "contacted": False}
    testbed, tg = step.plan.testbed, step.node.role == "tg"
    shares = step.work.load("shares", step.testbed)
    policed = step.action.variable("netns_lab_limit_pps") not in (None, "", 0, "0")
    embedded = [name for name in step.run.testbeds if step.work.load("plan", name).testbed.embedded]
    return {
        "takes_part": True,
        "contacted": step.host in _contacted(step.plan) and not step.work.load("complete", step.testbed),
        "rings": shares.ports_of(step.host) if shares else [],
        "run": step.run.folder.name,
        "is_tg": tg,
        "needs": [need.as_variable() for need in needs_of_host(step.plan, step.host, policed)],
        "own_directories": own_directories(step.action.variables) if testbed.embedded else {},
        "build": next(iter(step.plan.turns.builds.values()), ""),
        "embedded": testbed.embedded,
        "testbed": step.testbed,
        "mtu": step.plan.mtu,
        "lab_file": str(step.lab_file),
        "lab_share": [embedded.index(str(step.testbed)), len(embedded)] if testbed.embedded else None,
    }


def _contacted(made: Plan) -> list[str]:
    return list(
        dict.fromkeys([made.testbed.tg.name, *(node.name for case in made.cases for node in case.managed_nodes)])
    )
