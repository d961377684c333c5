---
- name: eth-l2xcbase-testpmd
  tags: [dpdk, l2, eth, base, l2xcfwd]
  duts: testpmd
  traffic: {sources: 254}
  blocks: {xconnect: {}}

- name: ethip4-ip4base-l3fwd
  tags: [dpdk, ip4, eth, base, ip4fwd]
  duts: l3fwd
  traffic: {destinations: 253}
  blocks: {route: {}}
