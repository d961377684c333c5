---
# A new lab's first ten minutes. The TG sends to itself over a looped cable, and then through the DUT.
- tests: [ethip4-ip4base-tg, ethip4-ip4base]
  frames: [64, imix, 1518, 9000]
  methods: mrr
  options: &three_trials
    mrr: {trial_count: 3}
  verdict: true

- tests: ethip4-ip4base
  cores: [2, 4]
  methods: mrr
  options: *three_trials
  verdict: true

- tests: ethip4-ip4base
  methods: ndrpdr
  preset: quick
  options:
    ndrpdr: {timeout: 90, latency: {percents: [10, 50], duration: 2}}
  verdict: true
