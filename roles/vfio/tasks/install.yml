---
- name: Find the distribution
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", distribution, pkg_mgr]

- name: Install firmware files and libraries
  vars:
    _vfio_needs: "{{ vfio_result.missing | map(attribute='name') | unique }}"
  block:
    - name: Install the packages
      ansible.builtin.include_role:
        name: dataplane.bench.packages
        tasks_from: install
      vars:
        packages_names: "{{ _vfio_needs | map('extract', _vfio_packages) | flatten }}"

    - name: Say that a reboot is due
      ansible.builtin.debug:
        msg: The ice driver reads its DDP package only when it starts. Reboot before benchmarking.
      when: "'ddp' in _vfio_needs"
  rescue:
    - name: Say what is still missing
      ansible.builtin.fail:
        msg: >-
          {{ vfio_result.missing[0].pci }}: {{ vfio_result.missing[0].message }}.
          Installing failed: {{ ansible_failed_result.msg | default('') }}
