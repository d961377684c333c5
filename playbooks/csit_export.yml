---
- name: Export a run in CSIT's format
  hosts: localhost
  gather_facts: false
  vars:
    csit_run: "{{ benchmark_results_dir | default('results', true) }}/latest"
    csit_dir: "{{ csit_run }}/csit"
  tasks:
    - name: Export
      dataplane.bench.csit_results:
        direction: export
        src: "{{ csit_run }}"
        dest: "{{ csit_dir }}"
