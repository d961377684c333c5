---
# The PROX guide's test: the highest load that loses at most 0.1%, with 99% of frames back within 80 microseconds.
- tests: ethip4udp-swap-*-prox
  dut: prox
  methods: ndrpdr
  frames: [64, 512, 1518]
  options:
    ndrpdr:
      goals:
        - name: throughput
          loss_ratio: 0.001
          latency_limit_us: 80
          latency_percentile: 99
          final_trial_duration: 10
          duration_sum: 10
          exceed_ratio: 0
          relative_width: 0.01
      latency: {percents: [100], duration: 10}
