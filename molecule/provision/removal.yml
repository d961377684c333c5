---
- name: Removal restores the host
  hosts: 1n-qemu-tg
  gather_facts: false
  roles:
    - {role: dataplane.bench.vfio, vfio_state: absent}
    - {role: dataplane.bench.sriov, sriov_state: absent}
    - {role: dataplane.bench.host_tuning, host_tuning_state: absent}
  tasks:
    - name: Read the boot line, now and as it first was
      ansible.builtin.raw: cat /proc/cmdline /root/first-cmdline
      register: lines
      changed_when: false

    - name: List the files that are left
      ansible.builtin.raw: find /etc /usr/local -path '*dataplane-bench*' ! -type d
      register: left
      changed_when: false

    - name: Gather the facts
      dataplane.bench.host_facts:

    - name: See the host as it was
      vars:
        host: "{{ ansible_facts.dataplane_host }}"
      ansible.builtin.assert:
        that:
          # Only the disk's first menu has that word, and not the settings that menus are made from.
          - lines.stdout_lines[0] == lines.stdout_lines[1] | replace(' intel_iommu=off', '')
          - left.stdout | trim == ''
          - host.drift is none
          - host.cpu.isolated == []
          - host.numa | map(attribute='hugepages.2M.total') | sum == 0
          - host.nics | map(attribute='driver') | unique | sort == ['igb', 'virtio_net']
