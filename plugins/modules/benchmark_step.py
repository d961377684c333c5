#!/usr/bin/python
"""Documentation of the action of this name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: benchmark_step
short_description: Take one step of a benchmark run
description:
  - The role C(dataplane.bench.benchmark) is a sequence of these steps, which hand their work on through files on the controller.
  - It is not meant for other playbooks, and may change in any release.
author: The dataplane.bench authors
attributes:
  check_mode:
    description: The run stops after printing its plan.
    support: partial
  diff_mode:
    description: It shows no differences.
    support: none
options:
  step:
    description: The step to take.
    type: str
    required: true
    choices: [choose, plan, assign, open, report, discover, claim, ready, blame, fit, apply, measure, inspect, record, release, close]
  case:
    description: The test's place in the plan.
    type: int
  dut:
    description: The DUT that the task is delegated to.
    type: str
  needs:
    description: What was installed on this host.
    type: list
    elements: dict
  need:
    description: The name of the one need that could not be installed, if the failure is no more than that.
    type: str
  failure:
    description: The failed result to keep as the reason why a host's tests did not run.
    type: dict
"""

EXAMPLES = r"""
- name: Plan each testbed
  dataplane.bench.benchmark_step:
    step: plan
"""

RETURN = r"""
cases:
  description: The tests to loop over.
  returned: from fit
  type: list
  elements: dict
folder:
  description: The run's folder.
  returned: from close
  type: str
"""
