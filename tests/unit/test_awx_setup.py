"""playbooks/awx.yml against a stand-in for AWX's API, which keeps what it is given and knows none of its rules."""

import http.server
import json
import threading
from collections import defaultdict
from urllib.parse import parse_qsl, urlsplit

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.plugin_utils.awx.objects import nightly_rule
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.settings import given

from tests.support.playbooks import ROOT, play

TOKEN, NODES = "t0ken-of-the-test", "workflow_job_template_nodes"


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self):
        assert self.headers["Authorization"] == f"Bearer {TOKEN}"
        url, store = urlsplit(self.path), self.server.store
        kind, number, related = [*url.path.split("/")[3:-1], None, None][:3]
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        found, query = store[kind].get(int(number or 0), {}), parse_qsl(url.query)
        if related == "workflow_nodes":
            kind, number, related = NODES, None, None
        if related == "survey_spec":
            reply = found["survey"] = body or found.get("survey", {})
        elif related:
            found[related] = found.get(related, set()) ^ ({body["id"]} if body else set())
            reply = {"results": [{"id": each} for each in found[related]]}
        elif self.command == "DELETE":
            reply = store[kind].pop(int(number))
        elif number:
            found |= body
            reply = found
        elif body:
            number = max(store[kind], default=0) + 1
            reply = store[kind][number] = {**body, "id": number, "status": "successful"}
        else:
            reply = {"results": [each for each in store[kind].values() if all(str(each[k]) == v for k, v in query)]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply, default=list).encode())

    do_GET = do_POST = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def awx(monkeypatch):
    monkeypatch.setenv("CONTROLLER_OAUTH_TOKEN", TOKEN)
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.store = defaultdict(dict, organizations={1: {"id": 1, "name": "Default"}})
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_each_testbed_gets_its_nodes_once_and_loses_them_when_it_goes(tmp_path, awx):
    def set_up(testbeds, *args):
        asked = {"awx_project_url": "https://git.invalid/lab.git", "awx_image": "registry.invalid/ee"}
        url = f"http://127.0.0.1:{awx.server_port}"
        outcome = play("playbooks/awx.yml", tmp_path, *args, **asked, awx_url=url, awx_testbeds=testbeds)
        assert outcome.code == 0, outcome.output
        assert TOKEN not in outcome.output
        return "changed=0" not in outcome.output

    assert set_up("2n-skx,3n-skx", "--check")
    assert not awx.store["projects"]
    assert [set_up("2n-skx,3n-skx"), set_up("2n-skx,3n-skx", "-vvv"), set_up("3n-skx")] == [True, False, True]
    nodes = {node["identifier"]: node for node in awx.store[NODES].values()}
    assert {name: node.get("limit") for name, node in nodes.items()} == {
        "report": None,
        "provision 3n-skx": "3n-skx",
        "benchmark 3n-skx": "3n-skx",
    }
    assert nodes["provision 3n-skx"]["success_nodes"] == {nodes["benchmark 3n-skx"]["id"]}
    assert nodes["benchmark 3n-skx"]["always_nodes"] == {nodes["report"]["id"]}
    for template in awx.store["job_templates"].values():
        assert (ROOT / template["playbook"]).exists()
        asked = {question["variable"]: "" for question in template.get("survey", {}).get("spec", ())}
        assert given({name: "" for name in asked if name.startswith("benchmark_")}) == {}


def test_a_time_that_yaml_read_as_a_number_is_refused():
    assert nightly_rule("2:30", "UTC") == "DTSTART;TZID=UTC:20250101T023000 RRULE:FREQ=DAILY;INTERVAL=1"
    with pytest.raises(BenchError, match="in quotes"):
        nightly_rule(1350, "UTC")
