---
- name: Install VPP
  ansible.builtin.import_tasks: install.yml
  when: vpp_state == 'present'

- name: Remove VPP's packages
  dataplane.bench.vpp_install:
    state: absent
  when: vpp_state == 'absent'
