"""CSIT's topology files and results. The checks against CSIT's own files need CSIT_DIR."""

import gzip
import json
import os
from pathlib import Path

import jsonschema
import pytest
import yaml
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.plugin_utils.csit.conventions import csit_parameters
from ansible_collections.dataplane.bench.plugins.plugin_utils.csit.exporting import exported
from ansible_collections.dataplane.bench.plugins.plugin_utils.csit.importing import imported
from ansible_collections.dataplane.bench.plugins.plugin_utils.csit.topology import read_topology
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.identity import goal_of
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.result import with_measurement
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.store import read_result, read_run

from tests.support.labs import plan_for
from tests.support.playbooks import ROOT, play

CSIT_DIR = os.environ.get("CSIT_DIR")
needs_csit = pytest.mark.skipif(not CSIT_DIR, reason="set CSIT_DIR to a checkout of CSIT")
SAMPLE = ROOT / "tests/samples/small_2n.yaml"


def test_a_topology_becomes_a_testbed_with_its_values_as_typed():
    warnings = []
    tg, dut = read_topology(SAMPLE, warnings.append).values()
    assert (tg["ansible_port"], tg["ansible_password"], tg["ansible_become"]) == (6001, "0123", True)
    assert (dut["ansible_port"], dut["ansible_become"]) == (22, False)
    assert [port.get("mac") for port in tg["testbed_ports"].values()] == ["02:11:22:33:44:55", None]
    assert dut["testbed_ports"]["port1"] == {
        "pci": "0002:02:00.0",
        "link": "link1",
        "nic": "a063",
        "gbps": 100,
        "mpps": 195.3125,
    }
    assert warnings == [f"{SAMPLE}: TG port3 is the only end of unplugged, so it is left out"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("host: tg.invalid", 'host: "{{ tg_public_ip }}"', "this is a template"),
        ("type: TG", "type: DUT", "one node of type TG, and this has 0"),
        ("TREX", "IXIA", "unknown subtype of TG"),
        ("        link: link2\n", "", "TG port2 has no link"),
        ("port2:", "port1:", "a key is there twice"),
        ("password: 0123", "password: *s3cret", "line 13 is not valid YAML"),
        ("password: 0123", "password: !s3cret", "line 13 has a password that YAML does not read as text"),
        ("password: 0123", "password: #s3cret", "line 13 has a password that YAML does not read as text"),
        ("port: 6001", "port: 6001\n      password s3cret", "the port of the node TG must be one word"),
        ("\n    password: 0123", "\n      password:s3cret", "the username of the node TG must be one word"),
        ("password: 0123", "password: s3cret: x", "line 13 is not valid YAML"),
    ],
)
def test_a_mistake_in_a_topology_is_named_and_no_password_is_quoted(tmp_path, old, new, message):
    (tmp_path / "lab.yaml").write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(BenchError, match=f"lab.yaml: .*{message}") as caught:
        read_topology(tmp_path / "lab.yaml", print)
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize("source", ["lab.yaml", "lab.csit.yml"])
def test_no_other_inventory_plugin_prints_a_topologys_password(tmp_path, source):
    (tmp_path / "lab.yaml").write_text(SAMPLE.read_text().replace("password: 0123", "password: @s3cret"))
    (tmp_path / "lab.csit.yml").write_text("plugin: dataplane.bench.csit\ntopologies: [lab.yaml]\n")
    outcome = play("benchmark.yml", tmp_path, "-i", tmp_path / source, "-vvv")
    assert (outcome.code, "s3cret" in outcome.output) == (1, False)
    assert "line 13 is not valid YAML" in " ".join(outcome.output.split())


def test_a_topology_file_plans_as_an_inventory(tmp_path):
    outcome = play("benchmark.yml", tmp_path, "-i", SAMPLE, "--check", benchmark_tests="ethip4-ip4base")
    assert outcome.code == 0, outcome.output
    assert "64B-1c-ethip4-ip4base-mrr     vpp a063 vfio-pci" in outcome.output


@needs_csit
def test_every_topology_of_csit_plans():
    files = list(Path(CSIT_DIR).glob("topologies/*/*.yaml*"))
    assert len(files) > 20
    for file in files:
        hosts = read_topology(file, print)
        name = next(iter(hosts.values()))["testbed_name"]
        for nic in {port["nic"] for host in list(hosts.values())[1:] for port in host["testbed_ports"].values()}:
            assert plan_for({name: {"hosts": hosts}}, nic=nic).cases


