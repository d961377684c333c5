---
- name: Bind the devices
  dataplane.bench.vfio:
    state: "{{ vfio_state }}"
    devices: "{{ vfio_devices }}"
    nics: "{{ vfio_nics }}"
    unsafe_noiommu: "{{ vfio_unsafe_noiommu }}"
    reboot_due: "{{ ansible_facts.host_tuning_reboot_due | default(false) }}"
  environment: "{{ reservation_result.results[0].environment | default({}) }}"
  register: vfio_result

- name: Say that the bindings must wait
  ansible.builtin.debug:
    msg: vfio needs the IOMMU, which is off until the reboot. Run this again after it.
  when: vfio_result.deferred

- name: Install what the NICs need
  ansible.builtin.include_tasks: install.yml
  when: vfio_result.missing | length > 0
