---
argument_specs:
  main:
    short_description: Install Open vSwitch with DPDK, and start no service
    options:
      ovs_vswitchd:
        description: The C(ovs-vswitchd) to run, with its tools on the path. Empty installs the distribution's.
        type: str
        default: ""
      ovs_descriptors:
        description: The size of each receive and transmit ring.
        type: int
        default: 2048
      ovs_other_config:
        description: "Keys of C(other_config) to add or replace, such as C({smc-enable: true})."
        type: dict
        default: {}