def ours(method, **identity):
    result = read_result(ROOT / f"tests/formats/1/{method}.json")
    result["identity"] |= {"nic": "cx7", "driver": "rdma", "cores": "2t1c", **identity}
    if method == "ndrpdr":  # The sample is a quick search, found no NDR, and has latency at one load.
        result["identity"]["parameters"] |= csit_parameters(method)
        result["goals"]["ndr"] = result["goals"]["pdr"]
        by_name = {metric["name"]: metric for metric in result["metrics"]}
        for name in ("ndr", "ndr_bandwidth"):
            by_name[name] |= {"value": by_name[name.replace("ndr", "pdr")]["value"], "limit": None}
        result["latency"] = [{**row, "percent": load} for load in (0, 10, 50, 90) for row in result["latency"]]
    if method == "soak":  # The sample's generator was the limit.
        result["metrics"] = [metric | {"limit": None} for metric in result["metrics"]]
    return result if method == "failed" else result | {"status": "passed"}


def samples():
    return [
        *map(ours, ("mrr", "ndrpdr", "soak", "failed")),
        ours("mrr", dut="testpmd", test="eth-l2xcbase-testpmd", frame="imix"),
        ours("mrr", dut="loop", driver="none", cores="", test="ethip4-ip4base-tg"),
        read_result(ROOT / "tests/formats/1/ndrpdr.json"),
    ]


def write(folder, results, pack=False):
    for place, case in exported(results, {}):
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        data = json.dumps(case).encode()
        Path(f"{folder / place}{'.gz' * pack}").write_bytes(gzip.compress(data) if pack else data)


def test_an_export_has_csits_names_and_units():
    ((place, case),) = exported([result := ours("ndrpdr")], {})
    suite, test = "2n1l-200ge6p3cx7veat-rdma-ethip4-ip4base-ndrpdr", "64b-1c-rdma-ethip4-ip4base-ndrpdr"
    assert place == Path(f"2n-veth-vpp-1/tests/vpp/perf/ip4/{suite}/{test}.info.json")
    assert case["test_id"] == f"tests.vpp.perf.ip4.{suite}.{test}"
    assert (case["test_name_long"], case["dut_version"]) == ("cx7veat-64b-2t1c-rdma-ethip4-ip4base", "26.06-release")
    rate = result["goals"]["pdr"]["throughput_pps"]
    assert case["result"]["pdr"]["lower"] == {
        "rate": {"value": rate, "unit": "pps"},
        "bandwidth": {"value": pytest.approx(rate * 84 * 8), "unit": "bps"},
    }


def test_a_figure_that_the_generator_limited_is_not_exported_as_the_duts():
    result = ours("mrr") | {"status": "generator_limited", "message": "the generator was the limit"}
    result["metrics"][0]["limit"] = "generator"
    ((_, case),) = exported([result], {})
    assert (case["passed"], case["message"], case["result"]) == (False, result["message"], {"type": "unknown"})


def test_a_search_with_other_goals_is_not_exported_as_csits():
    result = ours("ndrpdr")
    result["identity"]["parameters"]["goals"][1]["loss_ratio"] = 0.05
    ((_, case),) = exported([result], {})
    assert (case["passed"], case["result"]) == (False, {"type": "unknown"})
    assert "other goals than CSIT's" in case["message"]


@pytest.mark.parametrize(("kind", "frames", "csits"), [("tput", 16, (16e3, "pps")), ("cps", 7, (1e3, "cps"))])
def test_transactions_go_out_in_csits_unit_and_come_back_in_ours(tmp_path, kind, frames, csits):
    measured = {"method": "mrr", "mean_pps": 1e3, "stdev_pps": 0.0, "limit": None, "frames_a_transaction": frames}
    bare = ours("mrr", test=f"ethip4tcp-nat44ed-h1024-p63-s64512-{kind}") | {"trials": []}
    ((_, case),) = exported([result := with_measurement(bare, measured, {}, 100)], {})
    rate = case["result"]["receive_rate"]["rate"]
    assert (rate["avg"], rate["unit"]) == csits
    write(tmp_path, [result])
    ((back,),), _ = imported(tmp_path, lambda *_: "lab")
    then, now = ({(m["name"], m["unit"]): m["value"] for m in each["metrics"]} for each in (result, back))
    assert now["mrr", "cps"] == 1e3
    assert now == pytest.approx({key: then[key] for key in now})


