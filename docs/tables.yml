---
- name: pdr-64b
  title: PDR with 64-byte frames
  rows: "[?method == 'ndrpdr' && frame == '64']"
  columns:
    Test: test
    Cores: cores
    Mpps: {value: metrics.pdr.mean, divide_by: 1M, decimals: 2}
    Deviation: {value: metrics.pdr.stdev, divide_by: 1M, decimals: 2}
    Change in %: {value: metrics.pdr.change, decimals: 1}
  sort: -Mpps
