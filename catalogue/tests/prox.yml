---
- name: ethip4udp-swap-{flows}flows-prox
  tags: [prox, ip4, eth, swap]
  duts: prox
  methods: [mrr, ndrpdr, soak]
  blocks: {swap: {}}
  axes:
    flows:
      64: {traffic: {ports: 64}}
      1k: {traffic: {ports: 1k}}
      16k: {traffic: {ports: 16k}}
      500k: {traffic: {sources: 32, destinations: 32, ports: 15625}}
