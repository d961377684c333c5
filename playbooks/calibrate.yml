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

    - name: Reserve the machines
      ansible.builtin.import_role:
        name: dataplane.bench.reservation
      vars:
        reservation_purpose: calibration
  roles:
    - dataplane.bench.calibrate
  post_tasks:
    - name: Give the machines back
      ansible.builtin.import_role:
        name: dataplane.bench.reservation
        tasks_from: release
