---
# A vendor's build must not be replaced by the distribution's.
- name: Ask whether the installed one has DPDK
  ansible.builtin.raw: PATH=$PATH:/usr/sbin:/sbin; if ovs-vswitchd --version | grep -q DPDK; then echo dataplane-bench-has-dpdk; fi
  register: _ovs_version
  changed_when: false
  check_mode: false

- name: Install Open vSwitch
  ansible.builtin.include_role:
    name: dataplane.bench.packages
  vars:
    _ovs_present: "{{ ovs_vswitchd != '' or 'dataplane-bench-has-dpdk' in _ovs_version.stdout }}"
    packages_programs: "{{ ['ip', 'ethtool', 'sysctl'] + ([] if _ovs_present else ['ovs-vsctl', 'ovs-vswitchd-dpdk']) }}"

- name: Tell the benchmark how to start it
  ansible.builtin.set_fact:
    ovs_setup:
      program: "{{ ovs_vswitchd }}"
      descriptors: "{{ ovs_descriptors | int }}"
      other_config: "{{ ovs_other_config }}"
