---
- name: Reboot, so that only what the guest restores by itself is left
  hosts: 1n-qemu-tg
  gather_facts: false
  tasks:
    - name: Reboot
      ansible.builtin.reboot:
        reboot_timeout: 400

    - name: Wait for the boot service, which must succeed
      ansible.builtin.raw: systemctl is-system-running --wait; systemctl is-active dataplane-bench-restore.service
      changed_when: false
