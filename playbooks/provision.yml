---
- name: Turn servers into a tuned lab
  hosts: all
  gather_facts: false
  # No host is changed unless every host passes its checks.
  any_errors_fatal: true
  vars:
    ansible_pipelining: true
  pre_tasks:
    - name: Choose the machines # noqa: run-once[task]
      dataplane.bench.lab_machine:
      run_once: true
      register: _provision

    - name: Leave the other hosts alone
      ansible.builtin.meta: end_host
      when: inventory_hostname not in _provision.nics

    - name: Reserve the machines
      ansible.builtin.import_role:
        name: dataplane.bench.reservation
      vars:
        reservation_purpose: provisioning
        reservation_outlasts_reboot: true

    - name: Try every role without changing anything
      when: not ansible_check_mode
      block:
        - name: Try the tuning
          ansible.builtin.import_role:
            name: dataplane.bench.host_tuning
            tasks_from: check

        - name: Try the VFs
          ansible.builtin.import_role:
            name: dataplane.bench.sriov
            tasks_from: check

        - name: Try the bindings
          ansible.builtin.import_role:
            name: dataplane.bench.vfio
            tasks_from: check
  roles:
    - dataplane.bench.host_tuning
    - dataplane.bench.sriov
    - role: dataplane.bench.vfio
      vars:
        vfio_nics: "{{ _provision.nics[inventory_hostname] }}"
  post_tasks:
    - name: Give the machines back
      ansible.builtin.import_role:
        name: dataplane.bench.reservation
        tasks_from: release
