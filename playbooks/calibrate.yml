---
- name: Measure each server's jitter and memory
  hosts: all
  gather_facts: false
  vars:
    ansible_pipelining: true
  pre_tasks:
    - name: Choose the machines # noqa: run-once[task]
      dataplane.bench.lab_machine:
      run_once: true
      register: _calibrate

    - name: Leave the other hosts alone
      ansible.builtin.meta: end_host
      when: inventory_hostname not in _calibrate.nics
  roles:
    - dataplane.bench.calibrate
