---
- name: flow-size
  title: Throughput and latency by flows and frame size
  rows: "[?metrics.throughput]"
  columns:
    Test: test
    Frame: frame
    Status: status
    Mpps: {value: metrics.throughput.mean, divide_by: 1M, decimals: 3}
    Gbps: {value: metrics.throughput_bandwidth.mean, decimals: 2}
    Mean latency in us:
      value: "!(results[].latency[] | [?us.mean == `null`]) && max(results[].latency[].us.mean) || `null`"
      decimals: 0
    99th percentile in us: {value: metrics.latency_p99.mean, decimals: 0}
    Largest latency in us: {value: "max(results[].latency[].us.max)", decimals: 0}
    Sent: "results[0].other_trials[?purpose == 'latency'] | [0].offered"
    Received: "results[0].other_trials[?purpose == 'latency'] | [0].forwarded"
