---
# A new lab's first hour: the TG alone over a looped cable, then the simplest test through the DUT.
- tests: [ethip4-ip4base-tg, ethip4-ip4base]
  methods: mrr
  verdict: true
