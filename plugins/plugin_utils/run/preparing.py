"""The steps that each host takes once, before and after the tests."""

from __future__ import annotations

from typing import Any

from ...module_utils.errors import BenchError
from ...module_utils.host.daemon import RUN_DIR_VARIABLE
from ...module_utils.host.leases import LEASE_VARIABLE
from ..plan.checks import check_claimed, check_untouched, nic_of
from ..plan.describe import omissions
from ..plan.fit import fit
from ..plan.inventory import Port
from ..plan.placement import DoesNotFitError, Host
from ..plan.plan import Case
from ..results.store import open_run
from . import resuming
from .accounting import record_plan
from .action import cause_of
from .lab import Lab
from .needs import needs_of_case
from .reserving import Reservations
from .state import CaseState
from .step import Step


def open_testbed(step: Step) -> None:
    """Once the machines are ours, settle which ports the run has, and make its folder."""
    plan, reservations = step.plan, Reservations()
    # An extra variable outranks the fact that points a rehearsal at its namespaces.
    if plan.testbed.embedded and step.action._connection.transport != "dataplane.bench.netns":
        raise BenchError(
            f"{step.host}: an embedded lab is reached through its own connection; do not set ansible_connection with -e"
        )
    if shares := step.work.load("shares", step.testbed):
        plan = shares.plan(reservations.ring(str(step.testbed)) or 0)
        step.work.save(plan, "plan", step.testbed)
    for node in plan.testbed.nodes:
        lease = "" if plan.testbed.embedded else reservations.file(node.name)
        step.work.save({RUN_DIR_VARIABLE: node.run_dir, LEASE_VARIABLE: lease}, "environment", node.name)
    open_run(step.run.folder)
    resuming.begin(step, plan)


def discover(step: Step) -> None:
    facts = step.action.module("host_facts", {})["ansible_facts"]["dataplane_host"]
    lab = Lab(step.lab_file).state
    check_untouched(step.plan, step.node, facts)
    cpus = lab["nodes"][step.host]["cpus"] if lab else list(step.node.cpus)
    step.work.save(Host(facts, cpus, turn_lock=lab.get("turn_lock")), "found", step.host)


def claim(step: Step) -> None:
    """Bring the ports up for the run, and check their links and cables."""
    plan, used = step.plan, step.plan.used_ports()

    def needs_kernel(port: Port) -> bool:
        if port.host == plan.testbed.tg.name:
            return bool({"builtin", "wrk"} & set(plan.generators))
        return any(port in case.path.dut_ports and case.driver not in ("vfio-pci", "iavf") for case in plan.cases)

    def talks(port: Port) -> bool:
        host = step.work.load("found", port.host)
        return port in used and host is not None and (needs_kernel(port) or bool(nic_of(host.facts, port)["interface"]))

    ports = [
        {"pci": port.pci, "interface": port.interface, "label": str(port), "used": port in used}
        | {"needs_kernel": needs_kernel(port), "peer_talks": port in used and talks(plan.testbed.peer(port))}
        for port in step.node.ports
        if port.pci or port.interface
    ]
    args = {"run_dir": step.node.run_dir, "ports": ports, "mtu": plan.mtu, "token": step.run.folder.name}
    step.work.save(True, "claimed", step.host)
    claimed = step.action.module("lab_node", args)
    host = step.work.load("found", step.host)
    host.facts = claimed["facts"]
    step.work.save(host, "found", step.host)
    check_claimed(plan, step.node, host.facts, claimed["heard"])


def ready(step: Step) -> None:
    host = step.work.load("found", step.host)
    host.setup = {need["role"]: step.action.variable(f"{need['role']}_setup") for need in step.args["needs"]}
    step.work.save(host, "ready", step.host)


def blame(step: Step) -> None:
    """Keep the reason why this host's tests cannot run, or those of them that have one `need`, for their results."""
    failure = step.args["failure"]
    message = next(
        (item["msg"] for item in failure.get("results", []) if item.get("failed")), failure.get("msg", "a task failed")
    )
    message = f"{message} {failure.get('stderr', '')}".strip()
    message = message if step.host in message else f"{step.host}: {message}"
    if need := step.args.get("need"):
        step.work.save(message, "unmet", step.host, need)
    else:
        step.work.save(message, "problem", step.host)


def _check_needs(step: Step, case: Case, hosts: list[str]) -> None:
    for host in hosts:
        for need in needs_of_case(step.plan, case, host):
            if reason := step.work.load("unmet", host, need.name):
                raise BenchError(reason)


def fit_all(step: Step) -> dict[str, Any]:
    """Fit every test to the hosts before any traffic, and list them for the loop."""
    plan = step.plan
    hosts = {node.name: host for node in plan.testbed.nodes if (host := step.work.load("ready", node.name))}
    limit_pps = Lab(step.lab_file).state.get("limit_pps")
    cases, left_out, unfit = [], dict[str, dict[str, None]](), dict[int, str]()
    without_latency: dict[str, None] = {}
    for index, case in enumerate(plan.cases):
        needed = [plan.testbed.tg.name, *(node.name for node in case.managed_nodes)]
        if set(needed) <= hosts.keys() and not step.work.load("recorded", step.testbed, index):
            state = CaseState.of(plan, index, limit_pps)
            try:
                _check_needs(step, case, needed)
                state.fitted = fit(plan, case, hosts)
                if state.fitted.latency_left_out:
                    without_latency[state.fitted.latency_left_out] = None
            except DoesNotFitError as error:
                left_out.setdefault(str(error), {})[case.test.name] = None
                step.work.save(True, "recorded", step.testbed, index)
                unfit[index] = str(error)
                continue
            except Exception as error:  # Whatever it is, the other tests may still run.
                state.problem = cause_of(error)
            step.work.save(state, "case", step.testbed, index)
            cases.append({"number": index, "name": case.name, "duts": needed[1:]})
    for reason in without_latency:
        step.action.say(f"{step.testbed}: some tests measure no latency, as {reason}")
    if left_out:
        record_plan(step.run.folder, plan, unfit)
        lines = "\n".join(
            [f"{step.testbed}: its hosts are too small for some tests", *omissions(left_out, in_full=False)]
        )
        if len(unfit) == len(plan.cases):  # A run that measures nothing has failed, and its report says why.
            step.work.save(lines, "problem", step.host)
            step.work.save(False, "recorded", step.testbed, 0)
        step.action.say(lines)
    return {"cases": cases}


def release(step: Step) -> None:
    """Stop what runs on this host and put its ports back. A lab's namespaces take all with them but cgroups."""
    lasting = not step.plan.testbed.embedded or any(case.test.service for case in step.plan.cases)
    if step.work.load("claimed", step.host) and lasting:
        try:
            step.action.module("lab_node", {"run_dir": step.node.run_dir, "state": "released"})
        except BenchError as error:
            step.action.say(f"{error}. The next run will clean it up.")
