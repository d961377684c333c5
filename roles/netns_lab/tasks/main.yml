---
- name: Build or remove the namespaces
  dataplane.bench.netns_lab:
    state: "{{ netns_lab_state }}"
    file: "{{ netns_lab_file }}"
    testbed: "{{ netns_lab_testbed }}"
    limit_pps: "{{ netns_lab_limit_pps }}"
    mtu: "{{ netns_lab_mtu }}"
    lifetime_s: "{{ netns_lab_lifetime_s }}"
    share: "{{ netns_lab_share }}"
  register: netns_lab_result
