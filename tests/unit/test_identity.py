"""One identity: what it covers, what it ignores, and what is therefore pooled."""

import copy
import json
from dataclasses import asdict

import pytest
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.fit import fit
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.placement import DoesNotFitError
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.circumstances import circumstances
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.figures import gather
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.hints import with_hints
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.identity import (
    Identity,
    differences,
    identity_of,
    key_in_run,
    settings_of,
)
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.result import dut_record, failed
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.store import (
    read_result,
    result_path,
    write_result,
)
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.command_digest import with_command_digest
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.state import CaseState

from tests.support.labs import hosts_of, plan_for, shipped
from tests.support.playbooks import ROOT


def sample(name="mrr"):
    return read_result(ROOT / f"tests/formats/1/{name}.json")


def dut(result):
    return next(iter(result["duts"].values()))


def forward(result):
    return result["traffic"]["directions"][0]


CHANGES = {
    "DUT1 descriptors": lambda result: dut(result)["startup"].update(descriptors=4096),
    "DUT1 stanzas": lambda result: dut(result)["startup"].update(stanzas={"buffers": "buffers-per-numa 9"}),
    "DUT1 configuration cli": lambda result: dut(result)["config"].update(cli="set acl-plugin acl deny\n"),
    "DUT1 configuration sections": lambda result: dut(result)["config"].update(nft="table inet t {}\n"),
    "generator type": lambda result: result["generator"].update(type="builtin"),
    "generator version": lambda result: result["generator"].update(version="v3.03"),
    "traffic forward": lambda result: forward(result).update(vlans=[10]),
    "traffic back": lambda result: result["traffic"]["directions"].pop(),
    "traffic options": lambda result: result["traffic"].update(profile="mine.py"),
    "trial_count": lambda result: result["identity"]["parameters"].update(trial_count=99),
    "limit_pps": lambda result: result["identity"]["parameters"].pop("limit_pps"),
    "goal": lambda result: result["identity"]["parameters"].update(trial_duration=60),
    "maximum load": lambda result: result.update(max_load_pps=1e6),
    "threads": lambda result: result["identity"].update(cores="2t1c"),
    "build": lambda result: result["identity"].update(build="v26.10"),
}


@pytest.mark.parametrize("part", CHANGES)
def test_a_change_is_named_and_its_results_are_not_pooled(part):
    old, new = sample(), sample()
    CHANGES[part](new)
    assert [name for name, _, _ in differences(identity_of(old), identity_of(new))] == [part]
    assert [test.results for test in gather([old, new, old])] == [[old, old], [new]]


def test_what_an_older_result_did_not_record_is_no_difference():
    old, new, other = sample(), sample(), sample()
    new["generator"]["cores"], other["generator"]["cores"] = 8, 16
    next(iter(new["environment"].values()))["cpu"]["kind"] = "big"
    assert differences(circumstances(old), circumstances(new)) == []
    assert [len(test.results) for test in gather([old, new, other])] == [2, 1]


def test_a_test_that_failed_before_it_knew_its_settings_counts_against_its_repeats():
    never_began = sample("failed")
    never_began["identity"]["cores"] = "1c"
    assert [(len(test.results), test.failures) for test in gather([never_began, sample()])] == [(2, 1)]


def test_a_failure_under_other_settings_does_not_count_against_these():
    other = sample()
    CHANGES["DUT1 descriptors"](other)
    assert [test.failures for test in gather([sample(), failed(other, "it died")])] == [0, 1]


def settings_by_test(inventory, numa):
    plan = plan_for(inventory, job="daily", select="not scale", cores=1)
    hosts, found = hosts_of(plan, numa=numa), {}
    for index, case in enumerate(plan.cases):
        try:
            fitted = fit(plan, case, hosts)
        except DoesNotFitError:
            continue
        result = CaseState.of(plan, index).bare_result()
        result["traffic"] = fitted.arguments.get("traffic")
        result["duts"] = {host: dut_record(spec, {}, []) for host, spec in fitted.duts.items()}
        found[case.name] = settings_of(result)
    return found


def test_hosts_names_addresses_and_cpu_numbers_are_no_part_of_it():
    inventory = shipped("3n-skx")
    moved = json.loads(json.dumps(inventory).replace("3n-skx-", "other-").replace("0000:", "0001:"))
    here, there = settings_by_test(inventory, numa=0), settings_by_test(moved, numa=1)
    assert len(here) > 10
    assert {name: found for name in here if (found := differences(here[name], there[name]))} == {}


def test_one_test_under_two_presets_is_two_tests_with_a_file_each(tmp_path):
    (tmp_path / "jobs").mkdir()
    parts = [{"tests": "ethip4-ip4base", "methods": "ndrpdr", "preset": name} for name in ("csit", "rfc2544", "csit")]
    (tmp_path / "jobs/two.yml").write_text(json.dumps([*parts, {"tests": "ethip4-ip4base", "methods": "ndrpdr"}]))
    plan = plan_for("2n-skx", job="two", catalogue=str(tmp_path))
    assert [case.options["preset"] for case in plan.cases] == ["csit", "rfc2544"]
    identities = [asdict(CaseState.of(plan, index).identity) for index in (0, 1)]
    assert len({key_in_run(identity) for identity in identities}) == 2
    assert len({result_path(tmp_path, identity) for identity in identities}) == 2


def test_a_hint_comes_from_another_build_but_not_from_other_settings(tmp_path):
    earlier = sample("ndrpdr")
    write_result(tmp_path / "20270101-000000-aaaa", earlier)
    identity = Identity(**{**earlier["identity"], "build": "v99"})
    arguments, duts = {"traffic": earlier["traffic"]}, copy.deepcopy(earlier["duts"])
    assert "pdr" in with_hints(arguments, tmp_path / "now", identity, duts)["expected_pps"]
    next(iter(duts.values()))["startup"]["descriptors"] = 128
    assert with_hints(arguments, tmp_path / "now", identity, duts) == arguments


def test_a_command_generators_arguments_and_environment_keep_results_apart_and_stay_hidden():
    commands = [(["tg", "--flows", 1], {}), (["tg", "--flows", "1"], None), (["tg", "--flows", 9], {})]
    commands.append((["tg", "--flows", 1], {"TOKEN": "s3cret"}))
    measured = sample() | {"generator": {"type": "command", "program": "tg"}}
    results = [with_command_digest(measured, {"argv": argv, "env": env}) for argv, env in commands]
    assert [len(test.results) for test in gather(results)] == [2, 1, 1]
    assert "s3cret" not in json.dumps(results)
    assert not differences(settings_of(measured), settings_of(results[0]))  # The first release kept no digest.
