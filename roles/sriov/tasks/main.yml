---
- name: Make and configure the VFs
  dataplane.bench.sriov:
    state: "{{ sriov_state }}"
    devices: "{{ sriov_devices }}"
    mac_prefix: "{{ sriov_mac_prefix }}"
    reboot_due: "{{ ansible_facts.host_tuning_reboot_due | default(false) }}"
  environment: "{{ reservation_result.results[0].environment | default({}) }}"
  register: sriov_result

- name: Say that the VFs must wait
  ansible.builtin.debug:
    msg: The VFs need the IOMMU, which is off until the reboot. Run this again after it.
  when: sriov_result.deferred
