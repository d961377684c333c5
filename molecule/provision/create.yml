---
- name: Start the guest
  hosts: localhost
  gather_facts: false
  vars:
    guest: "{{ hostvars['1n-qemu-tg'] }}"
  tasks:
    - name: Build its disk
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/../guests/build-disk", "{{ guest.guest_dir }}"]
      changed_when: true

    - name: Start QEMU
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/guest", start, "{{ guest.guest_dir }}", "{{ guest.ansible_port }}"]
      changed_when: true

- name: Wait for the guest
  hosts: 1n-qemu-tg
  gather_facts: false
  tasks:
    - name: Wait for SSH
      ansible.builtin.wait_for_connection:
        delay: 15
        timeout: 300
