"""The history in a folder and in a real S3 server, with several writers, and Spark reading it."""

import os
import shutil
import signal
import subprocess
import sys

import boto3
import pytest
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.shelf import open_shelf
from ansible_collections.dataplane.bench.plugins.plugin_utils.trend.history import read_runs

from tests.support.generators import PYTHONPATH
from tests.support.made_up import HOSTILE, repeats, result
from tests.support.playbooks import play
from tests.support.reports import publish, run_on
from tests.support.servers import free_port, program, webhook_server

WRITER = """
import os, pathlib, sys
from ansible_collections.dataplane.bench.plugins.plugin_utils.results import shelf, store
from ansible_collections.dataplane.bench.plugins.plugin_utils.trend import history
def die_halfway(file):
    os.ftruncate(file, 1000)
    os.kill(os.getpid(), 9)
if os.environ.get("DIE"):
    os.fsync = die_halfway
for run in map(pathlib.Path, sys.argv[2:]):
    history.store(shelf.open_shelf(sys.argv[1]), run.name, store.read_run(run)[0])
"""


def writer(where, runs, **env):
    return subprocess.Popen(
        [sys.executable, "-c", WRITER, where, *runs], env={**os.environ, "PYTHONPATH": PYTHONPATH, **env}
    )


@pytest.fixture
def s3(tmp_path, monkeypatch):
    if not shutil.which("minio"):
        pytest.skip("minio is not on the PATH")
    address = f"127.0.0.1:{free_port()}"
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {"ACCESS_KEY_ID": "lab", "SECRET_ACCESS_KEY": "hunter2hunter2", "DEFAULT_REGION": "us-east-1"}
    settings |= {"ENDPOINT_URL": f"http://{address}", "EC2_METADATA_DISABLED": "true"}
    for name, value in {**settings, "CONFIG_FILE": os.devnull, "SHARED_CREDENTIALS_FILE": os.devnull}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("no_proxy", "*")
    env = {
        "MINIO_ROOT_USER": "lab",
        "MINIO_ROOT_PASSWORD": "hunter2hunter2",
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    argv = [shutil.which("minio"), "server", "--quiet", "--address", address, tmp_path / "s3"]
    with program(argv, f"http://{address}/minio/health/cluster", {**env, "HOME": str(tmp_path)}):
        boto3.Session().client("s3").create_bucket(Bucket="lab")
        yield "s3://lab/some history"


@pytest.fixture(params=["folder", "s3"])
def where(request, tmp_path):
    return request.getfixturevalue("s3") if request.param == "s3" else str(tmp_path / "history")


def test_controllers_that_write_the_same_runs_at_once_leave_each_once(tmp_path, where):
    runs = [run_on(tmp_path, day, [result(day=day), result(day=day, testbed=HOSTILE)]) for day in range(20)]
    assert [each.wait() for each in [writer(where, order) for order in (runs, runs, runs[::-1])]] == [0] * 3
    skipped = []
    found = [row for rows in read_runs(open_shelf(where), 730, skipped) for row in rows.select("testbed", "run").rows()]
    assert (sorted(found), skipped) == (sorted((bed, run.name) for bed in ("2n-skx", HOSTILE) for run in runs), [])


def test_controllers_share_trends_and_alerts_through_s3(tmp_path, s3):
    runs = [run_on(tmp_path, day, [result(1e7 + day % 2 * 1e4 - (day > 9) * 1e6, day)]) for day in range(13)]
    with webhook_server() as hook:
        options = {"report_history": s3, "report_webhook": hook.url, "report_backfill": list(map(str, runs[:11]))}
        outcome = play("playbooks/report.yml", tmp_path, report_run=str(runs[11]), **options)
        assert outcome.code == 0, outcome.output
        assert not publish(runs[12], history=s3, webhook=hook.url).problems
    assert [event["kind"] for post in hook.posts for event in post["events"]] == ["regression"]
    assert "NoSuchBucket" in publish(runs[12], history="s3://other").problems[0]


def test_spark_reads_the_history_and_sees_nothing_of_a_killed_writer(tmp_path, monkeypatch):
    from pyspark.sql import SparkSession

    where, run = tmp_path / "history", run_on(tmp_path, 1, [*repeats(1e7, 1e5), result(None, testbed="a/b c")])
    with webhook_server() as hook:
        publish(run, history=str(where), webhook=hook.url)
    publish(shutil.copytree(run, tmp_path / "copy"), history=str(where))
    assert writer(where, [run_on(tmp_path, 2, [result(1e6, 2)])], DIE="1").wait() == -signal.SIGKILL
    assert [len(list(where.glob(pattern))) for pattern in ("*/*/.*", "_alerts/*/*")] == [1, 1]
    assert not publish(run, history=str(where)).skipped

    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {"spark.ui.enabled": "false", "spark.sql.warehouse.dir": str(tmp_path / "warehouse")}
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as spark:
        spark.read.parquet(str(where)).createTempView("history")
        query = "SELECT testbed, month, year(started), status, count(*), avg(value)"
        query += " FROM history WHERE headline GROUP BY ALL"
        assert sorted(map(tuple, spark.sql(query).collect())) == [
            ("2n-skx", "2026-06", 2026, "passed", 5, pytest.approx(1e7)),
            ("a/b c", "2026-06", 2026, "failed", 1, None),
        ]
