"""A report's tables and graphs, for any method's metrics, and users' own tables."""

import json

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.destination import set_aside_other_run
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.graphs import make_graphs
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.options import parse_options
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.table import dut_table, make_table
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.figures import gather

from tests.support.made_up import HOSTILE, metric, release, repeats, result, write_run
from tests.support.playbooks import ROOT
from tests.support.reports import publish, run_on


def texts(table):
    return [table.header, *([cell.text for cell in row] for row in table.rows)]


def other(method, *metrics, **parameters):
    made = result()
    identity = {**made["identity"], "method": method, "parameters": parameters}
    return {**made, "identity": identity, "metrics": list(metrics), "trials": [], "duts": {}, "environment": {}}


def test_methods_with_other_units_or_no_figure_share_the_table_and_the_history(tmp_path):
    results = [other("functional"), other("reconf", metric("blocked_time", 0.0123, "s"), steps=3)]
    results += [other("http", metric("requests", 48200, "rps"), metric("goodput", 9.41, "Gbps"))]
    made = publish(run_on(tmp_path, 1, results), history=str(tmp_path / "history"))
    assert texts(make_table(made.tests)) == [
        ["Test", "Frame", "Functional", "Blocked time", "Requests", "Goodput"],
        ["ethip4-ip4base", "64", "passed", "0.0123 s", "48.2 krps", "9.41 Gbps"],
    ]
    assert (made.folder / "results.csv").read_text().count("\n") == 5
    assert (made.folder / "trending.csv").read_text().count("\n") == 4
    assert "RECONF (steps 3)." in (made.folder / "report.md").read_text()


def test_repeats_are_one_row_and_a_failed_one_is_not_hidden():
    table = make_table(gather([*repeats(10e6, 2e5), result(None, repeat=6)]))
    assert texts(table)[1:] == [["ethip4-ip4base", "64", "10.000 Mpps ±2.0% [1]"]]
    assert table.notes == ["[1] 1 of 6 repeats failed: vpp died during the test"]


def test_other_builds_and_other_goals_are_never_averaged():
    longer = result(8e6)
    longer["identity"]["parameters"]["trial_duration"] = 60
    table = make_table(gather([result(10e6), result(9e6, build="v2"), longer]))
    assert [row[-1] for row in texts(table)[1:]] == ["10.000 Mpps [1]", "9.000 Mpps", "8.000 Mpps [2]"]
    assert "trials of 60 s" in table.notes[1]


def test_duts_stand_side_by_side_in_one_table_and_one_graph():
    tests = gather([result(10e6), result(2e6, dut="linux", driver="kernel"), result(5e6, dut="ovs", build="3.1")])
    assert texts(dut_table(tests)) == [
        ["Test", "Frame", "Metric", "vpp", "linux", "ovs"],
        ["ethip4-ip4base", "64", "MRR [Mpps]", "10.00", "2.00", "5.00"],
    ]
    (graph,) = make_graphs(tests)["Throughput"]
    assert [(trace["name"], trace["x"]) for trace in graph.plot["data"]] == [
        ("vpp", [10]),
        ("linux", [2]),
        ("ovs", [5]),
    ]


def test_speed_up_is_drawn_against_the_ideal_and_the_nics_limit():
    (graph,) = make_graphs(gather([result(25e6, cores="8t4c"), result(10e6)]))["Speed-up by cores"]
    assert [(trace["name"], trace["x"], trace["y"]) for trace in graph.plot["data"]] == [
        ("ethip4-ip4base", [1, 4], [10, 25]),
        ("ideal", [1, 4], [10, 40]),
        ("NIC limit, 37.50", [1, 4], [37.5, 37.5]),
    ]


@pytest.mark.parametrize("name", ["ip4scale{}", "l2bdscale{}maclrn", "iacl50sf-{}flows", "nat44ed-h{0}-p63-s{0}-cps"])
def test_a_flow_sweep_follows_the_size_in_the_tests_name(name):
    (graph,) = make_graphs(gather([result(test=name.format(size)) for size in (100000, 200)]))["Flows"]
    assert graph.plot["data"][0]["x"] == [200, 100000]


def test_the_example_of_a_users_own_tables_gives_markdown_csv_and_text(tmp_path):
    run_on(tmp_path, 1, repeats(20e6, 1e4, method="ndrpdr"))
    results = [*repeats(17e6, 1e5, method="ndrpdr"), result(21e6, method="ndrpdr", test=HOSTILE), result(frame="1518")]
    made = publish(run_on(tmp_path, 2, results), baseline="previous", tables=str(ROOT / "docs/tables.yml"))
    files = {suffix: (made.folder / f"tables/pdr-64b.{suffix}").read_text() for suffix in ("md", "csv", "txt")}
    assert files["csv"].endswith("ethip4-ip4base,2t1c,17.0,0.1,-15.0\n")
    assert "\"'=1+1 <script>" in files["csv"]
    assert "| ethip4-ip4base | 2t1c | 17.00 | 0.10 | -15.0 |" in files["md"]
    assert [len(files[kind].splitlines()) for kind in ("md", "txt")] == [6, 6]


