---
- name: Install DPDK
  ansible.builtin.include_role:
    name: dataplane.bench.packages
  vars:
    packages_programs: "{{ ['ip', 'ethtool'] + (['dpdk-testpmd'] if dpdk_testpmd == 'dpdk-testpmd' else []) }}"

- name: Build l3fwd, which distributions ship as source only
  ansible.builtin.include_tasks: l3fwd.yml
  when: "'l3fwd' in dpdk_programs and not dpdk_l3fwd"

- name: Tell the benchmark how to start them
  ansible.builtin.set_fact:
    dpdk_setup:
      testpmd: {program: "{{ dpdk_testpmd }}", descriptors: "{{ dpdk_descriptors | int }}"}
      l3fwd: {program: "{{ dpdk_l3fwd or _dpdk_build ~ '/build/l3fwd' }}", descriptors: "{{ dpdk_descriptors | int }}"}
