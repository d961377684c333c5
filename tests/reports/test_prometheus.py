"""Figures through a real Pushgateway into a real Prometheus, and the Grafana dashboard's queries on them."""

import json
import re
import shutil
from urllib.parse import urlencode

import pytest

from tests.support.made_up import HOSTILE, repeats, result
from tests.support.playbooks import ROOT, play
from tests.support.reports import publish, run_on
from tests.support.servers import eventually, fetch, free_port, program

DASHBOARD = json.loads((ROOT / "roles/report/files/grafana-dashboard.json").read_text())
VARIABLES = {each["name"]: each for each in DASHBOARD["templating"]["list"] if each["type"] == "query"}


@pytest.fixture
def servers(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    gateway, prometheus = (f"127.0.0.1:{free_port()}" for _ in range(2))
    job = {"job_name": "gateway", "honor_labels": True, "static_configs": [{"targets": [gateway]}]}
    (tmp_path / "prometheus.yml").write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [job]}))
    files = [f"--config.file={tmp_path}/prometheus.yml", f"--storage.tsdb.path={tmp_path}/tsdb"]

    def query(expression):
        asked = urlencode({"query": re.sub(r"\$(\w+)", lambda name: VARIABLES[name[1]]["allValue"], expression)})
        answer = json.loads(fetch(f"http://{prometheus}/api/v1/query?{asked}"))["data"]["result"]
        return [(each["metric"], float(each["value"][1])) for each in answer]

    pushgateway = shutil.which("prometheus-pushgateway") or "pushgateway"
    with (
        program([pushgateway, f"--web.listen-address={gateway}", "--persistence.file="], f"http://{gateway}/-/ready"),
        program(["prometheus", f"--web.listen-address={prometheus}", *files], f"http://{prometheus}/-/ready"),
    ):
        yield f"http://{gateway}", query


def test_every_panel_and_variable_of_the_dashboard_finds_what_was_pushed(tmp_path, servers):
    gateway, query = servers
    results = [*repeats(10e6, 1e5, method="ndrpdr"), result(None, test="broken"), result(0.01, unit="s", test="reconf")]
    run = run_on(tmp_path, 1, [*results, result(3e6, limit="generator", testbed=HOSTILE, dut="", test=HOSTILE)])
    outcome = play("playbooks/report.yml", tmp_path, report_run=str(run), report_pushgateway=gateway)
    assert outcome.code == 0, outcome.output
    eventually(lambda: len(query("dataplane_bench_failed")) == 4)

    shown = {panel["title"]: query(panel["targets"][0]["expr"]) for panel in DASHBOARD["panels"]}
    assert all(shown.values()), shown
    assert (shown["Tests"], shown["Failed"]) == ([({}, 4)], [({}, 1)])
    rates = {labels["metric"]: value for labels, value in shown["Throughput, both directions summed"]}
    assert rates == pytest.approx({"ndr": 9.8e6, "pdr": 10e6, "mrr": 3e6})
    assert [(labels["testbed"], labels["test"]) for labels, _ in shown["Only a lower bound"]] == [(HOSTILE, HOSTILE)]
    for variable in VARIABLES.values():
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        assert any(label in labels for labels, _ in query(series))

    publish(run_on(tmp_path, 2, [result(None, method="ndrpdr")]), pushgateway=gateway)
    eventually(lambda: not query('dataplane_bench_value{testbed="2n-skx"}'))
