"""What this collection needs in AWX: three job templates, a workflow over the testbeds, and its schedule."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from typing import Any
from zoneinfo import available_timezones

from ...module_utils import values
from ...module_utils.errors import BenchError, unknown
from .api import Api, Object

NODES = "workflow_job_template_nodes"
_TEXT_QUESTIONS = {
    "benchmark_tests": ("Tests", "Names or globs, such as ethip4-ip4base or *-iacl50*"),
    "benchmark_select": ("Tags", "An expression, such as: ip4 and scale and not 2m"),
    "benchmark_methods": ("Methods", "Such as mrr, ndrpdr"),
    "benchmark_frames": ("Frame sizes", "Such as 64, imix, 1518"),
    "benchmark_cores": ("Cores", "Such as 1, 2, 4"),
    "benchmark_dut": ("DUTs", "Such as vpp, linux. By default the testbed's"),
    "vpp_release": ("VPP release", "Such as 26.06. By default the one that is installed"),
    "benchmark_resume": ("Run to resume", "A run's name, or true for the newest"),
}


def _question(variable: str, name: str, description: str, **more: object) -> Object:
    asked = {"variable": variable, "question_name": name, "question_description": description}
    # With no default, not even an empty one, a question that is left unanswered does not override the inventory.
    return {**asked, "type": "text", "required": False, **more}


def _survey(*questions: Object) -> Object:
    return {"name": "", "description": "", "spec": list(questions)}


def nightly_rule(time: object, zone: str) -> str:
    if not isinstance(time, str) or not (match := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", time.strip())):
        raise BenchError(f'awx_nightly_time must be a time of day in quotes, such as "22:30", not {time}')
    if zone not in available_timezones():
        raise unknown("time zone", zone, available_timezones())
    return f"DTSTART;TZID={zone}:20250101T{int(match[1]):02}{match[2]}00 RRULE:FREQ=DAILY;INTERVAL=1"


def set_up(api: Api, asked: dict[str, Any], testbeds: list[str], jobs: Collection[str]) -> None:
    """Everything that could be refused is looked up before anything is made."""
    name = asked["name"]
    rule = nightly_rule(asked["nightly_time"] or "00:00", asked["timezone"])
    nightly = {"benchmark_job": values.choice(asked["nightly_job"], "job", jobs)}
    own = {"organization": api.existing("organizations", asked["organization"])}
    credentials = [api.existing("credentials", each) for each in asked["credentials"]]
    scm = api.existing("credentials", asked["project_credential"]) if asked["project_credential"] else None
    wanted = values.mapping(asked["instance_groups"], "awx_instance_groups", testbeds)
    groups = {testbed: [api.existing("instance_groups", str(group))] for testbed, group in wanted.items()}
    inventory = api.existing("inventories", asked["inventory"]) if asked["inventory"] else 0

    image = api.ensure("execution_environments", {"name": name}, {"image": asked["image"], **own})
    source = {"scm_type": "git", "scm_url": asked["project_url"], "scm_branch": asked["project_branch"]}
    project = api.ensure("projects", {"name": name, **own}, {**source, "credential": scm})
    api.await_sync(project)
    if not inventory:
        inventory = api.ensure("inventories", {"name": name, **own}, {})
        fields = {"source": "scm", "source_project": project, "source_path": asked["inventory_file"]}
        fields |= {"execution_environment": image, "overwrite": True, "overwrite_vars": True}
        fields |= {"update_on_launch": True, "update_cache_timeout": 300}
        api.ensure("inventory_sources", {"name": name, "inventory": inventory}, fields)

    choosing = _survey(
        _question("benchmark_job", "Job", "A named set of tests", type="multiplechoice", choices=sorted(jobs)),
        *(_question(variable, *texts) for variable, texts in _TEXT_QUESTIONS.items()),
    )
    reboot = {"type": "multiplechoice", "choices": ["false", "true"], "default": "false"}
    rebooting = _question("host_tuning_reboot", "Reboot", "Reboot a server whose boot line has changed", **reboot)
    variables = {"benchmark_results_dir": asked["results_dir"], "reservation_wait": asked["wait"]}
    # Reservations keep jobs apart, so AWX need not. A slice would part a TG from its DUTs.
    usual: Object = {"inventory": inventory, "execution_environment": image, "forks": 40, "allow_simultaneous": True}
    usual |= {"job_slice_count": 1, "ask_job_slice_count_on_launch": False, "extra_vars": json.dumps(variables)}
    templates = {}
    for kind, playbook, survey in (
        ("provision", "playbooks/provision.yml", _survey(rebooting)),
        ("benchmark", "benchmark.yml", choosing),
        ("report", "playbooks/awx_report.yml", None),
    ):
        prompts = dict.fromkeys(
            ("survey_enabled", "ask_limit_on_launch", "ask_instance_groups_on_launch"), bool(survey)
        )
        fields = {**usual, **prompts, "project": project, "playbook": playbook}
        templates[kind] = api.ensure("job_templates", {"name": f"{name} {kind}"}, fields)
        if survey:
            api.put_survey(f"job_templates/{templates[kind]}/survey_spec/", survey)
            api.relate(f"job_templates/{templates[kind]}/credentials/", credentials)

    workflow = api.ensure("workflow_job_templates", {"name": f"{name} lab", **own}, {"survey_enabled": True})
    api.put_survey(f"workflow_job_templates/{workflow}/survey_spec/", _survey(*choosing["spec"], rebooting))
    _connect(api, workflow, templates, {testbed: groups.get(testbed, []) for testbed in testbeds})
    fields = {"rrule": rule, "extra_data": nightly, "enabled": bool(asked["nightly_time"])}
    api.ensure("schedules", {"name": f"{name} nightly", "unified_job_template": workflow}, fields)


def _connect(api: Api, workflow: int, templates: dict[str, int], groups: dict[str, list[int]]) -> None:
    """Each testbed is provisioned and then measured by itself. The report waits for all that get that far."""

    def node(identifier: str, kind: str, **fields: object) -> int:
        key = {"workflow_job_template": workflow, "identifier": identifier}
        return api.ensure(NODES, key, {"unified_job_template": templates[kind], **fields})

    kept = [report := node("report", "report", all_parents_must_converge=False)]
    for testbed, own in groups.items():
        provision, benchmark = (node(f"{kind} {testbed}", kind, limit=testbed) for kind in ("provision", "benchmark"))
        api.relate(f"{NODES}/{provision}/success_nodes/", [benchmark])
        api.relate(f"{NODES}/{benchmark}/always_nodes/", [report])
        for each in (provision, benchmark):
            api.relate(f"{NODES}/{each}/instance_groups/", own)
            kept.append(each)
    for found in api.listed(f"workflow_job_templates/{workflow}/workflow_nodes/"):
        if found["id"] not in kept and found["identifier"].startswith(("provision ", "benchmark ")):
            api.remove(NODES, found)
