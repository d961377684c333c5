---
description: A GTP-U tunnel between two DUTs, whose receiving side the NIC may match.
stage: tunnel
needs: [routing, ip4]
not_with: [service, web]
parameters:
  offload: false
overhead_bytes: 36
flows: 1
left_out:
  it needs two DUTs: dut_count != 2 and not functional
  it needs the flow offload of an E810 on vfio-pci: offload and not (nic.startswith('e810') and driver == 'vfio-pci')
