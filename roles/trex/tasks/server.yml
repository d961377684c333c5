---
- name: Discover the NUMA layout
  dataplane.bench.host_facts:
  when: trex_state == 'started'

- name: Start or stop TRex
  dataplane.bench.trex_server:
    state: "{{ trex_state }}"
    run_dir: /run/dataplane-bench/trex
    dir: "{{ trex_dir }}"
    config: "{{ _trex_started.config | default(omit) }}"
    pci: "{{ _trex_started.pci | default(omit) }}"
    arguments: "{{ trex_arguments }}"
  vars:
    _trex_started: >-
      {{ trex_setup | dataplane.bench.trex_config(ansible_facts.dataplane_host, trex_ports, testbed_cpus | default([]))
         if trex_state == 'started' else {} }}
