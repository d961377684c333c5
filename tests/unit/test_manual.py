"""The manual's commands, inventories and variable files, as far as they go with no lab."""

import itertools
import re
import shlex
import shutil

import pytest
import yaml
from ansible.parsing.splitter import parse_kv
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.spelling import role_variables
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.options import parse_options

from tests.support.labs import plan_for, shipped
from tests.support.playbooks import ROOT, play

PAGES = {path.name: path.read_text() for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
PLAYBOOKS = "".join(path.read_text() for path in ROOT.glob("playbooks/*.yml"))
BLOCKS = [
    (page, yaml.safe_load(block))
    for page, text in PAGES.items()
    for block in re.findall(r"```yaml\n(.*?)```", text, re.S)
]
MAPPINGS = [(page, block) for page, block in BLOCKS if isinstance(block, dict)]
INVENTORIES = {
    name: block
    for _, block in MAPPINGS
    for name, group in block.items()
    if isinstance(group, dict) and "hosts" in group
}
VARIABLE_FILES = [(page, block) for page, block in MAPPINGS if block.keys() & role_variables()]
PLAYS = [block for _, block in BLOCKS if isinstance(block, list) and "hosts" in block[0]]
COMMANDS = [
    (page, line)
    for page, text in PAGES.items()
    for line in re.findall(r"ansible-playbook ([^`\n>]+)", text.replace("\\\n", ""))
]


@pytest.fixture(autouse=True)
def files_that_the_manual_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "docs", "docs")
    for text in PAGES.values():
        for name, content in re.findall(r"`([\w/-]+\.(?:yml|j2))`.*\n\n```\w+\n([^`]+)```", text):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)
        for run in re.findall(r"results/(\d[\w-]+)", text):
            (tmp_path / "results" / run / "tests").mkdir(parents=True, exist_ok=True)


def accept(variables, testbeds=()):
    """Check variables as a run does, and plan with them."""
    assert [name for name in variables.keys() - role_variables() if f"{{{{ {name} " not in PLAYBOOKS] == []

    def under(prefix):
        return {name.removeprefix(prefix): value for name, value in variables.items() if name.startswith(prefix)}

    parse_options({key: "https://vault.invalid" if key == "webhook" else v for key, v in under("report_").items()})
    for name in testbeds:
        assert plan_for(INVENTORIES.get(name) or shipped(name), **under("benchmark_")).cases


def extra_variables(text):
    if text.startswith("@"):
        with open(text[1:]) as file:
            return yaml.safe_load(file)
    return yaml.safe_load(text) if text.startswith("{") else parse_kv(text)


@pytest.mark.parametrize(("page", "line"), COMMANDS, ids=[page for page, _ in COMMANDS])
def test_a_command_names_a_playbook_and_variables_that_exist_and_plans(page, line):
    playbook, *words = shlex.split(line, comments=True)
    playbook = re.sub(r"dataplane\.bench\.(\w+)", r"playbooks/\1.yml", playbook)
    assert (ROOT / playbook).exists()
    options = list(itertools.pairwise(words))
    variables = {k: v for option, text in options if option == "-e" for k, v in extra_variables(text).items()}
    limit = dict(options).get("-l", "2n-veth")
    accept(variables, limit.split(",") if playbook.endswith("benchmark.yml") else ())


@pytest.mark.parametrize(("page", "variables"), VARIABLE_FILES, ids=[page for page, _ in VARIABLE_FILES])
def test_a_file_of_variables_is_accepted(page, variables):
    accept(variables, ["2n-skx"])


@pytest.mark.parametrize("name", INVENTORIES)
def test_an_inventory_plans_through_ansible(tmp_path, name):
    (tmp_path / "lab.yml").write_text(yaml.safe_dump(INVENTORIES[name], sort_keys=False))
    outcome = play("benchmark.yml", tmp_path, "-i", tmp_path / "lab.yml", "-l", name, "--check")
    assert re.search(rf"^{name}: \d+ tests? on ", outcome.output, re.M), outcome.output


def test_the_playbooks_name_roles_and_modules_that_exist(tmp_path):
    (tmp_path / "play.yml").write_text(yaml.safe_dump([each for plays in PLAYS for each in plays]))
    outcome = play(tmp_path / "play.yml", tmp_path, "--syntax-check")
    assert outcome.code == 0, outcome.output


def test_every_link_leads_to_a_page_and_a_heading():
    for page, text in PAGES.items():
        for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            path = (ROOT if page == "README.md" else ROOT / "docs") / (target or page)
            assert path.exists(), f"{page}: {target}"
            if heading:
                titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
                assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles], page
