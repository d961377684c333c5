---
- name: Everything is back after a reboot
  hosts: 1n-qemu-tg
  gather_facts: false
  tasks:
    - name: Reboot, so that only what the guest restores by itself is left
      ansible.builtin.reboot:
        reboot_timeout: 400

    - name: Wait for the boot service, which must succeed
      ansible.builtin.raw: systemctl is-system-running --wait; systemctl is-active dataplane-bench-restore.service
      changed_when: false

    - name: Ask the kernel, and send between the VFs
      ansible.builtin.script: verify-guest
      changed_when: false
