---
- name: Start the guests
  hosts: localhost
  gather_facts: false
  vars:
    tg: "{{ hostvars['2n-qemu-tg'] }}"
    dut: "{{ hostvars['2n-qemu-dut1'] }}"
  tasks:
    - name: Build their disk, with the libraries of TRex and VPP and a container engine
      ansible.builtin.command:
        argv: "{{ [playbook_dir ~ '/../guests/build-disk', tg.guest_dir] + packages }}"
      vars:
        packages: [libunwind8, libnuma1, libelf1t64, ibverbs-providers, pciutils, podman, runc, crun, cpio]
      changed_when: true

    - name: Pack TRex and VPP
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/package", "{{ tg.guest_dir }}"]
      changed_when: true

    - name: Boot them
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/guests", start, "{{ tg.guest_dir }}", "{{ tg.ansible_port }}", "{{ dut.ansible_port }}"]
      register: booted
      until: booted.rc == 0
      retries: 2
      changed_when: true

- name: Wait for the guests
  hosts: 2n-qemu
  gather_facts: false
  tasks:
    - name: Wait for SSH
      ansible.builtin.wait_for_connection:
        timeout: 600
