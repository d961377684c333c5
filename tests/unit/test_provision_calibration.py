"""Reading the calibration tools, and showing their figures."""

import json

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.provision import calibrate
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.calibration import calibration_table

from tests.support.sysfs import put

CURVE = '"stride=256\n0.00049 0.968\n0.04688 0.979\n0.09375 3.453\n1.00000 8.253\n2.00000 12.401\n64.00000 152.551\n'
CACHES_MB = {"L1": 48 / 1024, "L2": 1.0, "L3": 32.0}


def figures(rows):
    return [row["value"] for row in rows]


def test_each_cache_is_read_inside_its_size_and_memory_beyond_them():
    assert figures(calibrate.latency_rows(CURVE, CACHES_MB, "node 0", "")) == [0.968, 3.453, 12.401, 152.551]


def test_an_array_that_fits_the_cache_gives_no_memory_latency():
    assert figures(calibrate.latency_rows(CURVE, {"L3": 60.0}, None, "")) == [None]


def test_jitter_is_the_worst_of_a_nodes_cpus():
    threads = [
        {"cpu": 1, "max": 9, "duration": 2.0, "histogram": {"1": 10**7, "10": 50}},
        {"cpu": 2, "max": 700, "duration": 2.0, "histogram": {"1": 10**7, "11": 4, "32": 2}},
        {"cpu": 3, "max": 5000, "duration": 2.0, "histogram": {"32": 999}},
    ]
    report = json.dumps({"thread": dict(enumerate(threads))})
    assert figures(calibrate.jitter_rows(report, [1, 2], 0)) == [700, 3.0]
    with pytest.raises(BenchError, match="does not cover CPUs 4"):
        calibrate.jitter_rows(report, [4], 0)


def test_bandwidth_is_reads_and_writes_and_silence_is_an_error():
    log = "stress-ng: info: stream: memory rate: 9000.50 MB read/sec, 6000.25 MB write/sec, 786.4 Mflop/sec"
    assert calibrate.stream_mb_per_s(log) == 15000.75
    with pytest.raises(BenchError, match="gave no memory rate"):
        calibrate.stream_mb_per_s("stream: run duration too short to reliably determine memory rate")


def test_each_node_is_measured_to_its_nearest_and_farthest_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(calibrate, "ROOT", tmp_path)
    for node, distances in enumerate(("10 12 21 21", "12 10 21 21", "21 21 10 12", "21 21 12 10")):
        put(tmp_path, f"sys/devices/system/node/node{node}/distance", distances)
    assert calibrate.near_and_far(2, [0, 1, 2, 3]) == [2, 1]
    assert calibrate.near_and_far(3, [0, 2]) == [2, 0]
    assert calibrate.near_and_far(0, [0]) == [0]


def test_the_table_marks_what_is_stale_or_missing():
    row = {"what": "Memory latency", "where": "node 0", "value": None, "unit": "ns", "tool": "lat_mem_rd"}
    hosts = {"tg": {"cpu": {}}, "dut": {"cpu": {"calibration": {"measured": "then", "stale": True, "rows": [row]}}}}
    assert calibration_table(hosts)[1:] == [
        ["dut", "Memory latency", "node 0", "not measured", "lat_mem_rd", "then, under another kernel or boot line"]
    ]
    assert calibration_table({"tg": hosts["tg"]}) == []
