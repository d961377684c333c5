import csv
import json
from xml.etree import ElementTree

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.search.histogram import Histogram
from ansible_collections.dataplane.bench.plugins.module_utils.search.latency import summary
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.render import render
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.hints import with_hints
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.result import (
    Identity,
    failed,
    new_result,
    now,
    with_measurement,
)
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.store import (
    read_result,
    read_run,
    result_path,
    write_result,
)
from hdrh.histogram import HdrHistogram

from tests.support.playbooks import ROOT

HOSTILE = '=1+1 <script>alert("x")</script> {{ x }} |\x1b\nnext'


def mrr(test="test", limit=None, **identity):
    measured = {"method": "mrr", "mean_pps": 15.75e6, "stdev_pps": 0.0, "limit": limit, "max_load_pps": 2e7}
    return with_measurement(new_result(Identity("bed", test=test, method="mrr", **identity), now()), measured, {}, 68)


def searched(buckets):
    latency = [{"percent": 50, "load_pps": 1e6, "direction": 0, **summary(Histogram(buckets, 10))}]
    goals = {"ndr": {"throughput_pps": 2e6, "lower_pps": 2e6, "limit": None}}
    measured = {"method": "ndrpdr", "goals": goals, "latency": latency}
    return with_measurement(new_result(Identity("bed", method="ndrpdr"), now()), measured, {}, 64)


def rows(files):
    return list(csv.DictReader(files["results.csv"].splitlines(keepends=True)))


def test_bandwidth_is_at_layer_one():
    assert mrr()["metrics"][1]["value"] == pytest.approx(11.09, abs=0.005)


def test_a_generators_limit_is_marked_wherever_it_is_shown():
    files = render([mrr(limit="generator")], [], "Title")
    assert {row["status"] for row in rows(files)} == {"generator_limited"}
    assert all("the generator was the limit" in text for text in files.values())


def test_latency_that_never_came_back_is_missing_not_zero():
    files = render([searched(())], [], "Title")
    assert {(row["value"], row["status"]) for row in rows(files) if row["unit"] == "us"} == {("", "missing")}
    assert "missing" in files["report.md"]


def test_a_latency_histogram_opens_in_hdrhistogram():
    histogram = HdrHistogram.decode(searched(((10.0, 9), (500.0, 1)))["latency"][0]["histogram"])
    assert histogram.get_value_at_percentile(50) == pytest.approx(10_000, rel=0.001)


def test_a_users_text_stays_text(tmp_path):
    result = failed(mrr(HOSTILE), HOSTILE)
    files = render([result], [], HOSTILE)
    assert "<script>" not in files["report.html"] + files["report.md"]
    assert "{{ x }}" in files["report.html"]
    assert rows(files)[0]["test"] == "'" + HOSTILE
    assert "<script>" in ElementTree.fromstring(files["junit.xml"]).find(".//failure").text
    assert tmp_path in result_path(tmp_path, mrr("../../x", dut="..")["identity"]).resolve().parents


def test_a_broken_or_newer_file_is_named_and_the_rest_are_read(tmp_path):
    write_result(tmp_path, mrr())
    (tmp_path / "tests/cut.json").write_text('{"format": 1, "ide')
    (tmp_path / "tests/foreign.json").write_text("[1]")
    (tmp_path / "tests/newer.json").write_text(json.dumps({**mrr(), "format": 99}))
    results, skipped = read_run(tmp_path)
    assert len(results) == 1
    assert ["cut.json" in skipped[0], "foreign.json" in skipped[1], "has format 99" in skipped[2]] == [True] * 3


def test_a_result_that_cannot_be_written_says_why(tmp_path):
    (tmp_path / "tests").write_text("")
    with pytest.raises(BenchError, match="cannot write"):
        write_result(tmp_path, mrr())


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/formats/*/*.json")), ids=lambda path: path.name)
def test_results_of_every_released_format_still_open(path):
    result = read_result(path)
    assert result["identity"]["test"] in render([result], [], "Title")["report.html"]


def test_a_search_starts_from_the_last_run_of_the_same_test(tmp_path):
    write_result(tmp_path / "20270101-000000-aaaa", searched(()))
    now_running = tmp_path / "20270102-000000-bbbb"
    assert with_hints({}, now_running, Identity("bed", method="ndrpdr")) == {"expected_pps": {"ndr": 2e6}}
    assert with_hints({}, now_running, Identity("other", method="ndrpdr")) == {}
