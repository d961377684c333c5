---
# A run is this file, then prepare.yml, measure.yml (test.yml for each test) and finish.yml.
- name: Choose the testbeds # noqa: run-once[task]
  dataplane.bench.benchmark_step:
    step: choose
  run_once: true

- name: Plan each testbed
  dataplane.bench.benchmark_step:
    step: plan

- name: Tell each host its part
  dataplane.bench.benchmark_step:
    step: assign
  register: _benchmark_node
