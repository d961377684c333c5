---
- name: Note how the guest starts out
  hosts: 1n-qemu-tg
  gather_facts: false
  tasks:
    - name: Keep its boot line where a reboot leaves it
      ansible.builtin.raw: cp /proc/cmdline /root/first-cmdline
      changed_when: true

    - name: Take its fingerprint
      ansible.builtin.script: fingerprint
      register: before
      changed_when: false

- name: Check mode and refusals change nothing
  hosts: 1n-qemu-tg
  gather_facts: false
  tasks:
    - name: Provision in check mode
      ansible.builtin.command:
        argv: "{{ guest_playbook + ['dataplane.bench.provision', '--check', '--diff'] }}"
      delegate_to: localhost
      register: audit
      changed_when: false

    - name: See the new boot line in its diff, and the VFs wait for the IOMMU
      ansible.builtin.assert:
        that:
          - audit.stdout is search('\+root=.* console=ttyS0 .* isolcpus=2-3,6-7 ')
          - "'The VFs need the IOMMU' in audit.stdout"

    # The last role's refusal must come before the first role's changes.
    - name: Provision with the management port among the vfio devices
      ansible.builtin.command:
        argv: "{{ guest_playbook + ['dataplane.bench.provision', '-e', 'vfio_devices=0000:00:10.0'] }}"
      delegate_to: localhost
      register: refused
      changed_when: false
      failed_when: refused.rc == 0 or 'carries the management connection' not in refused.stdout ~ refused.stderr

    - name: Ask for too much tuning
      dataplane.bench.host_tuning:
        isolated_cpus: "{{ item.cpus }}"
        hugepages: "{{ item.pages }}"
      register: refused
      failed_when: item.cause not in refused.msg | default('')
      loop:
        - {cpus: 0-7, pages: {}, cause: isolating every CPU}
        - {cpus: auto, pages: {1G: 2}, cause: MB of hugepages were asked for}

    - name: Ask for VFs that cannot be
      dataplane.bench.sriov:
        devices: ["{{ {'pci': '0000:43:00.0'} | combine(item.device) }}"]
      register: refused
      failed_when: item.cause not in refused.msg | default('')
      loop:
        - {device: {count: 8}, cause: has at most 7}
        - {device: {each: {vlan: 4095}}, cause: from 0 to 4094}
        - {device: {each: {mac: "02:00:00:00:00:ff"}}, cause: duplicate MAC}
        - {device: {each: {driver: vfio-pci}}, cause: has no IOMMU group}

    - name: Take the fingerprint again
      ansible.builtin.script: fingerprint
      register: after
      changed_when: false
      failed_when: after.stdout != before.stdout or 'sriov_numvfs' not in after.stdout
