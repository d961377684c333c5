---
- name: Install the tools that configure the kernel's data plane
  ansible.builtin.include_role:
    name: dataplane.bench.packages
  vars:
    packages_programs: "{{ ['ip', 'nft', 'ethtool', 'sysctl'] + linux_dut_programs }}"
