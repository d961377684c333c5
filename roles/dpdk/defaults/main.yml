---
dpdk_programs:
  - testpmd
dpdk_testpmd: dpdk-testpmd
dpdk_l3fwd: ""
dpdk_descriptors: 1024
