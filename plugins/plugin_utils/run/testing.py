"""The four steps of one test. A failure is kept for the test's result, and never fails the task."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from typing import Any

from ...module_utils.errors import BenchError
from ...module_utils.measure.options import MODULES
from ..plan.connections import errands_of
from ..plan.fit import Fitted
from ..report.table import headline
from ..results.environment import environment
from ..results.hints import with_hints
from ..results.result import dut_record, failed, joined, now
from ..results.status import is_failure
from ..results.store import write_result
from .action import cause_of
from .bisecting import choose_build
from .checking import check_frames
from .interim import refresh_report
from .outcome import had_unlucky_rss_key, result_of
from .relay import close_relay, open_relay, run_errand
from .state import CaseState
from .step import Step


def _test_step(function: Callable[[Step, CaseState, Fitted], None]) -> Callable[[Step], None]:
    @wraps(function)
    def guarded(step: Step) -> None:
        key = ("case", step.testbed, step.args["case"])
        state: CaseState = step.work.load(*key)
        try:
            if not state.started:
                _begin(step, state)
            if state.fitted and not state.skipped:
                function(step, state, state.fitted)
        except Exception as error:  # Whatever it is, the other tests may still run.
            # A DUT's own log says more than the silence that the TG saw.
            cause = cause_of(error)
            state.problem = f"{cause}\nThe TG saw: {state.problem}" if state.problem else cause
        step.work.save(state, *key)

    return guarded


def _begin(step: Step, state: CaseState) -> None:
    state.started = now()
    state.skipped = bool(state.case.turn.step) and not choose_build(step, state)
    if not state.skipped:
        step.action.say(state.title)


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
        applied = step.action.module("dut", args)
        state.duts[host] = {"build": applied["build"], "layout": applied.get("layout")}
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
    arguments = fitted.arguments
    if state.hints:
        duts = {host: dut_record(spec, seen={}, proofs=[]) for host, spec in fitted.duts.items()}
        arguments = with_hints(arguments, step.run.folder, state.fitted_identity, duts)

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
        raise BenchError(state.measured["msg"])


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


def record(step: Step) -> dict[str, bool]:
    """Say whether the test must be taken `again`, in which case it has no result yet."""
    state: CaseState = step.work.load("case", step.testbed, step.args["case"])
    if state.skipped:
        step.work.save(True, "recorded", step.testbed, step.args["case"])
        return {"again": False}
    try:
        if had_unlucky_rss_key(state):
            _start_again(step, state)
            return {"again": True}
        result = result_of(state)
        result["environment"] = _environment(step, state)
        write_result(step.run.folder, result)
    except Exception as error:  # If this result cannot be written either, the disk is at fault, and the run ends.
        result = failed(state.bare_result(), joined(state.problem or "", cause_of(error)))
        write_result(step.run.folder, result)
    step.work.save(is_failure(result), "failed", step.testbed)
    step.work.save(True, "recorded", step.testbed, step.args["case"])
    try:
        _clear_up(step, state)
        step.action.say(f"  {_label(step, state)}{headline(result)}")
    except Exception as error:  # The result is safe, and the next test starts afresh.
        step.work.save(True, "failed", step.testbed)
        step.action.say(f"  {_label(step, state)}after this test was recorded: {cause_of(error)}")
    refresh_report(step)
    return {"again": False}


def _start_again(step: Step, state: CaseState) -> None:
    step.action.say(f"  {_label(step, state)}a worker was idle, so the DUT starts again with a new RSS key")
    _clear_up(step, state)
    step.work.save(True, "failed", step.testbed)  # That restarts the DUT.
    fresh = replace(state, second_rss_key=True, measured=None, worker=None, duts={})
    step.work.save(fresh, "case", step.testbed, step.args["case"])


def _clear_up(step: Step, state: CaseState) -> None:
    for host in state.duts:
        close_relay(step, host)
    if state.worker:
        step.action.dismiss(state.worker)


def _environment(step: Step, state: CaseState) -> dict[str, Any]:
    hosts = [state.tg, *(node.name for node in state.case.managed_nodes)]
    return {host: environment(step.work.load("ready", host).facts, state.case.path, host) for host in hosts}


def _label(step: Step, state: CaseState) -> str:
    return f"{state.testbed}: " if len(step.run.testbeds) > 1 else ""


def _run_dir(state: CaseState, host: str) -> str:
    return next(node.run_dir for node in state.case.managed_nodes if node.name == host)
