---
- name: Run the benchmark as a user would
  ansible.builtin.import_playbook: ../../benchmark.yml
