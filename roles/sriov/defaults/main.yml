---
sriov_state: present
sriov_devices: []
sriov_mac_prefix: "ba:dc:0f:fe"
