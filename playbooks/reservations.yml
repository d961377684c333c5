---
- name: Show who holds each machine, and who waits for it
  hosts: all
  gather_facts: false
  vars:
    ansible_pipelining: true
  tasks:
    - name: Leave out embedded labs, external DUTs and hosts with no address
      ansible.builtin.meta: end_host
      when: >-
        testbed_role is not defined or testbed_embedded | default(false) | bool
        or (testbed_role | lower == 'dut' and testbed_dut | default('') | lower == 'external')
        or (ansible_host | default('')).endswith('.invalid')

    - name: Read the leases
      dataplane.bench.reservation:
      register: _reservations

    - name: Reservations
      ansible.builtin.debug:
        msg: "{{ _reservations.leases | map(attribute='text') or 'free' }}"
