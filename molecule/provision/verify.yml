---
- name: Everything is back after a reboot
  hosts: 1n-qemu-tg
  gather_facts: false
  tasks:
    - name: Ask the kernel, and send between the VFs
      ansible.builtin.script: verify-guest
      changed_when: false
