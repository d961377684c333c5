---
description: The first port cross-connected to a tap interface, behind which the DUT's own kernel answers.
stage: forwarding
not_with: [vlan, overlay, feature]
left_out:
  it needs one DUT: dut_count != 1
  it forwards no traffic: not functional
