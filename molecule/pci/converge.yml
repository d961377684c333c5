---
- name: Provision
  ansible.builtin.import_playbook: dataplane.bench.provision
