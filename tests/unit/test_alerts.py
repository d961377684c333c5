"""Mail through a real SMTP server, and a webhook: each event once, and no result lost."""

import re
import ssl
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from aiosmtpd.smtp import AuthResult
from ansible_collections.dataplane.bench.plugins.plugin_utils.outputs import channels

from tests.support.made_up import FIRST_DAY, HOSTILE, repeats, result
from tests.support.playbooks import play, play_tasks
from tests.support.reports import publish, run_on
from tests.support.servers import smtp_server, webhook_server


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(channels, "RETRY_WAITS_S", (0, 0, 0))


@pytest.fixture
def hook():
    with webhook_server() as server:
        yield server


def mail_to(port, **more):
    return {"to": "a@lab.invalid; B <b@lab.invalid>", "host": "127.0.0.1", "port": port, **more}


def kinds(post):
    return [event["kind"] for event in post["events"]]


def test_each_event_is_told_once_and_a_dip_never(tmp_path, hook):
    levels = [10] * 8 + [9, 10, 10, 10, None, None, 10] + [7] * 4 + [None] + [12] * 3
    told = {}
    with smtp_server() as (port, inbox):
        options = {"history": str(tmp_path / "history"), "webhook": hook.url, "email": mail_to(port)}
        for day, level in enumerate(levels):
            made = result(level and level * 1e6 + day % 3 * 1e4, day, build=f"b{day}")
            made["environment"]["2n-veth-dut1"]["kernel"] = "6.12" if day >= 15 else "6.1"
            run = run_on(tmp_path, day, [made])
            assert not publish(run, **options).problems
            told |= {day: hook.posts.pop()} if hook.posts else {}
        assert not publish(run, **options).changed
    assert {day: kinds(post) for day, post in told.items()} == {
        12: ["failure"],
        16: ["regression"],
        19: ["failure"],
        21: ["progression"],
    }
    assert [mail["Subject"] for mail in inbox] == [f"Lab: 1 {kinds(post)[0]} on 2n-skx" for post in told.values()]
    assert "at build b15 (before it, b14). DUT1 kernel went from 6.1 to 6.12." in inbox[1].get_content()
    assert told[16]["events"][0]["build"] == "b15"


@pytest.mark.parametrize("status", [500, 302])
def test_a_failed_delivery_stops_no_other_and_is_made_up_for(tmp_path, hook, status):
    run_on(tmp_path, 1, repeats(10e6, 1e4))
    run = run_on(tmp_path, 2, [*repeats(9e6, 1e4), result(None, test="other")])
    with smtp_server() as (port, inbox):
        options, hook.status = {"baseline": "previous", "webhook": hook.url, "email": mail_to(port)}, status
        assert publish(run, **options).problems == [f"report_webhook at 127.0.0.1 answered with HTTP status {status}"]
        hook.status = 200
        assert not publish(run, **options).problems
    assert (len(inbox), list(map(kinds, hook.posts))) == (1, [["failure", "regression"]])


def test_a_history_that_cannot_be_written_leaves_the_report(tmp_path):
    (tmp_path / "history").write_text("")
    made = publish(run_on(tmp_path, 1, [result()]), history=str(tmp_path / "history"))
    assert "Not a directory" in made.problems[0]
    assert (made.folder / "report.html").exists()


def test_a_users_text_stays_text_in_a_mail_and_a_webhook(tmp_path, hook):
    run = run_on(tmp_path, 1, [result(None, testbed=HOSTILE) | {"message": HOSTILE}])
    with smtp_server() as (port, inbox):
        publish(run, title=HOSTILE, webhook=hook.url, email=mail_to(port))
    (mail,), (post,) = inbox, hook.posts
    assert (mail["Bcc"], mail.recipients, mail.get_content_type()) == (
        None,
        ["a@lab.invalid", "b@lab.invalid"],
        "text/plain",
    )
    assert '=1+1 <script>alert("x")</script> <b>{{ x }}</b> | Bcc: next' in mail.get_content()
    assert (post["events"][0]["testbed"], "<" in post["text"]) == (HOSTILE, False)


@pytest.fixture
def certificate(tmp_path):
    argv = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=lab"]
    argv += ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*argv, "-keyout", tmp_path / "key", "-out", tmp_path / "cert"], check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    return context


def test_mail_goes_only_to_a_server_with_a_trusted_certificate(tmp_path, certificate, monkeypatch):
    run = run_on(tmp_path, 1, [result(None)])
    with smtp_server(ssl_context=certificate) as (port, inbox):
        assert "certificate verify failed" in publish(run, email=mail_to(port, security="TLS")).problems[0]
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        assert not publish(run, email=mail_to(port, security="TLS")).problems
    assert len(inbox) == 1


