"""Going on with a run that was cut short. Its folder keeps what it was asked to do."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ...module_utils.duts.registry import KINDS
from ...module_utils.errors import BenchError
from ...module_utils.generators.registry import GENERATORS
from ..plan.plan import Plan
from ..plan.settings import given
from ..results.identity import digest, key_in_run
from ..results.status import is_failure
from ..results.store import read_result, result_path
from .accounting import record_plan
from .request import COMMANDS, Request, catalogue_digests, commands_in, differing, request_file, salted, secret_digest
from .state import CaseState
from .step import Step

# Settings that cannot change a result, and the prefixes of other variables that can.
_FREE = ("resume", "results_dir", "hints")
_ROLES = {kind.role for kind in KINDS.values() if kind.role} | {kind.role for kind in GENERATORS.values() if kind.role}
_BEARING = (*(f"{role}_" for role in _ROLES), "netns_lab_limit_pps")
_SET_BY_A_RUN = {f"{role}_setup" for role in _ROLES}


def folder_to_resume(asked: object, results: Path, testbeds: Collection[str]) -> Path | None:
    """Read `benchmark_resume`: a run's folder or its name, or true for these testbeds' newest run."""
    word = str(asked or "").strip()
    if word.lower() in ("", "false", "no", "off", "0"):
        return None
    newest = word.lower() in ("true", "yes", "on", "1")
    runs = sorted(results.glob("[0-9]*"), reverse=True) if newest else [results / word, Path(word).expanduser()]
    for folder in runs:
        if any(request_file(folder, name).exists() for name in testbeds):
            return folder.resolve()
    where = f"{results} holds no run" if newest else f"'{word}' is not a run"
    raise BenchError(f"benchmark_resume: {where} of {' or '.join(testbeds)} that can be resumed")


def settings_variables(step: Step) -> dict[str, Any]:
    """Return the `benchmark_` variables. A resumed run has those that it began with, and refuses others."""
    variables = step.action.variables("benchmark_")
    for dut in step.run.testbeds[str(step.testbed)][1:]:  # The TG plans, but a driver is naturally set on its DUT.
        variables = step.action.host_variables(dut, "benchmark_") | variables
    asked = {key: value for key, value in given(variables).items() if key not in _FREE}
    request = Request(asked, digests=_digests(step), inventory=_inventory_digests(step, asked))
    file = request_file(step.run.folder, str(step.testbed))
    if file.exists():
        first = Request.read(file)
        _refuse_changes(step, request.changed_variables(first))
        request = replace(first, settings={**first.settings, **asked})
    step.work.save(request, "request", step.testbed)
    return {**variables, **{f"benchmark_{key}": value for key, value in request.settings.items()}}


def check_catalogue(step: Step, plan: Plan) -> None:
    """Note what the catalogue says of the planned tests. A resumed run refuses any change in that."""
    request: Request = step.work.load("request", step.testbed)
    catalogue = catalogue_digests(plan)
    if request.catalogue:
        _refuse_changes(step, differing(request.catalogue, catalogue))
    step.work.save(replace(request, catalogue=catalogue), "request", step.testbed)


def _refuse_changes(step: Step, changed: list[str]) -> None:
    if changed:
        raise BenchError(
            f"{changed[0]} is not what it was when {step.run.folder.name} began, and one run would mix"
            " two set-ups; give it as it was, or start a new run"
        )


def finished(folder: Path, plan: Plan) -> tuple[set[int], list[Path]]:
    """Return the places in the plan that have a result, and the files of the tests that failed or are damaged."""
    places = {key_in_run(asdict(CaseState.of(plan, index).identity)): index for index in range(len(plan.cases))}
    done, spoilt = set(), []
    own = result_path(folder, asdict(CaseState.of(plan, 0).identity)).parents[1]
    for path in own.glob("*/*.json"):
        try:
            result = read_result(path)
        except BenchError:
            spoilt.append(path)
            continue
        if is_failure(result):
            spoilt.append(path)
        elif (index := places.get(key_in_run(result["identity"]))) is not None:
            done.add(index)
    return done, spoilt


def begin(step: Step, plan: Plan) -> None:
    """Keep the request, and leave out what is done."""
    folder, file = step.run.folder, request_file(step.run.folder, str(step.testbed))
    record_plan(folder, plan)
    if not file.exists():
        step.work.load("request", step.testbed).write(file)
        return
    done, spoilt = finished(folder, plan)
    for index in done:
        step.work.save(True, "recorded", step.testbed, index)
    for path in spoilt:  # The new result may have another name, and the old one's log is worth keeping.
        kept = folder / "superseded" / path.relative_to(folder / "tests")
        kept.parent.mkdir(parents=True, exist_ok=True)
        path.replace(kept)
    for partial in folder.glob("**/.*.partial"):
        with suppress(FileNotFoundError):
            partial.unlink()


def _digests(step: Step) -> dict[str, str]:
    """Digests, since a URL among these may hold a password."""
    found: dict[str, list[object]] = {}
    for host in step.run.testbeds[str(step.testbed)]:
        for prefix in _BEARING:
            for name, value in step.action.host_variables(host, prefix).items():
                if value not in (None, "", []) and name not in _SET_BY_A_RUN:
                    found.setdefault(name, []).append(str(value))
    salt = step.run.folder.name
    return {
        name: secret_digest(salt, values) if "@" in str(values) else salted(salt, values)
        for name, values in found.items()
    }


def _inventory_digests(step: Step, asked: dict[str, Any]) -> dict[str, str]:
    salt = step.run.folder.name
    found = {}
    for host in step.run.testbeds[str(step.testbed)]:
        variables = {"ansible_host": step.action.host_variables(host, "ansible_host").get("ansible_host")}
        for prefix in ("testbed_", "functions_"):
            variables |= step.action.host_variables(host, prefix)
        for name, value in variables.items():
            if value not in (None, "", [], {}) and name != "functions_setup":
                secret = name == "testbed_generator_options"
                found[f"{name} of {host}"] = secret_digest(salt, value) if secret else digest(value)
    if commands := commands_in(asked):
        found[COMMANDS] = secret_digest(salt, commands)
    return found
