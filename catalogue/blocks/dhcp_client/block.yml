---
description: A DHCP client on the first port.
stage: forwarding
not_with: [vlan, overlay, feature]
left_out:
  it needs one DUT: dut_count != 1
  it forwards no traffic: not functional
