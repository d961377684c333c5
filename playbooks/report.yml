---
- name: Render a stored run again
  hosts: localhost
  gather_facts: false
  vars:
    report_run: "{{ benchmark_results_dir | default('results') }}/latest"
    report_fail_on_failures: false
  roles:
    - dataplane.bench.report
