---
- name: Find the package manager
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", pkg_mgr]

- name: Install the examples and a compiler
  ansible.builtin.include_role:
    name: dataplane.bench.packages
    tasks_from: install
  vars:
    packages_names: "{{ ['dpdk-doc', 'libdpdk-dev', 'pkgconf', 'gcc', 'make'] if ansible_facts.pkg_mgr == 'apt' else ['dpdk-devel', 'gcc', 'make'] }}"

- name: Copy the source
  ansible.builtin.copy:
    src: /usr/share/dpdk/examples/l3fwd/
    dest: "{{ _dpdk_build }}/"
    remote_src: true
    mode: preserve
  when: not ansible_check_mode

- name: Build it
  ansible.builtin.command:
    argv: [make, -C, "{{ _dpdk_build }}", shared]
    creates: "{{ _dpdk_build }}/build/l3fwd"
  environment:
    CFLAGS: -I/usr/share/dpdk/examples/common # On the command line it would replace the Makefile's own.
