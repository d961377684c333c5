---
netns_lab_state: present
netns_lab_testbed: ""
netns_lab_limit_pps: 0
netns_lab_mtu: 9216
netns_lab_lifetime_s: 0
netns_lab_share:
  - 0
  - 1
