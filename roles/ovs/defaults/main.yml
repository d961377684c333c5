---
ovs_vswitchd: ""
ovs_descriptors: 2048
ovs_other_config: {}
