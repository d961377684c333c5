---
# The first direction of get_pgid_stats(), from TRex 3.08 on four cores with its ports joined by memif.
flow_stats:
  0:
    rx_bytes: {0: 0, 1: 3264, total: 3264}
    rx_pkts: {0: 0, 1: 51, total: 51}
    tx_bytes: {0: 3264, 1: 0, total: 3264}
    tx_pkts: {0: 51, 1: 0, total: 51}
latency:
  0:
    err_cntrs: {dropped: 0, dup: 0, out_of_order: 0, seq_too_high: 0, seq_too_low: 0}
    latency:
      average: 10.0
      hdrh: HISTFAAAAB54nJNpmSzMwMDAyAABzFAawp8xrcH+A1QAAE9IBCo=
      histogram: {0: 38, 10: 10, 20: 1, 70: 2, 80: 1, 90: 2}
      jitter: 18
      last_max: 95
      total_max: 0
      total_min: 1
