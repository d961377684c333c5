---
reservation_wait: 0
reservation_lease: 3min
reservation_holder: ""
reservation_purpose: a playbook
reservation_outlasts_reboot: false
reservation_testbed: ""
reservation_rings: []
