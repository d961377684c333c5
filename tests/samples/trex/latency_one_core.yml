---
# The first direction of get_pgid_stats(), from TRex 3.08 on one core with its ports joined by memif.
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
      average: 522.0
      # yamllint disable-line rule:line-length
      hdrh: HISTFAAAAHF4nJNpmSzMwMCQygABzFCaEUzOmNZg/wEiIM7EzsTMJMnEyOTJ1M3IxA9k2DMVM7EyAUWZWNiZBJm8gayNjEzpTLZMwkCuNJMyUIARCLmBrNtMQOo0I9AQUaAIUJchWIk7kKMOhOJMrkwXmZgAtW0NFg==
      histogram: {10: 2, 20: 1, 30: 2, 70: 1, 100: 4, 200: 9, 300: 2, 400: 3, 500: 9, 700: 2, 800: 6, 900: 6, 1000: 4}
      jitter: 431
      last_max: 0
      total_max: 0
      total_min: 12
