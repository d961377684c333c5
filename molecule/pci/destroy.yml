---
- name: Stop the guests
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Stop QEMU, and keep the clean disk for next time
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/guests", stop, "{{ hostvars['2n-qemu-tg'].guest_dir }}"]
      changed_when: true
