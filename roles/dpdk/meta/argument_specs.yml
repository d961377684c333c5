---
argument_specs:
  main:
    short_description: Install DPDK's testpmd and l3fwd
    options:
      dpdk_programs:
        description: Which to provide. A benchmark sets it from its plan.
        type: list
        default:
          - testpmd
        elements: str
        choices:
          - testpmd
          - l3fwd
      dpdk_testpmd:
        description: The testpmd to run. By default the distribution's.
        type: str
        default: dpdk-testpmd
      dpdk_l3fwd:
        description: The l3fwd to run. Empty builds the distribution's example.
        type: str
        default: ""
      dpdk_descriptors:
        description: The size of each receive and transmit ring.
        type: int
        default: 1024
