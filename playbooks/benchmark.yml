---
# Each play states its strategy, its timeout and what an error ends, since a user's ansible.cfg may have other defaults.
- name: Offer the embedded lab where there is no inventory
  hosts: >-
    {{ '!all' if groups.all
       else undef('there is no host in the inventory ' ~ ansible_inventory_sources | join(', ')
         ~ '; a CSIT topology must be listed in a file named *csit.yml')
         if ansible_inventory_sources | default([]) | difference(['/etc/ansible/hosts'])
       else undef('there is no inventory to find ' ~ ansible_limit ~ ' in; pass one with -i, or leave -l out for the embedded lab')
         if ansible_limit is defined
       else 'localhost' }}
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    _lab: "{{ (lookup('ansible.builtin.file', '../inventories/local/2n-veth.yml') | from_yaml)['2n-veth'] }}"
  tasks:
    - name: Add 2n-veth
      ansible.builtin.add_host:
        name: "{{ item }}"
        groups: 2n-veth
        testbed_embedded: true
        testbed_role: "{{ _lab.hosts[item].testbed_role }}"
        testbed_ports: "{{ _lab.hosts[item].testbed_ports }}"
      loop: "{{ _lab.hosts | list }}"
      changed_when: false

- name: Plan, without contacting any host
  hosts: all
  gather_facts: false
  strategy: ansible.builtin.linear
  timeout: 0
  any_errors_fatal: true
  roles:
    - dataplane.bench.benchmark

- name: Prepare every host
  hosts: all
  gather_facts: false
  strategy: ansible.builtin.linear
  timeout: 0
  any_errors_fatal: false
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
  timeout: 0
  any_errors_fatal: false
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
  strategy: ansible.builtin.linear
  timeout: 0
  any_errors_fatal: false
  vars:
    ansible_pipelining: true
  tasks:
    - name: Release and report
      ansible.builtin.import_role:
        name: dataplane.bench.benchmark
        tasks_from: finish
