---
- name: Stop the guest
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Stop QEMU, and keep the clean disk for next time
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/guest", stop, "{{ hostvars['1n-qemu-tg'].guest_dir }}"]
      changed_when: true
