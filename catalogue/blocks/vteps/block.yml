---
description: VXLAN tunnels that the TG ends on both of a DUT's ports, one for each instance of the service that follows.
stage: overlay
needs: [switching]
not_with: [vlan]
parameters:
  tunnels: 1
  tagged: false
overhead_bytes: 54 if tagged else 50
left_out:
  it needs one DUT: dut_count != 1
  several tunnels need the block 'service': tunnels > 1 and 'service' not in blocks
