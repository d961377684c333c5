---
description: VXLAN between two DUTs. With `vlans`, each VLAN from the TG has a bridge domain and a tunnel of its own.
stage: "'forwarding' if vlans else 'overlay'"
needs: [switching]
parameters:
  vlans: 0
derived:
  tunnels: vlans or 1
overhead_bytes: 54 if vlans else 50
address_pairs: tunnels
left_out:
  Open vSwitch is given one tunnel only: vlans and dut.startswith('ovs')
  it needs two DUTs: dut_count != 2 and (vlans or not functional)
  with vlans it has bridges of its own, which other blocks do not reach: vlans and stages | select('in', ['vlan', 'overlay', 'feature']) | list
