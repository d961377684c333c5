---
# For a playbook that wants every role's refusals before any role's changes.
- name: Check the bindings against the host
  dataplane.bench.vfio:
    state: "{{ vfio_state }}"
    devices: "{{ vfio_devices }}"
    nics: "{{ vfio_nics }}"
    unsafe_noiommu: "{{ vfio_unsafe_noiommu }}"
    reboot_due: "{{ ansible_facts.host_tuning_reboot_due | default(false) }}"
  check_mode: true
  diff: false
  changed_when: false
