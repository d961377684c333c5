---
- name: Install the tools that prepare its ports
  ansible.builtin.include_role:
    name: dataplane.bench.packages
  vars:
    packages_programs: [ip, ethtool]

- name: Look for Pktgen
  ansible.builtin.stat:
    path: "{{ pktgen_dir }}/pktgen"
    follow: true
    get_checksum: false
  register: _pktgen_program

- name: Refuse a folder without it
  ansible.builtin.assert:
    that: _pktgen_program.stat.isreg | default(false) and _pktgen_program.stat.executable
    fail_msg: "{{ pktgen_dir }} holds no program pktgen; set pktgen_dir to the folder of a build of Pktgen"
    quiet: true

- name: Tell the benchmark how to start it
  ansible.builtin.set_fact:
    pktgen_setup:
      dir: "{{ pktgen_dir }}"
      cores: "{{ pktgen_cores | int }}"
