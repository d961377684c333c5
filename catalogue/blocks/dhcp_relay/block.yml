---
description: A DHCP or DHCPv6 relay for clients on the first port, whose server is the TG's second port.
stage: feature
needs: [routing]
not_with: [vlan, table, tunnel]
left_out:
  it needs one DUT: dut_count != 1
