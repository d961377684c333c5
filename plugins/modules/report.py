#!/usr/bin/python
"""Documentation of the action of this name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: report
short_description: Render results as a report
description:
  - Prints a table, and writes C(report.html), C(report.md), C(results.csv) and C(junit.xml) on the controller.
  - It can also compare with a baseline, add to a history, draw trends, and send alerts and metrics.
  - It reads stored runs, or else the facts that the measuring modules set on the hosts of the play.
author: The dataplane.bench authors
attributes:
  check_mode:
    description: Prints the table and writes and sends nothing.
    support: full
  diff_mode:
    description: It shows no differences.
    support: none
options:
  run:
    description: Stored runs, as folders or globs, with any conditions such as C(dut=vpp). Empty for the facts that the measuring modules set.
    type: raw
  dest:
    description: Where to write. Empty for the run's folder, for C(selection) beside several runs, or for facts a new run.
    type: path
  title:
    description: The report's heading.
    type: str
    default: Data plane benchmark
  pdf:
    description: Also write C(report.pdf).
    type: bool
    default: false
  tables:
    description: Tables of your own, or the YAML files that define them.
    type: raw
  baseline:
    description: What to compare with. Folders, globs or C(previous), with any conditions. Conditions alone pick from the reported results.
    type: raw
  across_goals:
    description: Compare figures even where their goals differ. Each such row says so.
    type: bool
    default: false
  gate:
    description: Fail unless the results rule out a drop of more than so many percent. Empty for no gate.
    type: raw
  thresholds:
    description: Figures that tests must reach, or the YAML files that list them. Each has C(at_least) or C(at_most) with a unit, and may have a C(metric) and conditions such as C(test). They are part of the gate, and need no baseline.
    type: raw
  history:
    description: A folder or C(s3://BUCKET/PREFIX) to which the results are added, and from which trends are drawn.
    type: str
  backfill:
    description: More runs to add to the history, as folders or globs.
    type: raw
  trend_runs:
    description: How many of each test's last runs make its trend.
    type: raw
    default: 180
  trend_days:
    description: How far before its newest run the history is read.
    type: raw
    default: 730
  email:
    description: Whom to tell of events, as addresses, or a mapping of C(to), C(from), C(host), C(port), C(security), C(username) and C(password).
    type: raw
  webhook:
    description: A URL, or a list of them, to post events to as JSON.
    type: raw
  try_alerts:
    description: Also send a test alert by e-mail and to each webhook.
    type: bool
    default: false
  pushgateway:
    description: The URL of a Prometheus Pushgateway.
    type: raw
  url:
    description: Where the report will be published, for the link in alerts.
    type: str
  options_only:
    description: Check the options, return C(baseline) and do nothing else.
    type: bool
    default: false
  expect_report:
    description: With C(options_only), send an alert if the playbook ends before it has made a report.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Render the newest run again
  dataplane.bench.report:
    run: results/latest

- name: Compare it with the run before, and keep its history
  dataplane.bench.report:
    run: results/latest
    baseline: previous
    gate: 3%
    history: s3://lab/history
  register: outcome
  failed_when: outcome.faults is not defined or outcome.faults | length > 0
"""

RETURN = r"""
folder:
  description: Where the report is.
  returned: success
  type: str
tests:
  description: How many results it shows.
  returned: success
  type: int
failures:
  description: How many of them failed in whole or in part, or never ran.
  returned: success
  type: int
headlines:
  description: Each result's identity and C(status), with its figures as C(mrr_pps), C(ndr_pps) and so on.
  returned: success
  type: list
  elements: dict
gated:
  description: Whether a gate or a threshold judged the results.
  returned: success
  type: bool
faults:
  description: Why the gate failed, and each output that could not be made or delivered. The role fails on these.
  returned: success
  type: list
  elements: str
damaged:
  description: A message for each file of the reported runs that cannot be read. The role counts these as it does failed tests.
  returned: success
  type: list
  elements: str
suspects:
  description: For each testbed that was bisected, the builds of which one is the first bad one.
  returned: success
  type: dict
baseline:
  description: The baseline with its links and globs resolved, so that a run that is about to start cannot become part of it.
  returned: with C(options_only)
  type: list
  elements: str
"""
