---
- name: Render the runs of a workflow as one report
  hosts: localhost
  gather_facts: false
  vars:
    # AWX hands each earlier job's statistics on as variables.
    _runs: "{{ query('ansible.builtin.vars', *query('ansible.builtin.varnames', '^dataplane_run_')) | map(attribute='folder') | unique }}"
    report_run: "{{ _runs or (benchmark_results_dir ~ '/latest') }}"
    report_dest: "{{ benchmark_results_dir }}/reports/{{ awx_workflow_job_id | default(awx_job_id) }}"
  roles:
    - dataplane.bench.report
