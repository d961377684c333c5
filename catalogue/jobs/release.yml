---
# Every test with its smallest frame, and the daily job's tests over all frames and cores.
- {methods: [ndrpdr, functional, reconf, http, bps], select: not dma}
- {job: daily, methods: [mrr, ndrpdr], frames: [smallest, 1518, 9000, imix]}
