---
description: Ciphers on Intel QuickAssist, through the devices in the DUT's `testbed_qat`.
parameters:
  protocol: [ipsec, wireguard]
left_out:
  it needs QAT devices in each DUT's testbed_qat, and the driver vfio-pci: not has_qat or driver != 'vfio-pci'
