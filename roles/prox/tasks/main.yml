---
- name: Install the tools that prepare its ports
  ansible.builtin.include_role:
    name: dataplane.bench.packages
  vars:
    packages_programs: [ip, ethtool]

- name: Look for PROX
  ansible.builtin.stat:
    path: "{{ prox_dir }}/prox"
    follow: true
    get_checksum: false
  register: _prox_program

- name: Refuse a folder without it
  ansible.builtin.assert:
    that: _prox_program.stat.isreg | default(false) and _prox_program.stat.executable
    fail_msg: "{{ prox_dir }} holds no program prox; set prox_dir to the folder of a build of PROX"
    quiet: true

- name: Tell the benchmark how to start it
  ansible.builtin.set_fact:
    prox_setup:
      dir: "{{ prox_dir }}"
      cores: "{{ prox_cores | int }}"
      prox: {program: "{{ prox_dir }}/prox", descriptors: "{{ prox_descriptors | int }}"}
