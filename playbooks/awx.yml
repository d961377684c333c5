---
- name: Set AWX up to run this lab
  hosts: localhost
  gather_facts: false
  roles:
    - dataplane.bench.awx
