---
- name: Remove the nodes
  hosts: ssh-tg
  gather_facts: false
  roles:
    - role: dataplane.bench.netns_lab
      netns_lab_file: "{{ lab_dir }}/lab.json"
      netns_lab_state: absent