def test_the_play_logs_no_secret_and_fails_once_the_rest_is_done(tmp_path, hook, certificate, monkeypatch):
    def authenticator(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == b"hunter2", handled=False)

    run, hook.status = run_on(tmp_path, 1, [result(None)]), 403
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    with smtp_server(tls_context=certificate, authenticator=authenticator, auth_required=True) as (port, inbox):
        mail = mail_to(port, security="starttls", username="lab", password="hunter2")
        (tmp_path / "vault.yml").write_text(str({"report_email": mail, "report_webhook": hook.url}))
        outcome = play("playbooks/report.yml", tmp_path, "-vvvv", "-e", f"@{tmp_path}/vault.yml", report_run=str(run))
    assert (outcome.code, len(inbox)) == (2, 1), outcome.output
    assert "HTTP status 403" in outcome.output
    assert "hunter2" not in outcome.output
    assert not any(b"hunter2" in path.read_bytes() for path in run.rglob("*") if path.is_file())


def test_a_report_on_an_older_run_or_on_part_of_one_leaves_the_newest_figures_pushed(tmp_path, hook):
    old = run_on(tmp_path, 1, [result(10e6), result(1e6, dut="linux")])
    new = run_on(tmp_path, 2, [result(9e6), result(8e6, test="other")])
    publish(new, pushgateway=hook.url, run="test=other")
    publish(old, pushgateway=hook.url)
    values = [re.findall(r'value{.*metric="mrr".* (\S+)', pushed) for pushed in hook.posts]
    assert values == [["9e+06", "8e+06"], ["1e+06"]]


def test_a_test_alert_goes_to_every_channel_each_time_that_it_is_asked_for(tmp_path, hook):
    run = run_on(tmp_path, 1, [result()])
    with smtp_server() as (port, inbox):
        for asked in (True, False, True):
            assert not publish(run, webhook=hook.url, email=mail_to(port), try_alerts=asked).problems
    assert [kinds(post) for post in hook.posts] == [["test alert"]] * 2
    assert [mail["Subject"] for mail in inbox] == ["Lab: 1 test alert on 2n-skx"] * 2


@pytest.mark.parametrize("output", ["webhook", "pushgateway"])
def test_a_busy_server_is_tried_again(tmp_path, hook, output):
    hook.first_statuses += [429, 503]
    assert not publish(run_on(tmp_path, 1, [result(None)]), **{output: hook.url}).problems
    assert len(hook.posts) == 1


def test_a_large_drop_with_one_repeat_a_missing_test_and_a_failed_gate_are_told(tmp_path, hook):
    run_on(tmp_path, 1, [result(10e6), result(test="gone")])
    run = run_on(tmp_path, 2, [result(5e6)])
    publish(run, baseline="previous", webhook=hook.url)
    publish(run, baseline="previous", webhook=hook.url, gate=3)
    assert list(map(kinds, hook.posts)) == [["missing test", "suspected regression"], ["failure"]]


def test_a_failure_is_told_though_the_history_is_out_of_reach(tmp_path, hook):
    (tmp_path / "history").write_text("")
    publish(run_on(tmp_path, 1, [result(None)]), history=str(tmp_path / "history"), webhook=hook.url)
    assert list(map(kinds, hook.posts)) == [["failure"]]


def test_each_job_has_its_own_group_in_the_pushgateway(tmp_path, hook):
    daily, smoke = (run_on(tmp_path, day, [result() | {"job": job}]) for day, job in enumerate(("daily", "smoke")))
    publish(smoke, pushgateway=hook.url)
    publish(daily, pushgateway=hook.url)
    assert [re.search(r"benchmark_job/(\w+)", path)[1] for path in hook.paths] == ["smoke", "daily"]


def test_only_a_run_that_ends_before_its_report_is_told_as_such(tmp_path, hook):
    def role(tasks):
        return {"include_role": {"name": "dataplane.bench.report", "tasks_from": tasks}}

    run = run_on(tmp_path, 1, [result()])
    tasks = [role("check"), role("render"), role("check"), {"fail": {"msg": "no hosts"}}]
    assert "no hosts" in play_tasks(tmp_path, tasks, report_run=str(run), report_webhook=hook.url).output
    assert ["ended before its report" in post["text"] for post in hook.posts] == [True]


@pytest.mark.parametrize("why", ["a clock that is hours ahead", "a resumed run"])
def test_a_pass_that_only_seems_later_silences_no_failure(tmp_path, hook, why):
    today = (datetime.now(UTC) - FIRST_DAY) / timedelta(days=1)
    passed, began = (today + 0.5, today - 0.1) if "clock" in why else (today - 2, today - 3)
    options = {"history": str(tmp_path / "history"), "webhook": hook.url}
    publish(run_on(tmp_path, 2, [result(day=passed), result(day=passed, test="b")]), **options)
    publish(run_on(tmp_path, 1, [result(day=began, test="b"), result(None, today - 0.05)]), **options)
    assert list(map(kinds, hook.posts)) == [["failure"]]
