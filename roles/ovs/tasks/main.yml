---
- name: Install Open vSwitch
  ansible.builtin.include_role:
    name: dataplane.bench.packages
  vars:
    packages_programs: "{{ ['ip', 'ethtool', 'sysctl'] + ([] if ovs_vswitchd else ['ovs-vsctl', 'ovs-vswitchd-dpdk']) }}"

- name: Tell the benchmark how to start it
  ansible.builtin.set_fact:
    ovs_setup:
      program: "{{ ovs_vswitchd }}"
      descriptors: "{{ ovs_descriptors | int }}"
      other_config: "{{ ovs_other_config }}"
