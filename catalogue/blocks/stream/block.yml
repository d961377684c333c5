---
description: >-
  A client on the first DUT that sends to a server on the second, both on VPP's own stack. With `lossy`, VPP's network
  simulator drops one of each 100 frames that the client sends.
stage: forwarding
not_with: [overlay]
parameters:
  program: [iperf3, vperf]
  protocol: [tcp, udp, quic]
  streams: 1
  lossy: false
  native: false
spare_cores: 1
vpp_programs: iperf3
left_out:
  it needs two DUTs: dut_count != 2
  iperf3 has no QUIC: program == 'iperf3' and protocol == 'quic'