@needs_csit
def test_exports_validate_against_csits_schema():
    schema = yaml.safe_load(Path(CSIT_DIR, "resources/model_schema/test_case.schema.yaml").read_text())
    cases = [case for _, case in exported(samples(), {})]
    assert len(cases) == len(samples())
    for case in cases:
        jsonschema.validate(case, schema, format_checker=jsonschema.FormatChecker())


@pytest.mark.parametrize("result", [samples()[index] for index in (0, 1, 2, 4, 5)], ids=lambda r: r["identity"]["dut"])
def test_what_was_exported_comes_back_with_its_identity_and_figures(tmp_path, result):
    write(tmp_path, [result], pack=True)
    ((back,),), left_out = imported(tmp_path, lambda *_: result["identity"]["testbed"])
    keys = ("testbed", "dut", "nic", "driver", "test", "frame", "cores", "method")
    assert [back["identity"][key] for key in keys] == [result["identity"][key] for key in keys]
    then, now = ({(m["name"], str(m["labels"])): m["value"] for m in each["metrics"]} for each in (result, back))
    shared = {key: then[key] for key in then if "host" not in key[1]}
    assert {key: now[key] for key in shared} == pytest.approx(shared, rel=2e-3)
    assert not left_out


def test_iperf3_is_imported_as_goodput_and_an_unknown_name_stops_nothing(tmp_path):
    ((_, case),) = exported([ours("mrr", driver="mlx5")], {})
    figures = {"type": "mrr", "receive_rate": {"rate": {"values": [20e9, 22e9], "unit": "bps"}}}
    iperf3 = case | {"test_name_long": "x710-128kb-2t1c-ethip4-ip4base-2tap-iperf3", "result": figures}
    for name, each in {"a": case, "b": iperf3, "c": case | {"test_name_long": "odd"}}.items():
        (tmp_path / f"{name}.info.json").write_text(json.dumps(each | {"test_id": name}))
    ((plain, goodput),), left_out = imported(tmp_path, lambda *_: "lab")
    assert (plain["identity"]["driver"], goodput["identity"]["method"], left_out.total()) == ("mlx5", "bps", 1)
    assert [(each["name"], each["value"], each["unit"]) for each in goodput["metrics"]] == [("goodput", 21, "Gbps")]


def test_an_import_continues_the_history_of_the_testbed_with_those_hosts(tmp_path):
    for day, build in enumerate(("v26.02", "v26.06"), 1):
        result = ours("mrr", build=build) | {"environment": {"tg.invalid": {}, "dut.invalid": {}}}
        write(tmp_path / f"csit/{day}", [result | {"started": f"2026-01-0{day}T00:00:00+00:00"}])
    (tmp_path / "csit/setup.info.json").write_text('{"suite_id": "tests"}')
    outcome = play("playbooks/csit_import.yml", tmp_path / "results", "-i", SAMPLE, csit_dir=str(tmp_path / "csit"))
    assert outcome.code == 0, outcome.output
    runs = [read_run(folder) for folder in sorted((tmp_path / "results").iterdir())]
    assert [(r["identity"]["testbed"], r["identity"]["build"], skipped) for (r,), skipped in runs] == [
        ("small_2n", "v26.02", []),
        ("small_2n", "v26.06", []),
    ]
    assert goal_of(runs[0][0][0]) == goal_of(ours("mrr"))

    old, new = map(str, sorted((tmp_path / "results").iterdir()))
    asked = {"report_baseline": old, "report_history": str(tmp_path / "history"), "report_backfill": old}
    report = play("playbooks/report.yml", tmp_path / "results", report_run=new, **asked)
    assert report.code == 0, report.output
    assert len(list(tmp_path.glob("history/testbed=small_2n/*/*.parquet"))) == 2
    assert "v26.02" in Path(new, "report.md").read_text()


@pytest.mark.parametrize("text", ["", "[]", '{"test_id": "x"}', '{"test_id": "x", "test_type": "mrr", "tg_type": 1}'])
def test_a_damaged_file_stops_an_import_by_name(tmp_path, text):
    (tmp_path / "bad.info.json").write_text(text)
    with pytest.raises(BenchError, match=r"bad\.info\.json is not a CSIT result"):
        imported(tmp_path, lambda *_: "lab")
