---
# For a playbook that wants every role's refusals before any role's changes.
- name: Check the VFs against the host
  dataplane.bench.sriov:
    state: "{{ sriov_state }}"
    devices: "{{ sriov_devices }}"
    mac_prefix: "{{ sriov_mac_prefix }}"
    reboot_due: "{{ ansible_facts.host_tuning_reboot_due | default(false) }}"
  check_mode: true
  diff: false
  changed_when: false
