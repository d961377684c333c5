---
description: An ACL on the first DUT's ports, with entries that no frame matches and then one permit for each direction.
stage: feature
not_with: [tunnel]
parameters:
  entries: 1
  where: [input, output]
  stateful: false
  inside: false
left_out:
  only VPP is given an ACL inside a tunnel: inside and dut != 'vpp'
  the kernel's cross-connect passes no filter: dut == 'linux' and 'xconnect' in blocks
