"""Making a report without Ansible, for tests of what it holds."""

from ansible_collections.dataplane.bench.plugins.plugin_utils.report.options import parse_options
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.publishing import Publication
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.runs import read_whole_run

from tests.support.made_up import write_run


def publish(run, /, check_mode=False, **options):
    results, skipped = read_whole_run(run)
    made = Publication(parse_options({"title": "Lab", **options}), {run: results}, skipped, run, check_mode)
    made.publish()
    return made


def run_on(folder, day, results):
    return write_run(folder / f"2026{day:04}-000000-aaaa", results)
