---
# A quick look at a lab, with fewer and shorter trials than figures for publication need.
- tests: [eth-l2bdbasemaclrn, ethip4-ip4base, ethip6-ip6base, ethip4-ip4scale20k, ethip4udp-ip4base-iacl50sf-10kflows, eth-l2xcbase-testpmd, "*-l3fwd"]
  methods: mrr
  options:
    mrr: {trial_count: 4}

- tests: [ethip4udp-ip4base-iacl50sf-10kflows, eth-l2xcbase-testpmd, "*-l3fwd"]
  methods: ndrpdr
  preset: quick
  options:
    ndrpdr: {timeout: 60, latency: {duration: 1}}
