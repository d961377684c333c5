---
- name: Make or correct the objects
  dataplane.bench.awx_setup:
  register: awx_result

- name: Say what changed
  ansible.builtin.debug:
    msg: "{{ awx_result.changes }}"
  when: awx_result.changes | length > 0
