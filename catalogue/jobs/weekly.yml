---
# Searches and latency for the daily job's tests, then a soak and every functional check.
- {job: daily, methods: ndrpdr, cores: [1, 2]}
- {tests: [eth-l2xcbase, ethip4-ip4base, ethip4-ip4scale2m], methods: soak}
- {methods: functional}
