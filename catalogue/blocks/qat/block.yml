---
description: Ciphers on Intel QuickAssist, through the devices in the DUT's `testbed_qat`.
stage: feature
not_with: [scheduler]
parameters:
  protocol: [ipsec, wireguard]
left_out:
  it needs QAT devices in each DUT's testbed_qat, and the driver vfio-pci: not has_qat or driver != 'vfio-pci'
  it needs the block that its protocol names: protocol not in blocks
