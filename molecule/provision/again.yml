---
- name: A second run changes nothing, in few tasks
  hosts: 1n-qemu-tg
  gather_facts: false
  tasks:
    - name: Provision again
      ansible.builtin.command:
        argv: "{{ guest_playbook + ['dataplane.bench.provision', '--diff'] }}"
      delegate_to: localhost
      register: again
      changed_when: false

    - name: Count the tasks, skipped ones too
      ansible.builtin.assert:
        that:
          - counts[1] == 0
          - counts[0] + counts[2] <= 25
        success_msg: "{{ counts[0] }} tasks ran and {{ counts[2] }} were skipped"
        fail_msg: "{{ again.stdout }}"
      vars:
        counts: "{{ again.stdout | regex_findall('1n-qemu-tg +: ok=(\\d+) +changed=(\\d+) .*skipped=(\\d+)') | first | map('int') }}"
