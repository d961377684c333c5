---
description: VXLAN tunnels that the TG ends on both of a DUT's ports, one for each instance of the service that follows.
parameters:
  tunnels: 1
  tagged: false
overhead_bytes: 54 if tagged else 50
left_out:
  it needs one DUT: dut_count != 1
