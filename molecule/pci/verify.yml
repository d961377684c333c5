---
- name: Use the lab as a user would on its first day
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run the benchmarks, and check their results
      ansible.builtin.command:
        argv: [pytest, tests/pci]
        chdir: "{{ playbook_dir }}/../.."
      changed_when: true
