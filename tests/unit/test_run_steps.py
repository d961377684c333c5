"""The controller's steps, with a stand-in for the Ansible task that takes them."""

import json
import shutil
import subprocess

import pytest
from ansible import constants
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.spelling import check_known, check_spelling
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.store import open_run, read_run
from ansible_collections.dataplane.bench.plugins.plugin_utils.run import preparing, resuming, testing
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.action import BenchAction
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.needs import needs_of_host, own_directories
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.step import Run, Step
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.workspace import Workspace

from tests.support.labs import hosts_of, plan_for, shipped
from tests.support.playbooks import ROOT

TG, DUT = shipped("2n-skx")["2n-skx"]["hosts"]


class Task:
    def __init__(self, host=TG, **variables):
        self.host, self.given, self.said = host, variables, []

    def variables(self, prefix):
        return {name: value for name, value in self.given.items() if name.startswith(prefix)}

    def host_variables(self, host, prefix):
        return self.variables(prefix)

    def say(self, text):
        self.said.append(text)


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "DEFAULT_LOCAL_TMP", str(tmp_path))
    work = Workspace()
    work.save(Run(tmp_path / "run", {"2n-skx": [TG, DUT]}), "run")
    work.save(float("inf"), "next report")
    return work


def prepared(work, **settings):
    plan = plan_for("2n-skx", methods="mrr", **settings)
    work.save(plan, "plan", "2n-skx")
    for name, host in hosts_of(plan).items():
        work.save(host, "ready", name)
    return plan


def problems(work):
    cases = preparing.fit_all(Step(Task(), work, {}))["cases"]
    return [work.load("case", "2n-skx", case["number"]).problem for case in cases]


def test_a_need_that_cannot_be_met_fails_only_the_tests_that_have_it(work):
    plan = prepared(work, tests="ethip4-ip4base,eth-l2xcbase-testpmd,ethip4-ip4base-l3fwd", dut="vpp,testpmd,l3fwd")
    assert [need.name for need in needs_of_host(plan, DUT, policed=False)] == ["vpp", "dpdk testpmd", "dpdk l3fwd"]
    preparing.blame(Step(Task(DUT), work, {"need": "dpdk l3fwd", "failure": {"msg": "install gcc"}}))
    failing = {case.dut: problem for case, problem in zip(plan.cases, problems(work), strict=True) if problem}
    assert failing == {"l3fwd": f"{DUT}: install gcc"}


def test_an_unforeseen_error_in_fitting_one_test_fails_only_that_test(work, monkeypatch):
    prepared(work, tests="ethip4-ip4base", frames="64,128")
    real_fit = preparing.fit
    monkeypatch.setattr(preparing, "fit", lambda plan, case, hosts: {"128": real_fit}[case.frame](plan, case, hosts))
    first, second = problems(work)
    assert first.startswith("an unexpected KeyError at test_run_steps.py:")
    assert second is None


@pytest.mark.parametrize("step", [testing.apply, testing.measure, None], ids=["apply", "measure", "record"])
def test_an_unforeseen_error_in_any_step_becomes_that_tests_result(work, tmp_path, monkeypatch, step):
    prepared(work, tests="ethip4-ip4base")
    problems(work)
    task = Step(Task(), work, {"case": 0, "dut": DUT})  # It cannot run a module.
    if step:
        step(task)
    else:
        monkeypatch.setattr(testing, "environment", lambda *_: {"figure": float("nan")})
    testing.record(task)
    (result,), _ = read_run(tmp_path / "run")
    assert result["status"] == "failed"
    assert result["message"].startswith("an unexpected")


def start(work, catalogue=None, **variables):
    """Take the steps that begin a run, or resume it."""
    step = Step(Task(**variables), work, {})
    settings = resuming.settings_variables(step)
    chosen = {name.removeprefix("benchmark_"): value for name, value in settings.items()}
    plan = plan_for("2n-skx", **chosen, **({"catalogue": str(catalogue)} if catalogue else {}))
    resuming.check_catalogue(step, plan)
    resuming.begin(step, plan)
    return plan


