---
description: TCP from iperf3 in a service's first endpoint, routed by the vswitch to its second.
stage: feature
needs: [service]
left_out:
  it needs one DUT: dut_count != 1
