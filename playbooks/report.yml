---
- name: Render a stored run again
  hosts: localhost
  gather_facts: false
  vars:
    report_run: "{{ benchmark_results_dir | default('results') }}/latest"
    # The gate lets through a test that also failed in the baseline. CI must not take that for success.
    report_fail_on_failures: "{{ report_result.gated | default(false) }}"
  roles:
    - dataplane.bench.report