def test_a_table_that_cannot_be_filled_stops_nothing_else(tmp_path):
    tables = [{"name": "bad", "columns": {"A": "sum(test)"}}, {"name": "typo", "columns": {"A": "metrics.mmr.mean"}}]
    made = publish(run_on(tmp_path, 1, release(count=1)), tables=tables)
    assert "the table bad cannot be filled" in made.problems[0]
    assert "No row has a value for A" in (made.folder / "tables/typo.txt").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tables": [{"name": "../x", "columns": {"A": "test"}}]}, "needs a name"),
        ({"tables": [{"name": "x", "colums": {}}]}, "did you mean 'columns'"),
        ({"tables": [{"name": "x", "columns": {"A": "a[?"}}]}, "is not JMESPath"),
        ({"tables": [{"name": "x", "rows": [{"a": None}], "columns": {"A": "a"}}]}, "put the expression in quotes"),
        ({"tables": [{"name": "x", "columns": {"PDR": "a"}, "sort": "-PRD"}]}, "did you mean 'PDR'"),
        ({"tables": "nowhere.yml"}, "nowhere.yml cannot be read"),
        ({"gate": True}, "drop in percent"),
        ({"history": "s3://key:hunter2@bucket"}, "no credentials in it"),
        ({"webhook": "hooks.invalid/hunter2"}, "must be a URL"),
        ({"email": {"to": "nobody", "password": "hunter2"}}, "must be e-mail addresses"),
        ({"email": {"to": "a@lab.invalid", "password": "hunter2"}}, "both a username and a password"),
    ],
)
def test_a_wrong_option_is_named_and_no_secret_with_it(options, message):
    with pytest.raises(BenchError, match=message) as caught:
        parse_options(options)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "damage", [{"started": "2026-13-45T00:00:00+00:00"}, {"latency": [{}]}, {"max_load_pps": float("nan")}]
)
def test_a_file_that_only_looks_like_a_result_is_named(tmp_path, damage):
    run = run_on(tmp_path, 1, [result()])
    (run / "tests/odd.json").write_text(json.dumps({**result(), **damage}))
    assert len(publish(run).results) == 1
    assert "odd.json" in (run / "report.html").read_text()


def test_other_settings_have_their_own_row_and_bar_and_a_comparison_names_them(tmp_path):
    few, many = result(12e6), result(7e6)
    many["duts"]["2n-veth-dut1"]["startup"]["descriptors"] = 4096
    tests = gather([few, many])
    assert make_table(tests).notes == ["[1] DUT1 descriptors 1024", "[2] DUT1 descriptors 4096"]
    assert [trace["x"] for trace in make_graphs(tests)["Throughput"][0].plot["data"]] == [[12], [7]]
    run_on(tmp_path, 1, [few])
    assert "DUT1 descriptors  1024      4096" in publish(run_on(tmp_path, 2, [many]), baseline="previous").as_text()


@pytest.mark.parametrize(
    "table",
    [{"columns": {"Rate": "metrics.mrr.mean"}}, {"rows": "[].{x: metrics.mrr.mean}", "columns": {"Rate": "x"}}],
)
def test_a_users_table_keeps_a_lower_bound_and_failed_repeats(tmp_path, table):
    results = [result(1e6, test="a"), result(2e6, test="b", limit="generator"), result(3e6, test="c")]
    results += [result(None, test="c", repeat=repeat) for repeat in range(2, 6)]
    made = publish(run_on(tmp_path, 1, results), tables=[{"name": "own", **table}])
    assert "≥ 2000000" in (made.folder / "tables/own.md").read_text()
    assert (made.folder / "tables/own.csv").read_text().splitlines() == [
        "Rate,Remarks",
        "1000000,",
        "2000000,the generator was the limit",
        "3000000,4 of 5 repeats failed: vpp died during the test",
    ]


def test_a_second_run_into_one_folder_sets_the_first_aside_and_is_compared_with_it(tmp_path):
    first, second = repeats(10e6, 1e4), repeats(9e6, 1e4, day=1)
    publish(write_run(tmp_path, first))
    set_aside_other_run(tmp_path, first + second)  # The same playbook has measured more.
    assert not (tmp_path / "earlier").exists()
    set_aside_other_run(tmp_path, second)
    assert [len(list(tmp_path.glob(f"earlier/*/{name}"))) for name in ("report.html", "tests/*/*/*")] == [1, 5]
    assert publish(write_run(tmp_path, second), baseline="previous").findings.changes[0].percent == pytest.approx(-10)
