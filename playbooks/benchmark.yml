---
- name: Plan, without contacting any host
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  roles:
    - dataplane.bench.benchmark

- name: Prepare every host
  hosts: all
  gather_facts: false
  vars:
    ansible_pipelining: true
  tasks:
    - name: Check, claim and install
      ansible.builtin.import_role:
        name: dataplane.bench.benchmark
        tasks_from: prepare

- name: Measure, each testbed at its own pace
  hosts: all
  gather_facts: false
  strategy: ansible.builtin.host_pinned
  vars:
    ansible_pipelining: true
  tasks:
    - name: Run the tests
      ansible.builtin.import_role:
        name: dataplane.bench.benchmark
        tasks_from: measure

- name: Give the hosts back, and report
  hosts: all
  gather_facts: false
  vars:
    ansible_pipelining: true
  tasks:
    - name: Release and report
      ansible.builtin.import_role:
        name: dataplane.bench.benchmark
        tasks_from: finish
