---
description: GENEVE tunnels in L3 mode between the DUT and the TG, each for 256 destinations.
stage: tunnel
needs: [routing, ip4]
not_with: [service, web]
parameters:
  tunnels: 1
overhead_bytes: 50
left_out:
  it needs one DUT: dut_count != 1
