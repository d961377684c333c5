---
- name: Import CSIT's results as runs
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Import
      dataplane.bench.csit_results:
        direction: import
        src: "{{ csit_dir | mandatory('set csit_dir to a folder of CSIT results') }}"
        dest: "{{ benchmark_results_dir | default('results', true) }}"
        testbed: "{{ csit_testbed | default('') }}"
