---
- name: Benchmark the testbeds chosen with -l
  ansible.builtin.import_playbook: playbooks/benchmark.yml
