---
- name: Install the tools that prepare a port, and the programs for its host stack
  ansible.builtin.include_role:
    name: dataplane.bench.packages
  vars:
    packages_programs: "{{ ['ip', 'ethtool'] + vpp_programs }}"

- name: Ask for the installed version
  ansible.builtin.command:
    argv: ["{{ vpp_prefix or '/usr' }}/bin/vpp", --version]
  register: _vpp_version
  changed_when: false
  failed_when: false
  check_mode: false

- name: Refuse a tree that has no VPP
  ansible.builtin.assert:
    that: not vpp_prefix or _vpp_version.rc == 0
    fail_msg: "{{ vpp_prefix }}/bin/vpp does not run; set vpp_prefix to the folder that holds bin/vpp. {{ _vpp_version.stderr | default('') }}"
    quiet: true

- name: Install packages
  ansible.builtin.include_tasks: install.yml
  when:
    - not vpp_prefix
    - vpp_packages | length > 0 or _vpp_version.rc != 0 or ('v' ~ _vpp_release if _vpp_release else '') not in _vpp_version.stdout

- name: Tell the benchmark how to start it
  ansible.builtin.set_fact:
    vpp_setup:
      prefix: "{{ vpp_prefix or '/usr' }}"
      descriptors: "{{ vpp_descriptors | int }}"
      extra_plugins: "{{ vpp_plugins }}"
      stanzas: "{{ vpp_stanzas }}"
