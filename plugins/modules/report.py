#!/usr/bin/python
"""Documentation of the action of this name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: report
short_description: Render results as a report
description:
  - Prints a table, and writes C(report.html), C(report.md), C(results.csv) and C(junit.xml) on the controller.
  - It reads a stored run, or else the facts that the measuring modules set on the hosts of the play.
author: The dataplane.bench authors
attributes:
  check_mode:
    description: Prints the table and writes nothing.
    support: full
  diff_mode:
    description: It shows no differences.
    support: none
options:
  run:
    description: The folder of a stored run.
    type: path
  dest:
    description: Where to write. By default the run's folder, or for facts a new run in C(benchmark_results_dir).
    type: path
  title:
    description: The report's heading.
    type: str
    default: Data plane benchmark
"""

EXAMPLES = r"""
- name: Render the newest run again
  dataplane.bench.report:
    run: results/latest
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
  description: How many of them failed.
  returned: success
  type: int
headlines:
  description: Each result's identity and C(status), with its rates as C(mrr_pps), C(ndr_pps) and so on.
  returned: success
  type: list
  elements: dict
"""
