---
- name: Install the tools that prepare a port, and the programs for its host stack
  ansible.builtin.include_role:
    name: dataplane.bench.packages
  vars:
    packages_programs: "{{ ['ip', 'ethtool'] + vpp_programs }}"

- name: Check a tree of your own
  when: vpp_prefix | length > 0
  block:
    - name: Ask for its version
      ansible.builtin.command:
        argv: ["{{ vpp_prefix }}/bin/vpp", --version]
      register: _vpp_version
      changed_when: false
      failed_when: false
      check_mode: false

    - name: Refuse a tree that has no VPP
      ansible.builtin.assert:
        that: _vpp_version.rc == 0
        fail_msg: "{{ vpp_prefix }}/bin/vpp does not run; set vpp_prefix to the folder that holds bin/vpp. {{ _vpp_version.stderr | default('') }}"
        quiet: true

- name: Install packages from the controller
  ansible.builtin.include_tasks: local.yml
  when: not vpp_prefix and vpp_packages | length > 0

- name: Install a release
  dataplane.bench.vpp_install:
    release: "{{ _vpp_release }}"
    repository: "{{ vpp_repository | regex_replace('://[^/]*@', '://') }}"
    login: "{{ vpp_repository | regex_findall('://([^/]*)@') | first | default(omit) }}"
  when: not vpp_prefix and vpp_packages | length == 0

- name: Tell the benchmark how to start it
  ansible.builtin.set_fact:
    vpp_setup:
      prefix: "{{ vpp_prefix or '/usr' }}"
      descriptors: "{{ vpp_descriptors | int }}"
      extra_plugins: "{{ vpp_plugins }}"
      stanzas: "{{ vpp_stanzas }}"
