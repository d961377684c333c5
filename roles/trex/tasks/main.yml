---
- name: Give TRex's client a Python that it works on
  ansible.builtin.include_role:
    name: dataplane.bench.tg_python
  when: tg_python_interpreter is not defined

- name: Look for a ConnectX card
  ansible.builtin.stat:
    path: /sys/bus/pci/drivers/mlx5_core
  register: _trex_connectx

- name: Install the tools that keep its control ports private, and that tune a ConnectX
  ansible.builtin.include_role:
    name: dataplane.bench.packages
  vars:
    packages_programs: "{{ ['nft'] + (['setpci', 'ethtool', 'ip'] if _trex_connectx.stat.exists else []) }}"

- name: Look for the server
  ansible.builtin.stat:
    path: "{{ trex_dir }}/_t-rex-64"
    get_checksum: false
  register: _trex_server

- name: Install a release
  ansible.builtin.include_tasks: install.yml
  when: not _trex_server.stat.exists and trex_state != 'stopped'

- name: Tell the benchmark how to start it
  ansible.builtin.set_fact:
    trex_setup:
      dir: "{{ trex_dir }}"
      cores: "{{ trex_cores }}"
      memory_mb: "{{ trex_memory_mb }}"
      arguments: "{{ trex_arguments }}"
      cfg: "{{ trex_cfg }}"

- name: Start or stop the server
  ansible.builtin.include_tasks: server.yml
  when: trex_state != 'present'
