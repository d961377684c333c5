"""The four steps of one test. A failure is kept for the test's result, and never fails the task."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from ...module_utils.errors import BenchError
from ...module_utils.measure.options import MODULES
from ..plan.connections import errands_of
from ..plan.fit import Fitted
from ..plan.functions import CAVEATS
from ..report.table import headline
from ..results.environment import environment
from ..results.hints import with_hints
from ..results.result import failed, now, with_measurement, with_runtime
from ..results.store import write_result
from .bisecting import choose_build
from .checking import check_frames
from .prove import exceeded, judged_proofs, unproved, whereabouts
from .relay import close_relay, open_relay, run_errand
from .state import CaseState
from .step import Step


def _test_step(function: Callable[[Step, CaseState, Fitted], None]) -> Callable[[Step], None]:
    @wraps(function)
    def guarded(step: Step) -> None:
        key = ("case", step.testbed, step.args["case"])
        state: CaseState = step.work.load(*key)
        if not state.started:
            state.started = now()
            state.skipped = bool(state.case.turn.step) and not choose_build(step, state)
            if not state.skipped:
                step.action.say(state.title)
        try:
            if state.fitted and not state.skipped:
                function(step, state, state.fitted)
        except BenchError as error:
            # A DUT's own log says more than the silence that the TG saw.
            state.problem = f"{error}\nThe TG saw: {state.problem}" if state.problem else str(error)
        step.work.save(state, *key)

    return guarded


@_test_step
def apply(step: Step, state: CaseState, fitted: Fitted) -> None:
    host = step.args["dut"]
    if not state.problem:
        # After a failure the DUT's state is unknown.
        args = {
            "run_dir": _run_dir(state, host),
            "spec": fitted.duts[host],
            "restart": bool(step.work.load("failed", step.testbed)),
        }
        state.duts[host] = {"build": step.action.module("dut", args)["build"]}
        if errands_of(fitted.duts[host]):
            open_relay(step, host, _run_dir(state, host))


@_test_step
def measure(step: Step, state: CaseState, fitted: Fitted) -> None:
    if state.problem:
        return
    if fitted.trex and (step.work.load("trex", step.host) != fitted.trex or step.work.load("failed", step.testbed)):
        step.action.module("trex_server", fitted.trex)
        step.work.save(fitted.trex, "trex", step.host)
    elif state.case.test.runs_programs and (trex := step.work.load("trex", step.host)):  # It has the TG's ports.
        step.action.module("trex_server", {"run_dir": trex["run_dir"], "state": "stopped"})
        step.work.save(None, "trex", step.host)
    arguments = (
        with_hints(fitted.arguments, step.run.folder, state.fitted_identity) if state.hints else fitted.arguments
    )

    def do_errand(errand: dict[str, Any], beat: Callable[[], object]) -> dict[str, str]:
        hosts = [host for host, spec in fitted.duts.items() if errand["errand"] in errands_of(spec)]
        return run_errand(step, hosts, errand, beat)

    def run(arguments: dict[str, Any]) -> dict[str, Any]:
        if state.worker:
            step.action.dismiss(state.worker)
        state.worker = step.action.start_measuring(MODULES[state.case.method][0], arguments)["worker"]
        try:
            return step.action.follow(str(state.worker), _label(step, state), do_errand)
        except BenchError:
            if fitted.trex and not step.action.gave_up:  # It would go on with the trial of a client that has died.
                with suppress(BenchError):
                    step.action.module("trex_server", {"run_dir": fitted.trex["run_dir"], "state": "stopped"})
            raise

    state.measured = check_frames(fitted, run) if fitted.functional else run(arguments)
    if state.measured.get("failed"):
        raise BenchError(_with_port_names(state.measured["msg"], state, fitted))


@_test_step
def inspect(step: Step, state: CaseState, fitted: Fitted) -> None:
    host = step.args["dut"]
    if state.measured and host in state.duts:
        args = {
            "run_dir": _run_dir(state, host),
            "state": "inspected",
            "runtime": not (state.problem or fitted.functional),
        }
        state.duts[host] |= step.action.module("dut", args)["inspected"]


def record(step: Step) -> None:
    state: CaseState = step.work.load("case", step.testbed, step.args["case"])
    if state.skipped:
        step.work.save(True, "recorded", step.testbed, step.args["case"])
        return
    if state.worker:
        step.action.dismiss(state.worker)
    for host in state.duts:
        close_relay(step, host)
    hosts = [state.tg, *(node.name for node in state.case.managed_nodes)]
    result = _result(state)
    result["environment"] = {
        host: environment(step.work.load("ready", host).facts, state.case.path, host) for host in hosts
    }
    write_result(step.run.folder, result)
    step.work.save(result["status"] == "failed", "failed", step.testbed)
    step.work.save(True, "recorded", step.testbed, step.args["case"])
    step.action.say(f"  {_label(step, state)}{headline(result)}")


def _result(state: CaseState) -> dict[str, Any]:
    result, fitted, measured = state.bare_result(), state.fitted, state.measured
    faults = [state.problem] if state.problem else []
    if fitted and measured:
        result = with_measurement(result, measured, fitted.arguments.get("traffic", {}), fitted.frame_bytes)
        if measured.get("dead_path") and (where := whereabouts(state.case.path, state.duts)):
            faults.append(where)
    for host, spec in fitted.duts.items() if fitted else ():
        seen = state.duts.get(host, {})
        proofs = (
            judged_proofs(spec, seen, measured) if measured and "proof_values" in seen and not state.problem else []
        )
        if measured and not state.problem:
            faults += unproved(
                host, proofs, seen, measured["forwarded"] * (state.case.method != "bps"), spec["busy_workers"]
            )
        if "proof_values" in seen:  # A full table may well be why the TG failed.
            faults += exceeded(host, spec["proofs"], seen["proof_values"])
        result = with_runtime(result, host, spec, seen, proofs)
    if faults:
        return failed(result, ". ".join(faults))
    if fitted and fitted.circumstances:
        caveats = " and ".join(CAVEATS[key] for key in fitted.circumstances)
        result["message"] = "; ".join(filter(None, [caveats, result["message"]]))
    return result


def _label(step: Step, state: CaseState) -> str:
    return f"{state.testbed}: " if len(step.run.testbeds) > 1 else ""


def _run_dir(state: CaseState, host: str) -> str:
    return next(node.run_dir for node in state.case.managed_nodes if node.name == host)


def _with_port_names(message: str, state: CaseState, fitted: Fitted) -> str:
    """Name a direction by the inventory's ports, not by the generator's."""
    own = dict(
        zip(
            map(str, fitted.arguments.get("generator", {}).get("ports", (0, 1))), state.case.path.tg_ports, strict=False
        )
    )
    return re.sub(
        r"direction (\S+) -> ([\w.-]+)",
        lambda match: f"direction {own[match[1]]} -> port {own[match[2]].name}",
        message,
    )
