---
vpp_state: present
vpp_prefix: ""
vpp_packages: []
vpp_release: ""
vpp_repository: ""
vpp_descriptors: 1024
vpp_plugins: []
vpp_programs: []
vpp_stanzas: {}
