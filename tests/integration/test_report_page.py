"""The pages in Chromium, made by playbooks/report.yml as a user runs it."""

import shutil

import pytest
from hdrh.histogram import HdrHistogram
from playwright.sync_api import expect, sync_playwright

from tests.support.made_up import HOSTILE, release, result
from tests.support.playbooks import play
from tests.support.reports import run_on

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for day in range(12):
        run_on(
            folder / "daily",
            day,
            [result(1e7 + day % 2 * 1e4 - (day > 8) * 2e6, day, test=HOSTILE, build=HOSTILE + str(day))],
        )
    old = run_on(folder, 20, release(1, 20, count=3))
    hostile = [result(8e6, 21, test=HOSTILE), result(None, 21, test="broken") | {"message": HOSTILE}]
    run = run_on(folder, 21, [*release(2, 21, ["ethip4-ip4scale2m"], "v26.10", 3), *hostile])
    (run / "tests/cut.json").write_text('{"format": 1, "ide')
    options = {"report_baseline": str(old), "report_gate": "5%", "report_history": str(folder / "history")}
    outcome = play("playbooks/report.yml", folder, report_run=str(run), report_backfill=f"{folder}/daily", **options)
    return outcome, run


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, reported):
    page, trouble = browser.new_page(), []
    page.set_default_timeout(60_000)
    for event in ("console", "pageerror", "dialog"):
        page.on(event, trouble.append)
    page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request.url))
    page.goto((reported[1] / "report.html").as_uri())
    yield page
    page.close()
    assert not trouble


def test_the_gate_fails_the_play_once_all_is_written(reported):
    outcome, run = reported
    assert outcome.code != 0
    error = outcome.output.partition("ERROR: ")[2]
    assert error.startswith("2 of 79 tests failed"), outcome.output
    assert "The gate fails at 5%" in error
    assert "{{ x }}" in outcome.output
    assert {"report.md", "results.csv", "junit.xml", "trending.html"} <= {path.name for path in run.iterdir()}


def test_the_summary_comes_first_and_tables_filter_and_sort(page):
    summary = page.locator("section").first.inner_text()
    for news in (
        "vpp died",
        "ip4scale2m-ndrpdr: PDR -",
        "no loss at the maximum load",
        "cut.json",
        '<script>alert("x")',
    ):
        assert news in summary
    page.fill("#filter", "IP4SCALE 2t1c -linux")
    tests = page.locator("#summary tbody tr:visible td:nth-child(4)")
    page.locator("#summary th", has_text="PDR [Mpps]").click()
    expect(tests).to_have_text(["ethip4-ip4scale2m", "ethip4-ip4scale200k", "ethip4-ip4scale20k"])
    page.locator("#summary th", has_text="PDR [Mpps]").click()
    expect(tests).to_have_text(["ethip4-ip4scale20k", "ethip4-ip4scale200k", "ethip4-ip4scale2m"])
    page.fill("#filter", "failed")
    expect(tests).to_have_count(2)


def test_a_test_opens_with_its_trials_configuration_and_runtime(page):
    page.locator("#summary tr", has_text="eth-l2xcbase").first.locator("a").first.click()
    expect(page.locator("dialog figure").first.locator(".scatterlayer .point")).to_have_count(50)
    page.locator("dialog select").select_option(index=2)
    page.locator("dialog summary", has_text="show runtime").click()
    expect(page.locator("dialog pre:visible")).to_contain_text("ip4-lookup")
    expect(page.locator("dialog summary", has_text="startup.conf")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()


def test_every_kind_of_graph_is_drawn_and_a_name_in_one_stays_text(page):
    for title in ("Throughput", "Speed-up by cores", "Frame sizes", "Flows", "Latency", "Soak"):
        figure = (
            page.locator("section", has=page.get_by_role("heading", name=title, exact=True)).locator("figure").first
        )
        figure.scroll_into_view_if_needed()
        expect(figure.locator(".trace").first).to_be_attached()
    page.fill("#filter", "{{")
    page.locator("figure:visible").scroll_into_view_if_needed()
    expect(page.locator("figure:visible .ytick")).to_contain_text('<script>alert("x")</script> <b>{{ x }}</b>')


def test_the_page_reads_a_histogram_as_hdrhistogram_does(page):
    histogram = HdrHistogram(1, 100 * 10**9, 3)
    for value, count in ((7, 1), (2047, 300), (2049, 2), (15_000, 10**7), (3 * 10**9, 1)):
        histogram.record_value(value, count)
    recorded = histogram.get_recorded_iterator()
    expected = [
        [histogram.get_lowest_equivalent_value(i.value_iterated_to), i.count_at_value_iterated_to] for i in recorded
    ]
    assert page.evaluate("buckets", histogram.encode().decode()) == expected


def test_a_trend_shows_its_groups_and_the_build_at_its_change(page):
    page.get_by_text("Trends of all tests").click()
    page.wait_for_url("**/trending.html")
    page.fill("#filter", "regression")
    page.locator("#dashboard tbody tr:visible a").first.click()
    expect(page.locator("dialog .annotation")).to_contain_text("<b>{{ x }}</b>")
    expect(page.locator("dialog tbody tr td:nth-child(3)")).to_have_text(["9", "4"])
