---
# A run is this file, then prepare.yml, measure.yml (test.yml for each test) and finish.yml.
- name: Choose the testbeds # noqa: run-once[task]
  dataplane.bench.benchmark_step:
    step: choose
  run_once: true

- name: Check what the report is asked for
  ansible.builtin.include_role:
    name: dataplane.bench.report
    tasks_from: check

- name: Plan each testbed
  dataplane.bench.benchmark_step:
    step: plan

- name: Tell each host its part
  dataplane.bench.benchmark_step:
    step: assign
  register: _benchmark_node