@pytest.mark.parametrize(
    "change",
    [{"testbed_generator_options": {"argv": ["b"]}}, {"testbed_cpus": "2-9"}, {"ansible_host": "other.invalid"}],
    ids=lambda change: next(iter(change)),
)
def test_a_resumed_run_refuses_a_changed_inventory(work, change):
    first = {"testbed_generator_options": {"argv": ["a"], "env": {}}, "ansible_host": "tg.invalid"}
    start(work, benchmark_tests="ethip4-ip4base", **first)
    start(work, **first | {"testbed_generator_options": {"env": {}, "argv": ["a"]}})
    with pytest.raises(BenchError, match=f"{next(iter(change))} of {TG} is not what it was"):
        start(work, **first | change)


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("blocks/route/vpp.j2", "cli:", "{# Changed. #}\ncli:", "the catalogue's test ethip4-ip4base"),
        ("jobs/mine.yml", "3", "4", "the list of tests"),
    ],
)
def test_a_resumed_run_refuses_a_changed_catalogue_but_not_a_moved_one(work, tmp_path, file, old, new, named):
    mine = tmp_path / "mine"
    shutil.copytree(ROOT / "catalogue/blocks/route", mine / "blocks/route")
    (mine / "jobs").mkdir()
    (mine / "jobs/mine.yml").write_text("- {tests: ethip4-ip4base, methods: mrr, options: {mrr: {trial_count: 3}}}")
    start(work, mine, benchmark_job="mine")
    moved = mine.rename(tmp_path / "moved")
    start(work, moved)
    (moved / file).write_text((moved / file).read_text().replace(old, new))
    with pytest.raises(BenchError, match=named):
        start(work, moved)


def test_a_run_begun_by_the_first_release_can_be_resumed(work, tmp_path):
    (tmp_path / "run/requests").mkdir(parents=True)
    request = {"settings": {"tests": "ethip4-ip4base", "methods": "mrr"}, "digests": {}}
    (tmp_path / "run/requests/2n-skx.json").write_text(json.dumps(request))
    assert [case.name for case in start(work, testbed_cpus="2-9").cases] == ["64B-1c-ethip4-ip4base-mrr"]


def test_the_duts_commands_are_not_stored_and_must_be_given_again(work, tmp_path):
    options = {"mrr": {"trial_count": 2, "dut_commands": {"reset": "login hunter2"}}}
    start(work, benchmark_tests="ethip4-ip4base", benchmark_methods="mrr", benchmark_options=options)
    assert not [path for path in (tmp_path / "run").rglob("*.json") if "hunter2" in path.read_text()]
    with pytest.raises(BenchError, match="dut_commands in benchmark_options is not what it was"):
        start(work)
    assert start(work, benchmark_options=options).cases[0].options == options["mrr"]


def test_a_directory_named_latest_is_named_and_left_alone(tmp_path):
    (tmp_path / "latest").mkdir()
    with pytest.raises(BenchError, match=f"{tmp_path}/latest is a directory"):
        open_run(tmp_path / "20270101-000000-aaaa")
    assert [path.name for path in tmp_path.iterdir()] == ["latest"]


def test_what_a_login_prints_is_no_part_of_a_commands_output():
    class Greeted(BenchAction):
        def __init__(self):
            pass

        def _low_level_execute_command(self, command, executable):
            login = ["sh", "-c", 'printf "Hello\\n0"; "$0" -c "$1"; status=$?; echo Bye; exit $status', executable]
            done = subprocess.run([*login, command], capture_output=True, text=True, check=False)
            return {"rc": done.returncode, "stdout": done.stdout, "stderr": done.stderr}

    assert Greeted().shell("echo 1; exit 3") == {"rc": 3, "stdout": "1\n", "stderr": ""}


def test_an_embedded_run_installs_under_opt_only_where_the_user_says(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert own_directories(Task(trex_version="v0.01").variables)["trex_dir"] == f"{tmp_path}/dataplane-bench/trex/v0.01"
    assert "trex_dir" not in own_directories(Task(trex_dir="/opt/mine").variables)


@pytest.mark.parametrize(
    ("typed", "meant"), [("tesbed_dut", "testbed_dut"), ("testbde_role", "testbed_role"), ("terx_dir", "trex_dir")]
)
def test_a_slip_in_a_variables_prefix_is_refused(typed, meant):
    with pytest.raises(BenchError, match=f"'{typed}'; did you mean '{meant}'"):
        check_spelling({typed: 1})


@pytest.mark.parametrize("name", ["vpp_rx_queues", "vpp_version", "trex_software", "ovs_pmds", "netns_lab_rate"])
def test_an_unknown_setting_of_a_dut_or_generator_is_refused_unless_a_template_uses_it(name):
    with pytest.raises(BenchError, match=f"unknown variable '{name}'"):
        check_known({name: 2, "note": name})
    check_known({name: 2, "vpp_release": f"{{{{ {name} }}}}", "vpp_setup": {}, "report_owner": "me"})
