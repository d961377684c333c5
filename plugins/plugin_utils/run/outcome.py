"""Turning what a test's steps gathered into its result."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..plan.fit import Fitted
from ..plan.functions import CAVEATS
from ..results.result import Result, failed, joined, with_measurement, with_runtime
from ..results.status import has_figures
from .command_digest import with_command_digest
from .prove import exceeded, judged_proofs, unproved, whereabouts
from .state import CaseState


def result_of(state: CaseState) -> Result:
    result, fitted, measured = state.bare_result(), state.fitted, state.measured
    faults = [state.problem] if state.problem else []
    if not fitted:
        return failed(result, ". ".join(faults))
    if measured:
        result = with_measurement(result, measured, fitted.arguments.get("traffic", {}), fitted.frame_bytes)
        result = with_command_digest(result, fitted.arguments.get("generator"))
        if measured.get("dead_path") and (where := whereabouts(state.case.path, state.duts)):
            faults.append(where)
    for host, spec in fitted.duts.items():
        proofs, own_faults = _judge_dut(state, host, spec)
        faults += own_faults
        result = with_runtime(result, host, spec, state.duts.get(host, {}), proofs)
    result = _with_fit(result, fitted)
    if faults:
        return failed(result, ". ".join(faults))
    caveats = " and ".join(CAVEATS[key] for key in fitted.circumstances)
    no_latency = f"latency is left out, as {fitted.latency_left_out}" if fitted.latency_left_out else ""
    second_try = "it was measured again, as the card's first RSS key left a worker idle" if state.second_rss_key else ""
    return {**result, "message": joined(caveats, result["message"], no_latency, second_try)}


def had_unlucky_rss_key(state: CaseState) -> bool:
    """Say whether idle workers are a first measurement's only fault, on cards whose key is drawn at random."""
    if state.second_rss_key or not (state.fitted and state.fitted.draws_rss_key) or has_figures(result_of(state)):
        return False
    one_is_enough = {host: {**spec, "busy_workers": 1} for host, spec in state.fitted.duts.items()}
    return has_figures(result_of(replace(state, fitted=replace(state.fitted, duts=one_is_enough))))


def _judge_dut(state: CaseState, host: str, spec: dict[str, Any]) -> tuple[list[dict[str, Any]], list[str]]:
    """Return one DUT's proofs with their values, and what is wrong with them."""
    seen, proofs, faults = state.duts.get(host, {}), [], []
    if state.measured and not state.problem:
        proofs = judged_proofs(spec, seen, state.measured)
        counts_frames = state.case.method != "bps"
        forwarded = state.measured["forwarded"] if counts_frames else 0
        faults += unproved(host, proofs, seen, forwarded, spec["busy_workers"])
    if "proof_values" in seen:  # A full table may well be why the TG failed.
        faults += exceeded(host, spec["proofs"], seen["proof_values"])
    return proofs, faults


def _with_fit(result: Result, fitted: Fitted) -> Result:
    """Add what was chosen for these hosts, and what only the controller knows."""
    result = dict(result)
    if fitted.line_rate_pps and "planned_frame" not in result["identity"]:  # A profile has other sizes.
        result["line_rate_pps"] = fitted.line_rate_pps
    if fitted.latency_left_out:
        result["latency_left_out"] = fitted.latency_left_out
    if fitted.trex and "generator" in result:
        result["generator"] = {"cores": fitted.trex_cores, "arguments": fitted.trex["arguments"], **result["generator"]}
    if fitted.core_kind:
        result["duts"] = {host: {**dut, "core_kind": fitted.core_kind} for host, dut in result["duts"].items()}
    return result
